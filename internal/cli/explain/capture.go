package explain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// maxCaptureBytes is twice the largest body that the reference gate takes.
	maxCaptureBytes = 2 * gtp.DefaultMaxBody
	// maxTargetBytes bounds the method and path, which the search for a mistake hashes hundreds of times.
	maxTargetBytes = 256 << 10
)

// capture is an RFC 9421 message, or else a GTP envelope with what came with it.
type capture struct {
	message *httpsig.Message
	// scheme is empty unless the text shows it.
	scheme string
	// bodyLeftOut marks the head of a message that says it has a body.
	bodyLeftOut bool

	// kind says what it was read as.
	kind     string
	envelope gtp.Envelope
	call     *gtp.Call
	// body is nil when there is none. isJSON says that its canonical form is hashed.
	body   []byte
	isJSON bool
}

func parse(text []byte) (c capture, err error) {
	text = unfence(text)
	switch trimmed := bytes.TrimSpace(text); {
	case len(trimmed) == 0:
		return c, errors.New("it is empty")
	case len(text) > maxCaptureBytes:
		return c, fmt.Errorf("it is larger than %d MiB", maxCaptureBytes>>20)
	case trimmed[0] == '{' || trimmed[0] == '[':
		c, err = parseJSON(text)
	default:
		c, err = parseHTTP(string(text))
	}
	if len(c.envelope.Method)+len(c.envelope.Path) > maxTargetBytes {
		return c, fmt.Errorf("its method and path are longer than %d KiB", maxTargetBytes>>10)
	}
	return c, err
}

// parseJSON reads an envelope or a call, bare or in any of the wrappers that carry one.
func parseJSON(text []byte) (capture, error) {
	var outer struct {
		// Input is a member of an adapter's request, and of a vector's exchange.
		Input json.RawMessage
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &outer)); ok {
		return capture{}, fmt.Errorf("not one JSON value, at line %d: %w", textfile.LineAt(text, syntax.Offset), syntax)
	}
	for _, text := range [][]byte{text, outer.Input} {
		if c, ok := unwrap(text); ok {
			return c, nil
		}
	}
	return capture{}, errors.New(`it is JSON, but neither an envelope {"method", "path", "fields"} nor a tools/call {"name", "arguments", "_meta"}`)
}

func unwrap(text []byte) (capture, bool) {
	if envelope, _ := gtp.ParseJSON(text); envelope.Fields != nil {
		return capture{kind: "a GTP envelope", envelope: envelope}, true
	}
	var wrapper struct {
		Params, Envelope json.RawMessage
		Body, JSON       *core.Bytes
	}
	_ = json.Unmarshal(text, &wrapper) // a member of another type is as good as absent
	if envelope, _ := gtp.ParseJSON(wrapper.Envelope); envelope.Fields != nil {
		const kind = "the input of an adapter's verify, which a hook would not take"
		return capture{kind: kind, envelope: envelope, body: *cmp.Or(wrapper.JSON, wrapper.Body, new(core.Bytes)), isJSON: wrapper.JSON != nil}, true
	}
	var quoted core.Bytes // an adapter is given the params as text
	_ = json.Unmarshal(wrapper.Params, &quoted)
	for _, params := range [][]byte{wrapper.Params, quoted, text} {
		if call, err := gtp.ParseCall(params); err == nil {
			return capture{kind: fmt.Sprintf("an MCP call of the tool %.80q", call.Tool), envelope: call.Envelope, call: &call}, true
		}
	}
	return capture{}, false
}

// field returns a field of the envelope, whose name may be in any letter case.
func (c capture) field(name string) (value string, present bool) {
	for given, value := range c.envelope.Fields {
		if strings.EqualFold(given, name) {
			return value, true
		}
	}
	return "", false
}
