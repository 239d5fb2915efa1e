package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Signings returns the cases that ask for a signature which every signer should
// give, each message once.
func Signings(cases []suite.Case) (signings []suite.Case) {
	seen := map[string]bool{}
	for _, c := range cases {
		x := c.Exchanges[0]
		signing, ok := x.Recipe.(suite.Signing)
		if !ok || !signing.Signs() || c.Races || slices.ContainsFunc(x.Want, func(w suite.Want) bool { return w.Verdict != suite.Accepted }) {
			continue
		}
		if key, _ := plainjson.Marshal([]any{c.Setup, x.Recipe}); !seen[string(key)] {
			seen[string(key)] = true
			signings = append(signings, suite.Case{
				About: c.About, Needs: c.Needs, Setup: c.Setup, Exchanges: []suite.Exchange{{Recipe: x.Recipe, Want: accepted}},
			})
		}
	}
	return signings
}

var accepted = []suite.Want{{Verdict: suite.Accepted}}

// Relay has this run's target sign each of the [Signings], with keys that the
// verifier trusts, and sends what it signed to the verifier. A signature that is
// not made, or that the verifier cannot be sent, is not counted. Both sessions
// must be without the capability [suite.Clock], so that they agree on the time.
func (r *Run) Relay(ctx context.Context, signings []suite.Case, verifier *Run) (cell core.Cell) {
	env := *r.Env
	env.Keys = verifier.Env.Keys
	signer := r.in(&env)
	for _, c := range signings {
		if r.Halted() || verifier.Halted() {
			break
		}
		signed := signer.try(ctx, &c, unwatched)
		if !signed.passed() {
			continue
		}
		s := signed.sendings[0]
		recipe, err := s.Recipe.(suite.Signing).Relay(s.context, s.reply)
		if err != nil {
			continue
		}
		c.Exchanges = []suite.Exchange{{Recipe: recipe, Want: accepted}}
		if own, ok := recipe.(suite.InSetup); ok {
			c.Setup = own.Setup
		}
		switch a := verifier.try(ctx, &c, unwatched); {
		case a.skip() != nil || a.invalid() || ctx.Err() != nil:
		case a.passed():
			cell.Sent, cell.Accepted = cell.Sent+1, cell.Accepted+1
		default:
			cell.Sent++
			cell.Refusal = cmp.Or(cell.Refusal, c.ID+": "+verifier.secrets.Hide(describe(&c, a, a.wrong).Got))
		}
	}
	return cell
}
