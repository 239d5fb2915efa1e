// Package plainjson writes JSON with no needless escapes, and reads it with no unknown members.
package plainjson

import (
	"bytes"
	"encoding/json"
	"errors"
)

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
