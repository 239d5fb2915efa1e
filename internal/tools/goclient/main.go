// Command goclient sends one request with the reference's signers over net/http, for `gtp-conform run --client`.
// It follows redirects and retries. Its argument is gtp, gtp-mcp, web-bot-auth or a profile.
package main

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp/gtpmcp"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

const tries = 3

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name one protocol or profile")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(protocol string) error {
	var jwk httpsig.JWK
	text, err := os.ReadFile(os.Getenv("GTP_KEY"))
	if err != nil {
		return err
	}
	body, err := io.ReadAll(os.Stdin)
	if err = errors.Join(err, json.Unmarshal(text, &jwk)); err != nil {
		return err
	}
	if protocol == "gtp-mcp" {
		return call(jwk, body)
	}
	transport, err := transportFor(protocol, jwk)
	if err != nil {
		return err
	}
	return send(&http.Client{Transport: transport}, body)
}

func transportFor(protocol string, jwk httpsig.JWK) (http.RoundTripper, error) {
	switch protocol {
	case "gtp":
		signer, err := gtpSigner(jwk)
		return signer.Transport(nil, func(*http.Request) (map[string]string, error) { return turn() }), err
	case "web-bot-auth":
		key, err := jwk.Key("")
		if err != nil {
			return nil, err
		}
		signer, err := webbotauth.NewSigner(webbotauth.SignerConfig{Key: key, Agent: os.Getenv("GTP_AGENT")})
		if err != nil {
			return nil, err
		}
		return signer.Transport(nil), nil
	}
	p, err := profile.Load(protocol)
	if err != nil {
		return nil, err
	}
	key, err := jwk.Key(p.Algorithms[0])
	return &profile.Transport{Signer: &profile.Signer{Profile: p, Key: key, KeyID: jwk.Kid}}, err
}

func gtpSigner(jwk httpsig.JWK) (gtp.Signer, error) {
	seed, err := base64.RawURLEncoding.DecodeString(jwk.D)
	if err != nil || len(seed) != ed25519.SeedSize {
		return gtp.Signer{}, errors.New("GTP_KEY is not a private Ed25519 key")
	}
	return gtp.Signer{Key: ed25519.NewKeyFromSeed(seed), KeyID: jwk.Kid}, nil
}

func turn() (fields map[string]string, err error) {
	err = json.Unmarshal([]byte(os.Getenv("GTP_FIELDS")), &fields)
	return fields, err
}

func send(client *http.Client, body []byte) error {
	// Package http sends a query as it is given.
	address := regexp.MustCompile(`[^!-~]`).ReplaceAllStringFunc(os.Getenv("GTP_URL"), url.PathEscape)
	for range tries {
		request, err := http.NewRequest(os.Getenv("GTP_METHOD"), address, bytes.NewReader(body))
		if err != nil {
			return err
		}
		if len(body) > 0 {
			request.Header.Set("Content-Type", "application/json")
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		if err := response.Body.Close(); err != nil || response.Header.Get("Retry-After") == "" {
			return err
		}
	}
	return errors.New("the server stays busy")
}

func call(jwk httpsig.JWK, arguments json.RawMessage) error {
	signer, err := gtpSigner(jwk)
	if err != nil {
		return err
	}
	ctx, client := context.Background(), mcp.NewClient(&mcp.Implementation{Name: "goclient", Version: "1"}, nil)
	client.AddSendingMiddleware(gtpmcp.Sign(signer, func(context.Context, string) (map[string]string, error) { return turn() }))
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: os.Getenv("GTP_URL")}, nil)
	if err != nil {
		return err
	}
	params := &mcp.CallToolParams{Name: os.Getenv("GTP_TOOL")}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	for range tries {
		if _, err = session.CallTool(ctx, params); err == nil {
			break
		}
	}
	return errors.Join(err, session.Close())
}
