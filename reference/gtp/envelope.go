package gtp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Version is the wire version of the protocol.
const Version = "0.4"

// The names of an envelope's fields.
const (
	FieldVersion        = "gtp-version"
	FieldTurn           = "gtp-turn"
	FieldDriver         = "gtp-driver"
	FieldPrincipal      = "gtp-principal"
	FieldSession        = "gtp-session"
	FieldCapability     = "gtp-capability"
	FieldAuthority      = "gtp-authority"
	FieldIntent         = "gtp-intent"
	FieldReversibility  = "gtp-reversibility"
	FieldCommit         = "gtp-commit"
	FieldDigest         = "content-digest"
	FieldSignatureInput = "signature-input"
	FieldSignature      = "signature"
)

// fieldNames lists every field that means something, in signing order.
var fieldNames = [...]string{
	FieldVersion, FieldTurn, FieldDriver, FieldPrincipal, FieldSession,
	FieldCapability, FieldAuthority, FieldIntent, FieldReversibility, FieldCommit,
	FieldDigest, FieldSignatureInput, FieldSignature,
}

// turnFields are the ten fields that describe the turn.
var turnFields = fieldNames[:10]

// FieldNames returns the name of every field that means something, in signing order.
func FieldNames() []string { return slices.Clone(fieldNames[:]) }

func isKnown(name string) bool { return slices.Contains(fieldNames[:], strings.ToLower(name)) }

// Envelope is a turn as it travels. The zero Envelope is no envelope.
type Envelope struct {
	Method string `json:"method"`
	// Path is the request target as sent, with its query and not normalised.
	Path string `json:"path"`
	// Fields may be named in any letter case. Unknown fields are ignored.
	Fields map[string]string `json:"fields"`
}

// FromRequest reads the envelope in a request's headers.
func FromRequest(r *http.Request) Envelope {
	e := Envelope{Method: r.Method, Path: r.RequestURI, Fields: make(map[string]string, len(fieldNames))}
	if e.Path == "" { // a client's request
		e.Path = r.URL.RequestURI()
	}
	for _, name := range fieldNames {
		if lines := r.Header.Values(name); len(lines) > 0 {
			e.Fields[name] = strings.Join(lines, ", ")
		}
	}
	return e
}

// ParseJSON reads {method, path, fields}, bare or under the key "gtp" of any
// object. Fields that are not strings are dropped, and a field given twice is
// joined like a repeated header. JSON that holds no envelope gives the zero
// Envelope. Only text that is not JSON is an error.
func ParseJSON(text []byte) (Envelope, error) {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return Envelope{}, fmt.Errorf("not JSON: %w", err)
	}
	if wrapped := jsonObject(text)["gtp"]; jsonObject(wrapped) != nil {
		text = wrapped
	}
	return decodeEnvelope(text), nil
}

func decodeEnvelope(text json.RawMessage) Envelope {
	object := jsonObject(text)
	method, hasMethod := jsonString(object["method"])
	path, hasPath := jsonString(object["path"])
	fields := json.NewDecoder(bytes.NewReader(object["fields"]))
	if open, _ := fields.Token(); !hasMethod || !hasPath || open != json.Delim('{') {
		return Envelope{}
	}
	e := Envelope{Method: method, Path: path, Fields: map[string]string{}}
	for fields.More() {
		key, _ := fields.Token()
		var raw json.RawMessage
		if fields.Decode(&raw) != nil {
			return Envelope{}
		}
		name, _ := key.(string)
		if value, ok := jsonString(raw); ok {
			if earlier, repeated := e.Fields[name]; repeated && isKnown(name) {
				if len(earlier) > maxFieldBytes {
					continue // refused already; growing it would only cost time
				}
				value = earlier + ", " + value
			}
			e.Fields[name] = value
		}
	}
	return e
}

// jsonObject returns the members of an object by their exact names, or nil for any other value.
func jsonObject(text json.RawMessage) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(text, &members) != nil {
		return nil
	}
	return members
}

func jsonString(text json.RawMessage) (s string, ok bool) {
	ok = bytes.HasPrefix(text, []byte(`"`)) && json.Unmarshal(text, &s) == nil
	return s, ok
}

// maxFieldBytes bounds one field. Web servers stop at 8 to 16 KiB for all headers together.
const maxFieldBytes = 64 << 10

// fields holds the fields that mean something, by lower-case name.
type fields map[string]string

// fieldError says which field could not be read in exactly one way.
type fieldError struct{ field, problem string }

func (e *fieldError) Error() string { return e.field + " " + e.problem }

// knownFields folds the letter case of names. It returns every field even with an error.
func (e Envelope) knownFields() (fields, error) {
	known := make(fields, len(fieldNames))
	var faults []*fieldError
	for name, value := range e.Fields {
		if !isKnown(name) {
			continue
		}
		name = strings.ToLower(name)
		if earlier, repeated := known[name]; repeated {
			faults = append(faults, &fieldError{name, "is given twice, in different letter case"})
			value = min(value, earlier) // whatever order the map gives
		} else if len(value) > maxFieldBytes {
			faults = append(faults, &fieldError{name, fmt.Sprintf("is longer than %d bytes", maxFieldBytes)})
		}
		known[name] = value
	}
	if len(faults) > 0 {
		return known, slices.MinFunc(faults, func(a, b *fieldError) int { return strings.Compare(a.field, b.field) })
	}
	return known, nil
}

func (f fields) has(name string) bool {
	_, ok := f[name]
	return ok
}
