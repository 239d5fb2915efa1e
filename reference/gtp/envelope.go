package gtp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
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
	if !json.Valid(text) {
		return Envelope{}, fmt.Errorf("not JSON: %w", json.Unmarshal(text, new(struct{})))
	}
	value := gjson.ParseBytes(text)
	if wrapped := member(value, "gtp"); wrapped.IsObject() {
		value = wrapped
	}
	return decodeEnvelope(value), nil
}

// decodeEnvelope uses gjson because encoding/json ignores the letter case of names and hides repeated ones.
func decodeEnvelope(value gjson.Result) Envelope {
	method, path, fields := member(value, "method"), member(value, "path"), member(value, "fields")
	if method.Type != gjson.String || path.Type != gjson.String || !fields.IsObject() {
		return Envelope{}
	}
	e := Envelope{Method: method.Str, Path: path.Str, Fields: map[string]string{}}
	for name, field := range fields.ForEach {
		switch earlier, repeated := e.Fields[name.Str]; {
		case field.Type != gjson.String:
		case !repeated || !isKnown(name.Str):
			e.Fields[name.Str] = field.Str
		case len(earlier) <= maxFieldBytes: // a longer one is refused as it is
			e.Fields[name.Str] = earlier + ", " + field.Str
		}
	}
	return e
}

// member returns the last member of an object with exactly this name, as JSON.parse would.
func member(object gjson.Result, name string) (last gjson.Result) {
	if object.IsObject() {
		for key, value := range object.ForEach {
			if key.Str == name {
				last = value
			}
		}
	}
	return last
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
