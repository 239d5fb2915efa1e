package forge

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// maxKeys bounds the search for another key that verifies a signature, which costs a verification for each.
const maxKeys = 1000

// LoadKeys reads each file as [ParseKeys] does.
func LoadKeys(paths []string) (all []suite.PublicKey, err error) {
	for _, path := range paths {
		text, err := textfile.ReadInput(path)
		if err != nil {
			return nil, err
		}
		keys, err := ParseKeys(path, text)
		if err != nil {
			return nil, err
		}
		all = append(all, keys...)
	}
	return all, nil
}

// ParseKeys reads a PEM key, a JWK or a JWK Set. An RSA key gives one for each algorithm that it allows.
func ParseKeys(source string, text []byte) ([]suite.PublicKey, error) {
	keys, err := parseKeys(source, bytes.TrimSpace(text))
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s: %w", source, cmp.Or(err, errors.New("the JWK Set is empty")))
	}
	if len(keys) > maxKeys {
		return nil, fmt.Errorf("%s holds more than %d keys", source, maxKeys)
	}
	return keys, nil
}

// parseKeys returns the keys that can be used, and why some other cannot.
func parseKeys(source string, text []byte) (keys []suite.PublicKey, err error) {
	add := func(id string, secret []byte, read func(httpsig.Algorithm) (httpsig.Key, error)) {
		for _, algorithm := range httpsig.Algorithms() {
			if key, problem := read(algorithm); problem == nil {
				jwk, _ := key.JWK()               // a shared secret has none,
				thumbprint, _ := jwk.Thumbprint() // and goes by its kid
				keys = append(keys, suite.PublicKey{ID: id, Thumbprint: thumbprint, Source: source, Key: key, Secret: secret})
			}
		}
		_, err = read("")
	}
	if !bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("[")) {
		add("", nil, func(a httpsig.Algorithm) (httpsig.Key, error) { return httpsig.ParsePEM(a, text) })
		return keys, err
	}
	var file struct {
		httpsig.JWK
		Keys []httpsig.JWK
	}
	err = json.Unmarshal(text, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("not a JWK or a JWK Set: %w", syntax)
	}
	if err != nil || file.Keys == nil && file.Kty == "" {
		return nil, errors.New(`it is JSON, but neither a JWK {"kty", …} nor a JWK Set {"keys": […]}; a substrate goes with --substrate`)
	}
	if file.Keys == nil {
		file.Keys = append(file.Keys, file.JWK)
	}
	for _, jwk := range file.Keys {
		var secret []byte
		if jwk.K != "" {
			secret, _ = base64.RawURLEncoding.DecodeString(jwk.K) // jwk.Key reports it
		}
		add(jwk.Kid, secret, jwk.Key)
	}
	return keys, err
}
