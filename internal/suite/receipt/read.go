package receipt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The facts that every answer to a call gives, if it can.
const (
	factOutcome = "outcome"
	factArgs    = "arguments"
	factCode    = "refusal.code"
	factStage   = "refusal.stage"
)

// sentences are the members of a refusal whose wording is the guard's own.
var sentences = []string{"refusal.title", "refusal.required.header", "refusal.required.retry_with", "refusal.required.how"}

// Read implements [suite.Recipe].
func (c callRecipe) Read(context *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	if reply.Tool == nil {
		return c.read(context, reply)
	}
	reply.Body = observe(reply.Tool)
	return suite.ReadToolReply(reply.Tool, func() (suite.Answer, error) { return c.read(context, reply) })
}

// read reads a reply that is in an adapter's terms.
func (c callRecipe) read(context *suite.Context, reply carrier.Reply) (a suite.Answer, err error) {
	seen := gjson.ParseBytes(reply.Body)
	if c.Demand {
		a, err = readOK(reply)
	} else {
		a, err = readOutcome(seen, c.Live)
	}
	if err != nil {
		return a, err
	}
	refusal := seen.Get("refusal")
	a.Status = int(refusal.Get("status").Num)
	a.Code = cmp.Or(refusal.Get("rejected.reason").Str, refusal.Get("reason").Str)
	a.Detail = cmp.Or(refusal.Get("detail").Str, seen.Get("error").Str)
	a.Hint = hintFor(context, a)
	if err := c.pick(context, seen, a.Facts); err != nil {
		return a, err
	}
	for _, path := range []string{factCode, factStage} {
		if said := seen.Get(path).Str; said != "" {
			a.Facts[path] = said
		}
	}
	return a, nil
}

// hintFor explains an answer that is wrong in a way which has nothing to do with its case.
func hintFor(context *suite.Context, a suite.Answer) string {
	switch {
	case a.Status == http.StatusTooManyRequests && context.Carrier == core.MCP:
		return "Many cases make the same call. Leave out the loop breaker, as the set-up has none."
	case a.Verdict == suite.Refused && !slices.Contains([]int{0, http.StatusPaymentRequired, http.StatusTooManyRequests}, a.Status):
		return "The status in a guard's refusal is always 402."
	default:
		return ""
	}
}

// observe puts an MCP server's reply in an adapter's terms. The protocol leaves
// open how a refusal is wrapped, so it counts with or without isError.
func observe(reply *carrier.ToolReply) []byte {
	var seen struct {
		Outcome  string          `json:"outcome"`
		ToolRan  bool            `json:"tool_ran"`
		ToolArgs json.RawMessage `json:"tool_args,omitempty"`
		Refusal  json.RawMessage `json:"refusal,omitempty"`
		Error    *string         `json:"error,omitempty"`
	}
	at := slices.IndexFunc(reply.Data, func(data json.RawMessage) bool { return gjson.GetBytes(data, "ep_refused").Exists() })
	switch {
	case at >= 0:
		seen.Outcome, seen.Refusal = guardscript.Refused, reply.Data[at]
	case reply.Failed:
		seen.Outcome, seen.Error = guardscript.Refused, &reply.Text
	default:
		seen.Outcome, seen.ToolRan = guardscript.Ran, true
		if len(reply.Data) > 0 {
			seen.ToolArgs = reply.Data[0]
		}
	}
	text, _ := plainjson.Marshal(seen) // Data is valid JSON
	return text
}

func readOutcome(seen gjson.Result, live bool) (suite.Answer, error) {
	outcome, ran := seen.Get("outcome").Str, seen.Get("tool_ran")
	verdict := map[string]suite.Verdict{guardscript.Refused: suite.Refused, guardscript.Threw: suite.NoVerdict}[outcome]
	if ran.Type == gjson.True { // whatever the guard said about it
		verdict = suite.Accepted
	}
	if verdict == "" || !ran.IsBool() {
		return suite.Answer{}, fmt.Errorf("not the outcome of a call: %.200q", seen.Raw)
	}
	facts := map[string]string{factOutcome: outcome}
	if args := seen.Get("tool_args"); args.Exists() {
		facts[factArgs] = spell(args)
	}
	if events := seen.Get("events"); events.IsArray() {
		if live {
			facts["steps"] = list(kinds(events))
		} else {
			readEvents(kinds(events), facts)
		}
	}
	return suite.Answer{Verdict: verdict, Facts: facts}, nil
}

// kinds returns the first word of each event.
func kinds(events gjson.Result) (words []string) {
	for _, event := range events.Array() {
		word, _, _ := strings.Cut(event.Str, " ")
		words = append(words, word)
	}
	return words
}

// list writes events as a fact. One that is tried again counts once.
func list(events []string) string {
	return cmp.Or(strings.Join(slices.Compact(events), ", "), "nothing")
}

// readEvents notes who was asked, and which stores were used before and after the
// tool. The order of the two stores is the guard's own affair.
func readEvents(events []string, facts map[string]string) {
	var asked, before, after []string
	stores := &before
	for _, event := range events {
		switch event {
		case "tool":
			stores = &after
		case "consent", "signoff", "issue":
			asked = append(asked, event)
		default:
			*stores = append(*stores, event)
		}
	}
	slices.Sort(before)
	facts["asked"] = list(asked)
	facts["before the tool"] = list(before)
	facts["after the tool"] = list(after)
}

// readOK reads the answer of a check: {"ok": true}, or {"ok": false} with a reason.
func readOK(reply carrier.Reply) (suite.Answer, error) {
	a := suite.Answer{Verdict: suite.Refused, Code: gjson.GetBytes(reply.Body, "reason").Str, Facts: map[string]string{}}
	switch gjson.GetBytes(reply.Body, "ok").Type {
	case gjson.True:
		a.Verdict = suite.Accepted
	case gjson.False:
	default:
		return a, fmt.Errorf(`not the answer of a check: there is no "ok" in %.200q`, reply.Body)
	}
	return a, nil
}

// pick adds the facts that the case looks at. What differs from run to run is
// given by its placeholder, if it is right.
func (c callRecipe) pick(context *suite.Context, from gjson.Result, facts map[string]string) error {
	if len(c.Facts) == 0 {
		return nil
	}
	d, err := c.sign(context)
	if err != nil {
		return err
	}
	hashed := object{"@version": d.document["@version"], "payload": d.payload, "signature": d.document["signature"]}
	if key, named := d.document["public_key"]; named {
		hashed["public_key"] = key
	}
	placeholders := map[string]string{
		d.id: "{id}", d.action: "{action}", receipttest.Hash(hashed): "{receipt hash}",
		receipttest.Hash(object{"action": d.action, "tool": c.Tool}): "{action digest}",
	}
	for _, path := range c.Facts {
		value := from.Get(strings.ReplaceAll(path, "@", `\@`))
		switch {
		case slices.Contains(sentences, path) && value.Str != "":
			facts[path] = "{any text}"
		case value.Exists():
			facts[path] = cmp.Or(placeholders[value.Str], spell(value))
		}
	}
	return nil
}

// spell gives a string as it is, and any other value in canonical form if it has one.
func spell(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	canonical, _ := canon.Lossless([]byte(value.Raw))
	return cmp.Or(string(canonical), value.Raw)
}
