package receipt

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
)

var (
	runs     = []suite.Want{{Verdict: suite.Accepted, Facts: map[string]string{factOutcome: guardscript.Ran}}}
	accepted = []suite.Want{{Verdict: suite.Accepted}}
)

var outcomePhrase = regexp.MustCompile("^([a-z ]+?)(?: as ([a-z_]+)| at the stage ([a-z]+)| on `(.*)`)?$")

// readOutcomes reads outcomes as scenarios write them, joined by ", or ".
//
// The protocol's documents promise a refusal and its status, and do not list its
// reasons or stages. So another reason than the original's is only a warning.
func readOutcomes(text string) (wants, prefer []suite.Want, err error) {
	picky := false
	for phrase := range strings.SplitSeq(text, ", or ") {
		match := outcomePhrase.FindStringSubmatch(phrase)
		if match == nil || outcomes(match[1]) == nil {
			return nil, nil, fmt.Errorf(`%q is not an outcome such as "runs" or "is refused as action_mismatch"`, phrase)
		}
		kind, reason, stage, args := match[1], match[2], match[3], match[4]
		for i, want := range outcomes(kind) {
			if args != "" {
				want.Facts[factArgs] = args
			}
			best := outcomes(kind)[i]
			switch {
			case reason != "":
				best.Codes, picky = []string{reason}, true
			case stage != "":
				best.Facts, picky = map[string]string{factStage: stage}, true
			}
			wants = append(wants, want)
			prefer = append(prefer, best)
		}
	}
	if !picky {
		prefer = nil
	}
	return wants, prefer, nil
}

// outcomes returns the answers that a phrase accepts, or nil.
func outcomes(phrase string) []suite.Want {
	one := func(verdict suite.Verdict, status int, fact, value string) []suite.Want {
		return []suite.Want{{Verdict: verdict, Status: status, Facts: map[string]string{fact: value}}}
	}
	switch phrase {
	case "runs":
		return one(suite.Accepted, 0, factOutcome, guardscript.Ran)
	case "is accepted", "reaches the tool":
		return []suite.Want{{Verdict: suite.Accepted, Facts: map[string]string{}}}
	case "is refused", "is held": // a guard releases what GTP holds, so it is the one to answer
		return []suite.Want{{Verdict: suite.Refused, Status: http.StatusPaymentRequired, Facts: map[string]string{}}}
	case "is stopped by the breaker":
		return one(suite.Refused, http.StatusTooManyRequests, factCode, "emilia_identical_tool_loop")
	case "is rejected":
		return []suite.Want{{Verdict: suite.Refused, Facts: map[string]string{}}}
	case "does not run":
		return append(outcomes("is rejected"), suite.Want{Verdict: suite.NoVerdict, Facts: map[string]string{}})
	default:
		return nil
	}
}
