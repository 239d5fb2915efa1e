package gtp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// MetaKey is the member of an MCP call's _meta that holds the envelope.
const MetaKey = "io.xshieldai/gtp"

// Call is an MCP tools/call and the envelope that came with it.
type Call struct {
	Tool string
	// Arguments is JSON text, or empty when the call has none.
	Arguments json.RawMessage
	Envelope  Envelope
}

// ParseCall reads the params of a tools/call. A _meta that holds no envelope
// gives the zero Envelope. Only params with no tool name are an error.
func ParseCall(params []byte) (Call, error) {
	object := parseValid(params)
	tool := member(object, "name")
	if tool.Type != gjson.String {
		return Call{}, fmt.Errorf("not the params of a tools/call: %.80q has no name", params)
	}
	call := Call{Tool: tool.Str, Envelope: decodeEnvelope(member(member(object, "_meta"), MetaKey))}
	if arguments := member(object, "arguments"); arguments.Exists() {
		call.Arguments = []byte(arguments.Raw)
	}
	return call, nil
}

// NewCall makes a call from its parts. envelope is the JSON at [MetaKey], if any.
func NewCall(tool string, arguments, envelope json.RawMessage) Call {
	return Call{Tool: tool, Arguments: arguments, Envelope: decodeEnvelope(parseValid(envelope))}
}

// parseValid gives no value for invalid JSON, which gjson would read as best it can.
func parseValid(text []byte) gjson.Result {
	if !json.Valid(text) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(text)
}

func (c Call) hasArguments() bool {
	text := bytes.TrimSpace(c.Arguments)
	return len(text) > 0 && string(text) != "null"
}

// body returns the bytes that the call's digest is of, if it has one.
func (d Dialect) body(c Call) (body []byte, ok bool, err error) {
	if !c.hasArguments() {
		body, ok = d.AbsentBody()
		return body, ok, nil
	}
	body, err = canonical(c.Arguments)
	return body, true, err
}

// SignCall returns the call with an envelope that holds the fields of turn and
// is signed for this tool and these arguments.
func (s Signer) SignCall(c Call, turn map[string]string) (Call, error) {
	body, hasBody, err := s.Dialect.body(c)
	if err != nil {
		return Call{}, err
	}
	digest := ""
	if hasBody {
		digest = Digest(body)
	}
	method, path := s.Dialect.CallTarget(c.Tool)
	c.Envelope, err = s.sign(Envelope{Method: method, Path: path, Fields: turn}, digest)
	return c, err
}

// CheckCall is [Verifier.Check] for an MCP call, which must have been signed
// for this tool and these arguments.
//
// Run the tool on the arguments that it returns. They are the very bytes that
// were signed, so that a spelling which the digest cannot see never reaches the tool.
func (v *Verifier) CheckCall(ctx context.Context, c Call) (r Result, arguments json.RawMessage, err error) {
	arguments = c.Arguments
	r, err = v.check(ctx, c.Envelope, func(f fields, t Turn) error {
		if method, path := v.Dialect.CallTarget(c.Tool); !strings.EqualFold(c.Envelope.Method, method) || c.Envelope.Path != path {
			return fmt.Errorf("the envelope is not signed for %s %.120q", method, path)
		}
		if t.Slug != c.Tool {
			return fmt.Errorf("the capability %.80q is not the tool %.80q", t.Slug, c.Tool)
		}
		body, hasBody, err := v.Dialect.body(c)
		if err != nil {
			return err
		}
		if hasBody || f.has(FieldDigest) {
			if err := f.matchDigest(body); err != nil {
				return err
			}
		}
		arguments = nil // null arguments are absent ones
		if c.hasArguments() {
			arguments = body
		}
		return nil
	})
	return r, arguments, err
}
