package receipt

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// MaxArgsBytes bounds the arguments of a call that is bound. It is as much as
	// an MCP server reads in one message by default.
	MaxArgsBytes = 16 << 20
	// MaxReceiptBytes bounds the JSON text of a receipt.
	MaxReceiptBytes = 8 << 20
	// maxNameUnits bounds a tool or family name, in UTF-16 code units.
	maxNameUnits = 512
)

// A Call is one MCP tool call.
type Call struct {
	Tool string
	// Args is a JSON object. Nothing, or null, means {}.
	Args json.RawMessage
	// Meta is the call's _meta object, if it has one.
	Meta json.RawMessage
	// Held is for the server to set, when an earlier check has held the call for
	// approval. It then needs a receipt, whatever the [Classifier] says.
	Held bool
}

// Run runs a tool on the arguments that a [Gate] let through.
type Run func(ctx context.Context, args json.RawMessage) error

// A Gate stands before a tool. Do calls run at most once and returns its error,
// or returns a [*Refusal] without calling it.
type Gate interface {
	Do(ctx context.Context, call Call, run Run) error
}

// openCall is a call whose control members have been taken out of its arguments.
type openCall struct {
	Call
	sent value // the arguments as sent; absent unless they are a JSON object
}

func open(call Call) openCall {
	if args := bytes.TrimSpace(call.Args); len(args) == 0 || string(args) == "null" {
		call.Args = json.RawMessage("{}")
	}
	sent := validObject(call.Args)
	if sent.Exists() {
		call.Args = json.RawMessage(sent.without("__ep", "emilia_receipt", "emiliaReceipt"))
	}
	return openCall{call, sent}
}

func validObject(text []byte) value {
	if json.Valid(text) {
		if v := gjson.ParseBytes(text); v.IsObject() {
			return value{v}
		}
	}
	return value{}
}

// presented returns the receipt in the first carrier that holds one, or nil.
func (c openCall) presented() []byte {
	meta := validObject(c.Meta)
	for _, carrier := range []struct {
		in   value
		path string
		read func(value) []byte
	}{
		{c.sent, "__ep.receipt", readInline},
		{c.sent, "__ep.receipt_b64", readEncoded},
		{c.sent, "emilia_receipt", readInline},
		{meta, "x-emilia-receipt", readEncoded},
		{meta, "X-EMILIA-Receipt", readEncoded},
	} {
		if receipt := carrier.read(carrier.in.get(carrier.path)); receipt != nil {
			return receipt
		}
	}
	return nil
}

func readInline(carrier value) []byte {
	if carrier.Type != gjson.JSON {
		return nil
	}
	return []byte(carrier.Raw)
}

func readEncoded(carrier value) []byte {
	text, ok := decodeAnyBase64(carrier.Str)
	if !ok || len(text) > MaxReceiptBytes {
		return nil
	}
	receipt, err := parse(wellFormed, bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil || !receipt.IsObject() {
		return nil
	}
	return []byte(receipt.Raw)
}

// A Binding names exactly one call.
type Binding struct {
	// Action is what a receipt for the call claims: "family:sha256:…".
	Action string
	// ActionDigest names the action and its tool in the ledger.
	ActionDigest string
	// Args is the canonical form of the arguments, less the control members.
	// The tool runs on these, so that what runs is what was approved.
	Args json.RawMessage
}

// Bind returns the binding of a call in a family of actions, such as
// "payment.release". It fails for arguments that two readers could understand
// differently: repeated names, broken Unicode, or integers beyond 2^53-1.
func Bind(family string, call Call) (Binding, error) { return open(call).bind(family) }

func (c openCall) bind(family string) (Binding, error) {
	if !isName(c.Tool, maxNameUnits) || !isName(family, maxNameUnits) {
		return Binding{}, fmt.Errorf("a tool and its action family need names of 1 to %d characters", maxNameUnits)
	}
	if !c.sent.Exists() {
		return Binding{}, errors.New("the arguments are not a JSON object")
	}
	if len(c.Args) > MaxArgsBytes {
		return Binding{}, fmt.Errorf("the arguments are longer than %d bytes", MaxArgsBytes)
	}
	args, err := finite.JSON(c.Args)
	if err != nil {
		return Binding{}, fmt.Errorf("the arguments have %w", err)
	}
	tool := quote(c.Tool)
	action := family + ":" + digest(`{"args":`+string(args)+`,"tool":`+tool+`}`)
	return Binding{action, digest(`{"action":` + quote(action) + `,"tool":` + tool + `}`), args}, nil
}

func isName(name string, maxUnits int) bool {
	return name != "" && len(name) <= utf8.UTFMax*maxUnits && utf8.ValidString(name) &&
		len(utf16.Encode([]rune(name))) <= maxUnits
}

// quote returns the canonical JSON of a string.
func quote(s string) string {
	text, _ := json.Marshal(s)        // a string always marshals,
	canonical, _ := strict.JSON(text) // and to valid JSON
	return string(canonical)
}
