package gtp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// targetOutput is whatever a target may say about a turn: a check result, a verdict or a refusal body.
type targetOutput struct {
	Verdict, Refusal *targetOutput
	Enforced         *bool
	Status           ref.Status
	HTTPCode         int
	Code, Rule       string
	Detail           json.RawMessage
	// Base is the signature base, which an adapter may add.
	Base core.Bytes
}

// parseOutput reads one JSON object. A member of the wrong type is as good as absent.
func parseOutput(text []byte) (s targetOutput) {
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

func (s targetOutput) hasStatus() bool {
	return s.Status == ref.Pass || s.Status == ref.Paused || s.Status == ref.Refused
}

func (s targetOutput) hasCode() bool { return strings.HasPrefix(s.Code, "GTP_") }

// isVerdict reports whether it is plainly the verifier that speaks. An application's own errors often have a code too.
func (s targetOutput) isVerdict() bool {
	return s.hasStatus() || strings.HasPrefix(s.Rule, "GTP-") || s.hasCode()
}

// stopped says how a turn that did not go ahead was stopped.
func (s targetOutput) stopped(otherwise suite.Verdict) suite.Verdict {
	switch {
	case s.Status == ref.Paused || s.Status == "" && (s.Code == "GTP_PAUSED" || s.HTTPCode == http.StatusLocked):
		return suite.Held
	case s.Status == ref.Refused || s.hasCode():
		return suite.Refused
	default:
		return otherwise
	}
}

// answer makes an answer of what a target said, which was parsed from text.
func (t Turn) answer(verdict suite.Verdict, s targetOutput, text []byte) suite.Answer {
	a := suite.Answer{Verdict: verdict, Status: s.HTTPCode, Rule: s.Rule, Value: s.Base, Facts: map[string]string{}}
	// A code from another vocabulary is reported once, by the case about naming the rule.
	if s.hasCode() {
		a.Code = s.Code
	}
	if s.hasStatus() {
		a.Facts["status"] = string(s.Status)
	}
	var detail struct {
		Message     string
		BeforeStart bool
	}
	if json.Unmarshal(s.Detail, &a.Detail) != nil && json.Unmarshal(s.Detail, &detail) == nil {
		a.Detail = detail.Message
	}
	if detail.BeforeStart && t.Backdated() {
		a.Doubt = &carrier.Skip{Reason: "the target refuses turns from before it started: give it a nonce store, or run this once it is older"}
	}
	if t.Inspect {
		s.inspect(text, a.Facts)
	}
	return a
}

// The facts about a member that is not there, and about one that has members of its own.
const (
	absent   = "absent"
	anObject = "an object"
)

// inspect keeps all that a target said as facts. Those of a refusal body start
// with "refusal.", whether it came in a hook's check result or alone.
func (s targetOutput) inspect(text []byte, facts map[string]string) {
	if s.Rule != "" {
		facts["rule named"] = s.Rule
	}
	if s.Code != "" {
		facts["code named"] = s.Code
	}
	flatten("", text, facts)
	if _, isRefusalBody := facts["gtp"]; isRefusalBody {
		facts["refusal"] = anObject
		flatten("refusal.", text, facts)
	}
	if facts["refusal"] != anObject {
		facts["refusal"] = absent
		return
	}
	lacking := slices.DeleteFunc([]string{"gtp", "turn", "detail", "recoverable"}, func(member string) bool { return facts["refusal."+member] != "" })
	facts["refusal lacks"] = cmp.Or(strings.Join(lacking, " and "), "nothing")
}

// maxFactDepth is deeper than any member of a check result.
const maxFactDepth = 3

// flatten keeps each member of a JSON object as a fact, by its dotted path.
func flatten(prefix string, text []byte, facts map[string]string) {
	var members map[string]json.RawMessage
	if strings.Count(prefix, ".") > maxFactDepth || json.Unmarshal(text, &members) != nil {
		return
	}
	for name, value := range members {
		facts[prefix+name] = string(value)
		if bytes.HasPrefix(value, []byte("{")) {
			facts[prefix+name] = anObject
			flatten(prefix+name+".", value, facts)
		}
	}
}
