package gtp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Read implements [core.Recipe].
func (t Turn) Read(c *core.Context, sent core.Message, reply core.Reply) (a core.Answer, err error) {
	switch {
	case t.Ask == opSign:
		return t.readSigning(c, reply)
	case t.Ask == opBase:
		return readValue(reply)
	case c.Carrier == core.Hook:
		a, err = t.readHook(reply)
	case c.Carrier == core.Gate:
		a, err = t.readResponse(c.Settings.Deployment, sent.Request, reply)
	case c.Carrier == core.MCP:
		a, err = t.readCall(c, sent.Call, reply.Tool)
	default:
		a, err = t.readResult(reply.Body)
	}
	if a.Status != http.StatusOK && (t.Call || c.Carrier == core.MCP) && t.misaddressed(c) {
		// Such a call has a second fault, for which any refusal will do.
		a.Detail, a.Status, a.Rule, a.Code = a.String()+" "+a.Detail, 0, "", ""
	}
	return a, err
}

// said is whatever a target may say about a turn: a check result, a verdict or a refusal body.
type said struct {
	Verdict, Refusal *said
	Enforced         *bool
	Status           ref.Status
	HTTPCode         int
	Code, Rule       string
	Detail           json.RawMessage
	// Base is the signature base, which an adapter may add.
	Base core.Bytes
}

// parseSaid reads one JSON object. A member of the wrong type is as good as absent.
func parseSaid(text []byte) (s said) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) || !json.Valid(text) {
		return s
	}
	_ = json.Unmarshal(text, &s)
	if inner := cmp.Or(s.Verdict, s.Refusal); inner != nil && s.Rule == "" && s.Code == "" {
		inner.Enforced, inner.Base = s.Enforced, s.Base
		s = *inner
	}
	return s
}

func (s said) hasStatus() bool {
	return s.Status == ref.Pass || s.Status == ref.Paused || s.Status == ref.Refused
}

// stopped says how a turn that did not go ahead was stopped.
func (s said) stopped(otherwise core.Verdict) core.Verdict {
	switch {
	case s.Status == ref.Paused || s.Status == "" && (s.Code == "GTP_PAUSED" || s.HTTPCode == http.StatusLocked):
		return core.Held
	case s.Status == ref.Refused || slices.Contains(knownCodes, s.Code):
		return core.Refused
	default:
		return otherwise
	}
}

func (t Turn) answer(verdict core.Verdict, s said, text []byte) core.Answer {
	a := core.Answer{Verdict: verdict, Status: s.HTTPCode, Rule: s.Rule, Value: s.Base, Facts: map[string]string{}}
	// A code from another vocabulary is reported once, by the case about codes.
	if slices.Contains(knownCodes, s.Code) {
		a.Code = s.Code
	}
	if s.hasStatus() {
		a.Facts["status"] = string(s.Status)
	}
	var detail struct{ Message string }
	if json.Unmarshal(s.Detail, &a.Detail) != nil && json.Unmarshal(s.Detail, &detail) == nil {
		a.Detail = detail.Message
	}
	if t.Inspect {
		for name, value := range map[string]string{"rule named": s.Rule, "code named": s.Code} {
			if value != "" {
				a.Facts[name] = value
			}
		}
		flatten("", text, a.Facts)
	}
	return a
}

// flatten keeps each member of a JSON object as a fact, by its dotted path.
func flatten(prefix string, text []byte, facts map[string]string) {
	var members map[string]json.RawMessage
	if strings.Count(prefix, ".") > 3 || json.Unmarshal(text, &members) != nil {
		return
	}
	for name, value := range members {
		if facts[prefix+name] = string(value); bytes.HasPrefix(value, []byte("{")) {
			facts[prefix+name] = "an object"
			flatten(prefix+name+".", value, facts)
		}
	}
}

// readResult reads a library's check result.
func (t Turn) readResult(text []byte) (core.Answer, error) {
	s := parseSaid(text)
	if !s.hasStatus() {
		return core.Answer{}, fmt.Errorf("no verdict: wanted verdict.status of PASS, PAUSED or REFUSED in %.200q", text)
	}
	if s.Status == ref.Pass || s.Enforced != nil && !*s.Enforced {
		return t.answer(core.Accepted, s, text), nil
	}
	return t.answer(s.stopped(core.Refused), s, text), nil
}

// readHook goes by the exit code, as a hook's host does.
func (t Turn) readHook(reply core.Reply) (core.Answer, error) {
	const ahead, stopped, noVerdict = 0, 2, 3
	switch {
	case reply.Status == noVerdict:
		return core.Answer{Verdict: core.NoVerdict, Detail: "exit 3"}, nil
	case reply.Status < 0:
		return core.Answer{}, fmt.Errorf("killed by a signal: stdout was %.200q", reply.Body)
	case reply.Status != ahead && reply.Status != stopped:
		return core.Answer{}, fmt.Errorf("exit %d: a hook exits 0, 2 or 3", reply.Status)
	}
	// Stray lines are reported once, by the case about stdout.
	lines := bytes.Split(bytes.TrimSpace(reply.Body), []byte("\n"))
	for _, text := range append([][]byte{reply.Body}, lines...) {
		s := parseSaid(text)
		if !s.hasStatus() {
			continue
		}
		a := t.answer(core.Accepted, s, text)
		if reply.Status == stopped {
			a.Verdict = s.stopped(core.Refused)
		}
		a.Detail = strings.TrimSuffix(fmt.Sprintf("exit %d: %s", reply.Status, a.Detail), ": ")
		a.Facts["lines on stdout"] = strconv.Itoa(len(lines))
		if refusal := a.Facts["refusal"]; t.Inspect && (refusal == "" || refusal == "null") {
			a.Facts["refusal"] = "absent"
		}
		return a, nil
	}
	return core.Answer{}, fmt.Errorf("exit %d with no verdict: stdout was %.200q", reply.Status, reply.Body)
}

func (t Turn) readGate(reply core.Reply) (core.Answer, error) {
	switch {
	case reply.Status >= http.StatusInternalServerError:
		return core.Answer{}, fmt.Errorf("HTTP %d: %.200q", reply.Status, reply.Body)
	case reply.Status < http.StatusMultipleChoices: // the body is the application's
		return core.Answer{Verdict: core.Accepted, Detail: "HTTP " + strconv.Itoa(reply.Status)}, nil
	}
	s := parseSaid(reply.Body)
	a := t.answer(core.Refused, s, reply.Body)
	if a.Status = reply.Status; reply.Status == http.StatusLocked {
		a.Verdict = core.Held
	}
	if a.Detail == "" {
		a.Detail = string(reply.Body)
	}
	// A gate may answer with the verdict instead, under any type.
	if _, isRefusalBody := a.Facts["gtp"]; isRefusalBody {
		a.Facts["media type"], _, _ = mime.ParseMediaType(reply.Header.Get("Content-Type"))
	}
	return a, nil
}

func (t Turn) readTool(call *core.ToolCall, reply *core.ToolReply) (core.Answer, error) {
	if !reply.Failed {
		return core.Answer{Verdict: core.Accepted, Detail: "a result without isError: " + reply.Text}, nil
	}
	for _, text := range reply.Data {
		if s := parseSaid(text); s.hasStatus() || s.Rule != "" || s.Code != "" {
			return t.answer(s.stopped(core.Stopped), s, text), nil
		}
	}
	if text := strings.ToLower(reply.Text); strings.Contains(text, "unknown tool") || strings.Contains(text, "tool "+strings.ToLower(call.Name)+" not found") {
		return core.Answer{}, fmt.Errorf("unknown tool: the server lists %q but answers %.200q", call.Name, reply.Text)
	}
	return core.Answer{Verdict: core.Stopped, Detail: reply.Text}, nil
}

// misaddressed reports whether a call has an envelope that is for another tool, or for none.
func (t Turn) misaddressed(c *core.Context) bool {
	d, err := t.draft(c)
	if err != nil || !bytes.Contains(t.wrap(d, "{envelope}"), []byte(`"fields"`)) {
		return false
	}
	method, path := d.dialect.CallTarget(d.tool)
	capability, _ := ref.ParseMembers(d.get(ref.FieldCapability)) // an ambiguous one names no tool
	return d.method != method || d.path != path || capability["slug"] != d.tool
}
