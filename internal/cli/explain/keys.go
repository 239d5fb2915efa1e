package explain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// maxKeys bounds the search for another key that verifies a signature, which costs a verification for each.
const maxKeys = 1000

// Key is a key to try, bound to one algorithm.
type Key struct {
	// ID is the keyid that the key goes by, if its file says.
	ID string
	// Source names its file.
	Source string
	httpsig.Key

	// thumbprint is the keyid of a JWK in Web Bot Auth, whatever its kid.
	thumbprint string
}

func (k Key) mayBe(keyID string) bool {
	return keyID == "" || k.ID == "" || k.ID == keyID || k.thumbprint == keyID
}

func (k Key) String() string {
	if k.ID == "" {
		return "the key in " + k.Source
	}
	return fmt.Sprintf("the key %q in %s", k.ID, k.Source)
}

// ParseKeys reads a PEM key, a JWK or a JWK Set. An RSA key gives a Key for each algorithm that it allows.
func ParseKeys(source string, text []byte) ([]Key, error) {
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
func parseKeys(source string, text []byte) (keys []Key, err error) {
	add := func(id, thumbprint string, read func(httpsig.Algorithm) (httpsig.Key, error)) {
		for _, algorithm := range httpsig.Algorithms() {
			if key, problem := read(algorithm); problem == nil {
				keys = append(keys, Key{ID: id, Source: source, Key: key, thumbprint: thumbprint})
			}
		}
		_, err = read("")
	}
	if !bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("[")) {
		add("", "", func(a httpsig.Algorithm) (httpsig.Key, error) { return httpsig.ParsePEM(a, text) })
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
		thumbprint, _ := jwk.Thumbprint() // a key that has none goes by its kid
		add(jwk.Kid, thumbprint, jwk.Key)
	}
	return keys, err
}
