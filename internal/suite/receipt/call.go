package receipt

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// callRecipe is the recipe for one tool call.
type callRecipe struct {
	Tool string `json:"tool"`
	// Args is the JSON text of the tool's own arguments, or empty for none at all.
	Args string `json:"args,omitempty"`
	// Control is an object whose members are added to the arguments, and Meta is
	// the call's _meta. Both may hold the placeholders of [spellings].
	Control string        `json:"control,omitempty"`
	Meta    string        `json:"meta,omitempty"`
	Receipt receiptRecipe `json:"receipt"`

	// Issued gives the receipt to the guard's issuer to answer with.
	Issued bool `json:"issued,omitempty"`
	// Demand sends the call to the demand hook, for the bare family of its tool.
	Demand bool `json:"demand,omitempty"`
	// Envelope, if set, names the nonce of a GTP envelope for the call.
	Envelope string             `json:"envelope,omitempty"`
	Faults   guardscript.Faults `json:"faults,omitzero"`
	// Reenter has the tool make the same call again while it runs.
	Reenter bool `json:"reenter,omitempty"`
	// Live is for a live guard. It sends a receipt service to stand in for: the plain one, after the edits in Service.
	Live    bool         `json:"live,omitempty"`
	Service []memberEdit `json:"service,omitempty"`
	// Facts are the paths in the answer that the case looks at.
	Facts []string `json:"facts,omitempty"`
}

const (
	defaultArgs = `{"amount":2500,"to":"acct_77"}`
	inline      = `{"__ep":{"receipt":{receipt}}}`
	// defaultAge keeps a receipt in the past of a target whose clock is a little behind.
	defaultAge = 5000
)

// valid returns a call that the plain guard runs, with all that its tool needs.
func valid(tool, id string) callRecipe {
	call := callRecipe{Tool: tool, Args: defaultArgs, Control: inline, Receipt: receiptRecipe{ID: id, Created: -defaultAge}}
	switch a := annotations[tool]; {
	case a.Irreversible != nil && !*a.Irreversible:
		call.Control = ""
	case a.Tier == ref.ClassA:
		call.Receipt.Signoffs = []signoffRecipe{{By: "ana"}}
	case a.Tier == ref.Quorum:
		call.Receipt.Signoffs = []signoffRecipe{{By: "ana"}, {By: "ben"}}
	case tool == heldTool:
		call.Envelope = id
	}
	return call
}

func (c callRecipe) clone() callRecipe {
	c.Receipt, c.Service, c.Facts = c.Receipt.clone(), slices.Clone(c.Service), slices.Clone(c.Facts)
	return c
}

// Op implements [suite.Recipe].
func (c callRecipe) Op() string {
	if c.Demand {
		return opDemand
	}
	return opCall
}

// callInput asks an adapter to make a call. The params of the tools/call are
// text, so that their spelling survives.
type callInput struct {
	Params core.Bytes `json:"params"`
	// Action is for the demand hook.
	Action  string                `json:"action,omitempty"`
	Issue   *guardscript.Callback `json:"issue,omitempty"`
	Faults  guardscript.Faults    `json:"faults,omitzero"`
	Reenter bool                  `json:"reenter,omitempty"`
	Service guardscript.Service   `json:"service,omitempty"`
}

func (c callRecipe) sign(context *suite.Context) (*draft, error) {
	return c.Receipt.sign(context, c.Tool, cmp.Or(c.Args, "{}"))
}

// Build implements [suite.Recipe].
func (c callRecipe) Build(context *suite.Context) (m carrier.Message, err error) {
	d, err := c.sign(context)
	if err != nil {
		return m, err
	}
	text := receipttest.Canonical(d.document)
	control, meta := carry(c.Control, text), carry(c.Meta, text)
	call := &carrier.ToolCall{Name: c.Tool, Arguments: merge(c.Args, control), Meta: merge("", meta)}
	m.Lines = c.lines()
	if c.Issued || control != c.Control || meta != c.Meta {
		m.Lines = append(m.Lines, d.lines()...)
		m.Base = d.signed
		m.Hashed = d.hashed
	}

	input := callInput{Params: call.Params(), Faults: c.Faults, Reenter: c.Reenter}
	if !json.Valid(input.Params) {
		return m, fmt.Errorf("the call is not JSON: %.200s", input.Params)
	}
	if c.Demand {
		input.Action = cmp.Or(annotations[c.Tool].Action, c.Tool)
	}
	if c.Issued {
		input.Issue = &guardscript.Callback{Return: fmt.Appendf(nil, `{"receipt":%s}`, text)}
	}
	if c.Live {
		if input.Service, err = editedService(c.Service); err != nil {
			return m, err
		}
	}
	switch {
	case context.Carrier == core.Adapter && c.Tool == heldTool:
		return m, carrier.Cannot("only an MCP server stands behind GTP")
	case context.Carrier == core.Adapter:
		m.Operation, err = context.Operation(c.Op(), input)
	case c.Demand || c.Issued || c.Reenter || c.Live || c.Faults != guardscript.Faults{}:
		return m, carrier.Cannot("only a library can be scripted")
	case c.Envelope != "":
		m.Call, err = c.govern(context, call)
	default:
		m.Call = call
	}
	return m, err
}

// govern returns the call in a valid GTP envelope.
func (c callRecipe) govern(context *suite.Context, call *carrier.ToolCall) (*carrier.ToolCall, error) {
	turn, err := gtp.Valid("clerk", call.Name)
	if err != nil {
		return nil, err
	}
	turn.Call, turn.Body, turn.NonceName = true, new(core.Bytes(call.Arguments)), c.Envelope
	m, err := turn.Build(context)
	return m.Call, err
}

// merge joins the texts of two objects, either of which may be absent.
func merge(first, second string) []byte {
	switch {
	case first == "" && second == "":
		return nil
	case second == "" || second == "{}":
		return []byte(cmp.Or(first, second))
	case first == "" || first == "{}":
		return []byte(second)
	}
	return []byte(strings.TrimSuffix(first, "}") + "," + strings.TrimPrefix(second, "{"))
}

// spellings holds the ways to write a receipt into a call, by their placeholders.
var spellings = map[string]func(receipt string) string{
	"receipt":           func(r string) string { return r },
	"receipt reordered": reorder,
	"base64":            func(r string) string { return base64Of(padded(r)) },
	"base64url":         func(r string) string { return receipttest.Encode([]byte(padded(r))) },
	"base64 unpadded":   func(r string) string { return base64Of(padded(r) + "  ") },
	"base64 with two payloads": func(r string) string {
		return base64Of(`{"payload":{"claim":{"outcome":"deny"}},` + r[1:])
	},
}

func carry(template string, receipt []byte) string {
	text, _ := forge.Values{}.FillWith(template, func(name, argument string) (string, error) {
		name = strings.TrimSpace(name + " " + argument)
		if write, known := spellings[name]; known {
			return write(string(receipt)), nil
		}
		return "{" + name + "}", nil // which is not JSON, and is reported as such
	})
	return text
}

func base64Of(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// padded adds spaces, so that the standard base64 of a text always ends in "==".
func padded(text string) string { return text + strings.Repeat(" ", (4-len(text)%3)%3) }

// reorder writes JSON with the members of each object in descending order, and spaces between.
func reorder(text string) string {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &members) != nil || members == nil {
		return text
	}
	var written []string
	for name, value := range members {
		written = append(written, string(receipttest.Canonical(name))+" : "+reorder(string(value)))
	}
	slices.Sort(written)
	slices.Reverse(written)
	return "{ " + strings.Join(written, " , ") + " }"
}

// lines shows the call to people.
func (c callRecipe) lines() []core.Line {
	lines := []core.Line{{Text: "tool: " + c.Tool, Role: core.Essential}}
	faults, _ := plainjson.Marshal(c.Faults) // plain strings
	add := func(name, text string) {
		if text != "" {
			lines = append(lines, core.Line{Text: name + ": " + text})
		}
	}
	add("arguments", c.Args)
	add("control members", c.Control)
	add("_meta", c.Meta)
	add("(faults)", strings.Trim(string(faults), "{}"))
	return append(lines, describe("(service) ", c.Service)...)
}
