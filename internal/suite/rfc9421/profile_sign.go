package rfc9421

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/httpfield"
	"github.com/gtp-conform/gtp-conform/internal/text/shell"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func newSigner() suite.Signer {
	return suite.Signer{
		Signs: "one request under a profile",
		Help: `With --profile it takes no DRIVER or SLUG, and prints an HTTP request or a curl
command. With --fixtures, what you leave out is as in the profile's first sample.`,
		Examples: "  gtp-conform sign --profile ucp --key key.pem --keyid k1 --curl https://shop.example/orders --json @order.json",
		Sign:     func(m suite.ToSign) (string, error) { return oneRequest(m).sign() },
	}
}

// oneRequest is a request that a user wants signed under the profile of its settings. Its key file holds PEM or a JWK.
type oneRequest suite.ToSign

// sendable leaves out what curl would drop or escape, since the target is signed as it is sent.
var sendable = regexp.MustCompile(`\A(https?://[\w.:\[\]-]+)?(/[!"$-~]*)?\z`)

// sign returns the signed request as HTTP/1.1, or as a curl command.
func (r oneRequest) sign() (string, error) {
	if len(r.Args) > 0 {
		return "", errors.New("with --profile, sign takes no driver or capability: give --method, --path and --body")
	}
	loaded, err := profile.Load(r.Settings.Profile)
	if err = cmp.Or(err, r.Settings.Validate()); err != nil {
		return "", err
	}
	parts := sendable.FindStringSubmatch(r.URL + r.Path)
	if parts == nil || (parts[1] == "") != (r.URL == "") || r.Path != "" && parts[2] != r.Path {
		return "", fmt.Errorf("%q is not one http or https URL or path in ASCII, with no blank or fragment", r.URL+r.Path)
	}
	origin, now := parts[1], cmp.Or(r.At, time.Now())
	if r.Path = parts[2]; origin != "" {
		if r.Settings.Address, err = url.Parse(origin); err != nil {
			return "", err
		}
	}

	signer := &profile.Signer{Profile: loaded, KeyID: r.KeyID, Now: func() time.Time { return now }}
	m, err := r.start(demands{loaded}, signer)
	if err == nil {
		err = r.change(&m)
	}
	if err != nil {
		return "", err
	}
	signed := m.Parsed()
	if _, err := signer.Sign(signed); err != nil {
		return "", fmt.Errorf("the request cannot be signed under %s: %w", loaded.Name, err)
	}

	headers, head := map[string]string{}, m.Method+" "+m.Target+" HTTP/1.1\r\n"
	for _, line := range signed.Header {
		headers[line.Name], head = line.Value, head+line.Name+": "+line.Value+"\r\n"
	}
	if origin == "" {
		return head + "\r\n" + string(m.Body), nil
	}
	command, err := shell.Curl(m.Method, origin+m.Target, headers, m.Body)
	return command + "\n", err
}

// start gives the signer its key, and returns the request before the user's changes: the profile's first with fixtures, and else an empty one.
func (r oneRequest) start(p demands, signer *profile.Signer) (m forge.Message, err error) {
	if r.Fixtures != "" {
		env := &suite.Env{Carrier: core.Gate, Settings: r.Settings}
		if env.Keys, err = r.Keys(); err != nil {
			return m, err
		}
		d, err := p.valid().draft(&suite.Context{Env: env, Now: signer.Now(), Salt: rand.Text()})
		if err != nil {
			return m, err
		}
		var material any = d.key.Private
		if d.key.Secret != nil {
			material = d.key.Secret
		}
		signer.KeyID = cmp.Or(r.KeyID, d.key.id)
		signer.Key, err = httpsig.NewKey(d.key.Alg, material)
		d.sent.Headers.Remove(contentDigest)
		return d.sent, err
	}

	if r.KeyFile == "" {
		return m, suite.ErrNoKey
	}
	text, err := textfile.Read(r.KeyFile)
	if err != nil {
		return m, err
	}
	parse := httpsig.ParsePEM
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		var jwk httpsig.JWK
		_ = json.Unmarshal(text, &jwk) // parsing reports what is wrong with it
		parse, signer.KeyID = httpsig.ParseJWK, cmp.Or(r.KeyID, jwk.Kid)
	}
	for _, alg := range p.Algorithms {
		if signer.Key, err = parse(alg, text); err == nil {
			break
		}
	}
	switch {
	case err != nil:
		return m, fmt.Errorf("%s: %w", r.KeyFile, err)
	case signer.KeyID == "":
		return m, errors.New("give the key's id with --keyid")
	case r.Settings.Address != nil:
		return forge.NewRequest(http.MethodGet, r.Settings.Address.String()), nil
	}
	return forge.Message{Method: http.MethodGet, Scheme: "https", Target: "/"}, nil
}

func (r oneRequest) change(m *forge.Message) error {
	if r.Body != nil {
		m.Method, m.Body = http.MethodPost, r.Body
		if m.Headers.Values("Content-Type") == nil {
			m.Headers.Add("Content-Type", forge.ContentType(r.Body))
		}
	} else if r.Method == http.MethodGet || r.Method == http.MethodHead {
		m.Body = nil
		m.Headers.Remove("Content-Type")
	}
	m.Method, m.Target = cmp.Or(r.Method, m.Method), cmp.Or(r.Path, m.Target)
	if m.Headers.Remove("Content-Length"); len(m.Body) > 0 {
		m.Headers.Add("Content-Length", strconv.Itoa(len(m.Body)))
	}
	for i, line := range r.Fields {
		name, value, found := strings.Cut(line, ":")
		if !found || !httpfield.IsToken(name) || !httpfield.IsValue(value) {
			return fmt.Errorf(`field %d is not "Name: value"`, i+1)
		}
		m.Headers.Set(name, strings.TrimSpace(value))
	}
	switch {
	case !httpfield.IsToken(m.Method):
		return fmt.Errorf("%q is not an HTTP method", m.Method)
	case m.Headers.Values("Host") == nil:
		return errors.New("say where the request goes, with --curl URL or --field 'Host: NAME'")
	}
	return nil
}
