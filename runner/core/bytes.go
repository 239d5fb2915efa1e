package core

import (
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// Bytes is the one way that bytes are written in JSON: a string when they are
// valid UTF-8, and {"base64": "..."} when they are not.
type Bytes []byte

type base64Bytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements [json.Marshaler].
func (b Bytes) MarshalJSON() ([]byte, error) {
	if utf8.Valid(b) {
		return plainjson.Marshal(string(b))
	}
	return plainjson.Marshal(base64Bytes{b})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Bytes) UnmarshalJSON(text []byte) error {
	var plain *string
	if json.Unmarshal(text, &plain) == nil {
		if plain != nil {
			*b = append(Bytes{}, *plain...)
		}
		return nil
	}
	var wrapped base64Bytes
	if json.Unmarshal(text, &wrapped) != nil || wrapped.Base64 == nil {
		return errors.New(`bytes are a string or {"base64": "..."}`)
	}
	*b = wrapped.Base64
	return nil
}
