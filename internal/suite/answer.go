package suite

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Verdict is what a target did with a message.
type Verdict string

// The verdicts.
const (
	// Accepted means that the request goes ahead, or that the operation gave its value.
	Accepted Verdict = "accepted"
	// Held means that the request waits for approval.
	Held    Verdict = "held"
	Refused Verdict = "refused"
	// Stopped means held or refused. A target that does not say which is given the benefit of the doubt.
	Stopped Verdict = "stopped"
	// NoVerdict means that the target said, in the way that its contract provides, that it cannot decide.
	NoVerdict Verdict = "no-verdict"
)

// Answer is a reply in the protocol's terms. What the target did not say is left empty.
type Answer struct {
	Verdict Verdict
	Status  int
	Rule    string
	Code    string
	// Facts are other things that the target said, by the suite's names for them.
	Facts map[string]string
	// Value is the output of an operation, or the signature base that a verifier built.
	Value core.Bytes
	// Detail is shown to people and never compared.
	Detail string
	// Doubt says why the answer may not be the verifier's. If it is not a wanted one, the case is skipped rather than failed.
	Doubt *carrier.Skip
	// Hint says what to do about the answer, if it is not a wanted one.
	Hint string
	// Finding, if set, is shown in place of the message and the answer, if that is not a wanted one.
	Finding *Finding
}

// Want is one acceptable answer. Status, rule, code and facts are compared
// where both the Want and the answer give them.
type Want struct {
	Verdict Verdict           `json:"verdict"`
	Status  int               `json:"status,omitempty"`
	Rules   []string          `json:"rules,omitempty"`
	Codes   []string          `json:"codes,omitempty"`
	Facts   map[string]string `json:"facts,omitempty"`
	// Value, if not nil, must be the answer's.
	Value *core.Bytes `json:"value,omitempty"`
	// Explicit demands that the answer give everything that the Want does.
	Explicit bool `json:"explicit,omitempty"`
}

// AnyAnswer is what a message wants that is sent only for the answer or the history that it leaves.
var AnyAnswer = []Want{{Verdict: Accepted}, {Verdict: Stopped}, {Verdict: NoVerdict}}

// Matches reports whether the answer is this acceptable one.
func (w Want) Matches(a Answer) bool {
	// agrees compares one thing that the Want gives.
	agrees := func(said, same bool) bool { return same || !said && !w.Explicit }
	for name, value := range w.Facts {
		if got, said := a.Facts[name]; !agrees(said, got == value) {
			return false
		}
	}
	return w.Verdict.covers(a.Verdict) &&
		(w.Status == 0 || agrees(a.Status != 0, a.Status == w.Status)) &&
		(len(w.Rules) == 0 || agrees(a.Rule != "", slices.Contains(w.Rules, a.Rule))) &&
		(len(w.Codes) == 0 || agrees(a.Code != "", slices.Contains(w.Codes, a.Code))) &&
		(w.Value == nil || bytes.Equal(*w.Value, a.Value))
}

// covers reports whether a wanted verdict is met. Stopped, on either side, stands for both held and refused.
func (v Verdict) covers(got Verdict) bool {
	return v == got || v.stops() && got.stops() && (v == Stopped || got == Stopped)
}

func (v Verdict) stops() bool { return v == Held || v == Refused || v == Stopped }

func (v Verdict) known() bool { return v == Accepted || v == NoVerdict || v.stops() }

// AnyMatches reports whether the answer is one of the acceptable ones.
func AnyMatches(wants []Want, a Answer) bool {
	return slices.ContainsFunc(wants, func(w Want) bool { return w.Matches(a) })
}

// Allows reports whether some acceptable answer has this verdict.
func Allows(wants []Want, v Verdict) bool {
	return slices.ContainsFunc(wants, func(w Want) bool { return w.Verdict == v })
}

// String gives the answer without what varies from run to run.
func (a Answer) String() string {
	words := []string{string(a.Verdict)}
	if a.Status != 0 {
		words = append(words, strconv.Itoa(a.Status))
	}
	return strings.Join(slices.DeleteFunc(append(words, a.Rule, a.Code), func(s string) bool { return s == "" }), " ")
}

func (w Want) String() string {
	text := string(w.Verdict)
	if w.Verdict == Stopped {
		text = "held or refused"
	}
	if w.Status != 0 {
		text += " with " + strconv.Itoa(w.Status)
	}
	if len(w.Rules) > 0 {
		text += " under " + strings.Join(w.Rules, " or ")
	}
	if len(w.Codes) > 0 {
		text += " as " + strings.Join(w.Codes, " or ")
	}
	for _, name := range slices.Sorted(maps.Keys(w.Facts)) {
		text += fmt.Sprintf(", %s=%s", name, w.Facts[name])
	}
	if w.Value != nil {
		text += fmt.Sprintf(", giving %.200q", []byte(*w.Value))
	}
	return text
}

// Describe lists acceptable answers for people.
func Describe(wants []Want) string {
	texts := make([]string, len(wants))
	for i, w := range wants {
		texts[i] = w.String()
	}
	return strings.Join(texts, ", or ")
}
