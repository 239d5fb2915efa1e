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
	// maxArgsBytes bounds the arguments of a call that is bound. It is as much as
	// an MCP server reads in one message by default.
	maxArgsBytes = 16 << 20
	// maxReceiptBytes bounds the JSON text of a receipt.
	maxReceiptBytes = 8 << 20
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
	// OtherInput is for the server to set, when the tool would be given more than
	// Args, such as MCP's inputResponses or requestState. No receipt can name such
	// a call and no Policy can judge it, so it runs only if its tool is reversible.
	OtherInput bool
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
	// control is an object of those members. It is absent if the arguments are no object.
	control value
}

func open(call Call) openCall {
	if args := bytes.TrimSpace(call.Args); len(args) == 0 || string(args) == "null" {
		call.Args = json.RawMessage("{}")
	}
	sent := objectAsSent(call.Args)
	if !sent.Exists() {
		return openCall{Call: call}
	}
	control, args := sent.split("__ep", "emilia_receipt", "emiliaReceipt")
	call.Args = args
	return openCall{call, value{gjson.ParseBytes(control)}}
}

// presented returns the receipt in the first carrier that holds one, or nil.
func (c openCall) presented() []byte {
	meta := objectAsSent(c.Meta)
	for _, carrier := range []struct {
		in   value
		path string
		read func(value) []byte
	}{
		{c.control, "__ep.receipt", readInline},
		{c.control, "__ep.receipt_b64", readEncoded},
		{c.control, "emilia_receipt", readInline},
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
	text := decodeAnyBase64(carrier.Str)
	if len(text) == 0 || len(text) > maxReceiptBytes {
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
	if !c.control.Exists() {
		return Binding{}, errors.New("the arguments are not a JSON object")
	}
	if c.OtherInput {
		return Binding{}, errors.New("it has input beside its arguments, such as inputResponses or requestState")
	}
	if len(c.Args) > maxArgsBytes {
		return Binding{}, fmt.Errorf("the arguments are longer than %d bytes", maxArgsBytes)
	}
	args, err := finite.JSON(c.Args)
	if err != nil {
		return Binding{}, fmt.Errorf("the arguments have %w", err)
	}
	tool := quote(c.Tool)
	action := family + ":" + digest(`{"args":`+string(args)+`,"tool":`+tool+`}`)
	actionDigest := digest(`{"action":` + quote(action) + `,"tool":` + tool + `}`)
	return Binding{Action: action, ActionDigest: actionDigest, Args: args}, nil
}

// isName reports whether name is UTF-8, and of 1 to maxUnits UTF-16 code units.
func isName(name string, maxUnits int) bool {
	units := 0
	for _, r := range name {
		units += utf16.RuneLen(r)
	}
	return name != "" && units <= maxUnits && utf8.ValidString(name)
}
