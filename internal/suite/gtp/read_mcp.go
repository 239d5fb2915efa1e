package gtp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// readTool reads the reply of an MCP server, whose tools have schemas and errors of their own.
func (t Turn) readTool(c *suite.Context, call *carrier.ToolCall, reply *carrier.ToolReply) (suite.Answer, error) {
	return suite.ReadToolReply(reply, func() (suite.Answer, error) { return t.readToolResult(c, call, reply) })
}

func (t Turn) readToolResult(c *suite.Context, call *carrier.ToolCall, reply *carrier.ToolReply) (suite.Answer, error) {
	if !reply.Failed {
		return suite.Answer{Verdict: suite.Accepted, Detail: "a result without isError: " + reply.Text}, nil
	}
	a, err := t.readToolError(call, reply)
	if err != nil {
		return a, err
	}
	sample, tool := core.Sample(deploy.UsualBody), carrier.ToolNamed(c.Settings.Deployment, call.Name)
	if tool != nil {
		sample = tool.Arguments
	}
	isSample, breaksSchema := deploy.IsSample(call.Arguments, sample), reply.Invalid != ""
	unfit := &carrier.Skip{Reason: fmt.Sprintf("the schema of the tool %s does not take the arguments that it needs", call.Name)}
	advice := fmt.Sprintf("Give %s arguments that it accepts, with --tool (tools).", call.Name)
	switch {
	case slices.ContainsFunc(reply.Data, func(text json.RawMessage) bool { return parseOutput(text).isVerdict() }):
		if breaksSchema && !isSample {
			a.Doubt = unfit // the SDK may have changed them before the guard saw them
		}
	case breaksSchema && isSample:
		return suite.Answer{Hint: "A schema error is not a refusal. " + advice}, fmt.Errorf("a schema error: %s", reply.Invalid)
	case breaksSchema && reply.Invalid == reply.Text && c.Has(capabilityGuardFirst):
		return suite.Answer{
			Verdict: suite.Accepted, Facts: map[string]string{schemaFact: "true"},
			Detail: "past the guard, a schema error: " + reply.Invalid,
		}, nil
	case breaksSchema:
		return a, unfit
	case tool != nil && isSample:
		a.Hint = "The call failed with no verdict, which may be the tool's own error. " + advice
		if tool.Role == core.Irreversible { // a careful user gives it a sample that cannot succeed
			a.Doubt = &carrier.Skip{Reason: fmt.Sprintf("the tool %s fails with no verdict on its sample, so it cannot be seen to run", call.Name)}
		}
	case tool != nil && isSoundObject(call.Arguments):
		return a, &carrier.Skip{Reason: fmt.Sprintf("the tool %s fails with no verdict on arguments other than its sample, which may be its own error", call.Name)}
	}
	return a, nil
}

// readToolError reads a failed call as a refusal or a hold, unless the server does not know the tool.
func (t Turn) readToolError(call *carrier.ToolCall, reply *carrier.ToolReply) (suite.Answer, error) {
	for _, text := range reply.Data {
		if s := parseOutput(text); s.hasStatus() || s.Rule != "" || s.Code != "" {
			return t.answer(s.stopped(suite.Stopped), s, text), nil
		}
	}
	text := strings.ToLower(reply.Text)
	if strings.Contains(text, "unknown tool") || strings.Contains(text, "tool "+strings.ToLower(call.Name)+" not found") {
		return suite.Answer{}, fmt.Errorf("unknown tool: the server lists %q but answers %.200q", call.Name, reply.Text)
	}
	return suite.Answer{Verdict: suite.Stopped, Detail: reply.Text}, nil
}

// isSoundObject reports whether arguments are absent, or an object that every parser reads alike.
func isSoundObject(arguments []byte) bool {
	form, err := canon.Lossless(arguments)
	return arguments == nil || err == nil && form[0] == '{'
}

// isMisaddressed reports whether a message is a call whose envelope is for another tool, or for none.
func (t Turn) isMisaddressed(c *suite.Context, sent carrier.Message) bool {
	var input callInput
	if sent.Call != nil {
		input.Params = sent.Call.Params()
	} else if !t.Call || json.Unmarshal(sent.Operation.Input, &input) != nil {
		return false
	}
	call, err := ref.ParseCall(input.Params)
	if err != nil || call.Envelope.Fields == nil {
		return false
	}
	method, path := t.dialectIn(c).CallTarget(call.Tool)
	capability, _ := ref.ParseMembers(call.Envelope.Fields[ref.FieldCapability]) // an ambiguous one names no tool
	return call.Envelope.Method != method || call.Envelope.Path != path || capability["slug"] != call.Tool
}

const (
	capabilityGuardFirst = "guard-first"
	schemaFact           = "schema error"
)

// guardFirst is what a server has if its guard sees a call before the tool's
// schema does. A schema error then shows that the guard let the call through.
func guardFirst(plainest Turn) suite.Capability {
	misfit := plainest.Clone()
	misfit.Body = new(core.Bytes(deploy.MisfitBody))
	return suite.Capability{
		Name: capabilityGuardFirst, Means: "guard a call before it checks the arguments against a schema", Variant: true,
		Probes: []*suite.Case{{On: []core.Carrier{core.MCP}, Exchanges: []suite.Exchange{
			{Recipe: misfit, Want: []suite.Want{{Verdict: suite.Accepted, Facts: map[string]string{schemaFact: "true"}, Explicit: true}}},
			{Recipe: misfit.unsigned(), Want: []suite.Want{{Verdict: suite.Refused, Rules: []string{"GTP-INV-3"}, Explicit: true}}},
		}}},
	}
}
