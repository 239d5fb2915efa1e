package gtp

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// codes gives the code that goes with a status and a rule. The expected answers
// are written here from the protocol, and never taken from the reference.
var codes = map[string]string{
	"428 GTP-INV-3":  "GTP_ENVELOPE_REQUIRED",
	"401 GTP-011":    "GTP_UNIDENTIFIED",
	"401 GTP-YK-003": "GTP_UNIDENTIFIED",
	"400 GTP-004":    "GTP_ENVELOPE_MALFORMED",
	"403 GTP-006":    "GTP_CAPABILITY_DENIED",
	"403 GTP-INV-6":  "GTP_CAPABILITY_DENIED",
	"403 GTP-INV-2":  "GTP_CAPABILITY_DENIED",
	"402 GTP-INV-1":  "GTP_BUDGET_EXHAUSTED",
	"403 GTP-010":    "GTP_AUTHORITY_LIE",
	"403 GTP-005":    "GTP_INTENT_MISSING",
	"403 GTP-009":    "GTP_REVERSIBILITY_MISMATCH",
	"423 GTP-007":    "GTP_PAUSED",
}

// alsoNamed holds the other rule that a verifier may name, where the protocol's sources differ.
var alsoNamed = map[string]string{"GTP-YK-003": "GTP-011", "GTP-007": "GTP-009"}

var stopPhrase = regexp.MustCompile(`^(is refused|is held|goes ahead, recorded as (?:refused|held))(?: with (\d{3}))?(?: under (GTP-[A-Z0-9-]+))?(?: as (GTP_[A-Z_]+))?$`)

// parseOutcome reads an outcome as scenarios write it, such as "is refused with 401
// under GTP-011". Several are joined by ", or ".
func parseOutcome(outcome string) (wants []suite.Want, err error) {
	for phrase := range strings.SplitSeq(outcome, ", or ") {
		switch phrase {
		case "passes":
			wants = append(wants, suite.Want{Verdict: suite.Accepted, Facts: map[string]string{"status": "PASS"}})
		case "goes ahead":
			wants = append(wants, suite.Want{Verdict: suite.Accepted})
		case "does not go ahead":
			wants = append(wants, suite.Want{Verdict: suite.Stopped})
		case "gets no verdict":
			wants = append(wants, suite.Want{Verdict: suite.NoVerdict})
		case "is redirected": // by a router that tidies paths before any gate sees them
			for _, status := range []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect} {
				wants = append(wants, suite.Want{Verdict: suite.Refused, Status: status, Explicit: true})
			}
		default:
			want, err := stopWant(phrase)
			if err != nil {
				return nil, err
			}
			wants = append(wants, want)
		}
	}
	return wants, nil
}

func stopWant(phrase string) (suite.Want, error) {
	match := stopPhrase.FindStringSubmatch(phrase)
	if match == nil {
		return suite.Want{}, fmt.Errorf("%q is not an outcome such as \"passes\" or \"is refused with 401 under GTP-011\"", phrase)
	}
	kind, status, rule, code := match[1], match[2], match[3], match[4]
	want := map[string]suite.Want{
		"is refused":                      {Verdict: suite.Refused},
		"is held":                         {Verdict: suite.Held},
		"goes ahead, recorded as refused": {Verdict: suite.Accepted, Facts: map[string]string{"status": "REFUSED"}},
		"goes ahead, recorded as held":    {Verdict: suite.Accepted, Facts: map[string]string{"status": "PAUSED"}},
	}[kind]
	want.Status, _ = strconv.Atoi(status) // 0 if none is given
	if rule != "" {
		want.Rules = slices.DeleteFunc([]string{rule, alsoNamed[rule]}, func(s string) bool { return s == "" })
	}
	code = cmp.Or(code, codes[status+" "+rule])
	if code != "" {
		want.Codes = []string{code}
	}
	return want, nil
}
