package gtp

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"
)

// Signer signs envelopes with one driver's key.
type Signer struct {
	Key   ed25519.PrivateKey
	KeyID string
	// Clock is time.Now if nil.
	Clock func() time.Time
	// Nonce makes 128 random bits if nil.
	Nonce   func() string
	Dialect Dialect
}

// Sign returns a copy of e with lower-case field names and a new signature.
// It refuses an envelope whose signature base would be ambiguous.
func (s Signer) Sign(e Envelope) (Envelope, error) { return s.sign(e, "") }

// SignBody is [Signer.Sign] with the digest of body added. For a JSON value, use [Signer.SignJSON].
func (s Signer) SignBody(e Envelope, body []byte) (Envelope, error) { return s.sign(e, Digest(body)) }

// SignJSON is [Signer.Sign] with the digest of the canonical form of a JSON text added.
func (s Signer) SignJSON(e Envelope, value []byte) (Envelope, error) {
	body, err := canonical(value)
	if err != nil {
		return Envelope{}, err
	}
	return s.SignBody(e, body)
}

// SignRequest puts the fields and their signature in the headers of a client's
// request. A body is read, covered by a digest and put back.
func (s Signer) SignRequest(r *http.Request, turn map[string]string) error {
	digest := ""
	if r.Body != nil && r.Body != http.NoBody {
		body, err := io.ReadAll(r.Body)
		if err = errors.Join(err, r.Body.Close()); err != nil {
			return fmt.Errorf("read the body: %w", err)
		}
		r.Body, digest = io.NopCloser(bytes.NewReader(body)), Digest(body)
	}
	signed, err := s.sign(Envelope{Method: cmp.Or(r.Method, http.MethodGet), Path: r.URL.RequestURI(), Fields: turn}, digest)
	for name, value := range signed.Fields {
		r.Header.Set(name, value)
	}
	return err
}

func (s Signer) sign(e Envelope, digest string) (Envelope, error) {
	if len(s.Key) != ed25519.PrivateKeySize {
		return Envelope{}, errors.New("the signer has no Ed25519 private key")
	}
	known, err := e.knownFields()
	if err = cmp.Or(err, s.Dialect.Validate()); err != nil {
		return Envelope{}, err
	}
	if digest != "" {
		known[FieldDigest] = digest
	}
	nonce := rand.Text
	if s.Nonce != nil {
		nonce = s.Nonce
	}
	params := Params{Created: strconv.FormatInt(readClock(s.Clock).Unix(), 10), Nonce: nonce(), KeyID: s.KeyID}
	known[FieldSignatureInput] = params.String()
	if read, err := known.params(); err != nil {
		return Envelope{}, err
	} else if read != params {
		return Envelope{}, errors.New("the nonce or keyid holds a quote or a semicolon")
	}
	base := s.Dialect.base(e, known, params)
	if err := base.unambiguous(); err != nil {
		return Envelope{}, err
	}
	known[FieldSignature] = base64.StdEncoding.EncodeToString(ed25519.Sign(s.Key, base.Bytes()))

	others := maps.Clone(e.Fields)
	maps.DeleteFunc(others, func(name, _ string) bool { return isKnown(name) })
	maps.Copy(known, others)
	e.Fields = known
	return e, nil
}

func readClock(clock func() time.Time) time.Time {
	if clock == nil {
		return time.Now()
	}
	return clock()
}
