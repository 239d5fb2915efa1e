//go:build unix

package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// npmRequest is what peer.mjs is given.
type npmRequest struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	KeyID   string            `json:"keyid"`
	Key     []byte            `json:"key"`
}

// forNPM writes a request's headers as Node's server does.
func forNPM(r *http.Request, keyID string, key ed25519.PublicKey) npmRequest {
	headers := map[string]string{}
	for name, lines := range r.Header {
		headers[strings.ToLower(name)] = strings.Join(lines, ", ")
	}
	return npmRequest{r.Method, r.URL.String(), headers, keyID, key}
}

// npm has Node time a library, once its compiler has warmed up.
func npm(library string, requests []npmRequest) side {
	input := must(json.Marshal(requests))
	return func() time.Duration {
		cmd := exec.Command("node", "peer.mjs", library, strconv.Itoa(batch))
		cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
		return must(time.ParseDuration(strings.TrimSpace(string(must(cmd.Output())))))
	}
}
