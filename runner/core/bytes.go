package core

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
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
		return Marshal(string(b))
	}
	return Marshal(base64Bytes{b})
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

// Marshal is json.Marshal without the escaping of <, > and &.
func Marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// Quote returns text as a JSON string, spelled as [Marshal] spells it.
func Quote(text string) string {
	quoted, _ := Marshal(text) // a string always encodes
	return string(quoted)
}

// Decode reads one JSON value, and treats an unknown member as an error.
func Decode[T any](text []byte) (T, error) {
	var value T
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return value, err
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return value, errors.New("text follows the JSON value")
	}
	return value, nil
}

// Clip cuts text to at most limit bytes of valid UTF-8, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
