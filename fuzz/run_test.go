package fuzz_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/fuzz"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func ExampleRun() {
	// This verifier forgets to check the budget.
	report, err := fuzz.Run(context.Background(), passing(gtp.StepBudgetClaim), fuzz.Options{Seed: 1, Cases: 500})
	if err != nil {
		panic(err)
	}
	fmt.Println(report.Failed(), report.Findings[0].Result.Rules)
	fmt.Println(report.Findings[0].Result.Title)
	// Output:
	// true [GTP-010]
	// The turn claims more budget than is sealed
}

// firstFinding fuzzes until something is found, as a user who then presses Ctrl-C.
func firstFinding(t *testing.T, target core.Target, opts fuzz.Options) *fuzz.Finding {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	opts.Cases, opts.OnFinding = 10_000, func(*fuzz.Finding) error { stop(); return nil }
	report, err := fuzz.Run(ctx, target, opts)
	require.NoError(t, err)
	require.Len(t, report.Findings, 1)
	return report.Findings[0]
}

func TestSkippingAnyCheckIsFound(t *testing.T) {
	for step := range gtp.StepPassed {
		if step == gtp.StepBody {
			continue // this verifier is given no body
		}
		t.Run(step.String(), func(t *testing.T) {
			t.Parallel()
			assert.True(t, firstFinding(t, passing(step), fuzz.Options{Seed: 1}).Result.LetThrough)
		})
	}
}

func TestForgettingAnyRefusalIsFound(t *testing.T) {
	for _, guard := range []struct {
		suite, accepted string
		capabilities    []string
		reasons         []string
	}{
		{"web-bot-auth", `{"status":"verified"}`, []string{"verify", "replay", "freshness"}, []string{
			"malformed-signature", "no-web-bot-auth-candidate", "missing-required-parameter", "insufficient-coverage", "unknown-key",
			"agent-binding-mismatch", "algorithm-mismatch", "signature-mismatch", "signature-expired", "created-in-future", "replay-detected",
		}},
		{"receipt-guard", `{"outcome":"ran","tool_ran":true}`, []string{"call"}, []string{
			"malformed_receipt", "untrusted_or_invalid_signature", "receipt_expired", "action_mismatch", "action_binding_invalid",
			"outcome_not_accepted", "assurance_proof_required", "assurance_proof_invalid", "assurance_too_low", "replay_refused",
		}},
	} {
		for _, reason := range guard.reasons {
			t.Run(reason, func(t *testing.T) {
				t.Parallel()
				target := rewriting(guard.suite, guard.capabilities, func(output string) string {
					if strings.Contains(output, `"`+reason+`"`) {
						return guard.accepted
					}
					return output
				})
				assert.True(t, firstFinding(t, target, fuzz.Options{Seed: 1}).Result.LetThrough)
			})
		}
	}
}

func TestAFindingIsShrunkSavedAndReplayed(t *testing.T) {
	panicky := func() core.Target {
		return bending(func(e gtp.Envelope, _ *gtp.Result) {
			if strings.Contains(e.Fields[gtp.FieldPrincipal], "=\"") && strings.ContainsAny(e.Fields[gtp.FieldPrincipal], "%&+?#*") {
				panic("no such format")
			}
		})
	}
	finding := firstFinding(t, panicky(), fuzz.Options{Seed: 1})
	assert.Equal(t, "panicked", finding.Result.Failure.Got)
	require.Len(t, finding.Case.Exchanges, 1)
	turn, plainest := finding.Case.Exchanges[0].Recipe.(gtpsuite.Turn), gtpsuite.Plainest()
	assert.Len(t, turn.Fields, len(plainest.Fields)+1, "only gtp-principal is added")
	assert.Subset(t, turn.Fields, plainest.Fields)

	path, err := finding.Save(t.TempDir())
	require.NoError(t, err)
	replay := func(target core.Target) core.Outcome {
		report, err := runner.Run(t.Context(), target, runner.Options{Filter: runner.Filter{Paths: []string{path}}})
		require.NoError(t, err)
		require.Len(t, report.Cases, 1)
		return report.Cases[0].Outcome
	}
	assert.Equal(t, finding.Result.Outcome, replay(panicky()))
	assert.Equal(t, core.Pass, replay(runner.Reference()))
}

func TestOneCauseIsOneFinding(t *testing.T) {
	target := bending(func(_ gtp.Envelope, r *gtp.Result) {
		if r.Verdict.Step == gtp.StepBudget {
			r.Verdict.HTTPCode = http.StatusForbidden
		}
	})
	report, err := fuzz.Run(t.Context(), target, fuzz.Options{Seed: 1, Cases: 900})
	require.NoError(t, err)
	require.Len(t, report.Findings, 1, shown(report))
	assert.Equal(t, "The budget is spent", report.Findings[0].Case.Title)
	assert.Greater(t, report.Findings[0].Times, 1)
}

func TestARefusalOfWhatIsValidIsOneFindingWhateverElseIsWrong(t *testing.T) {
	target := bending(func(e gtp.Envelope, r *gtp.Result) {
		if len(e.Fields[gtp.FieldSignature]) == base64.RawStdEncoding.EncodedLen(ed25519.SignatureSize) {
			r.Verdict = gtp.Verdict{Status: gtp.Refused, HTTPCode: http.StatusUnauthorized}
		}
	})
	report, err := fuzz.Run(t.Context(), target, fuzz.Options{Seed: 1, Cases: 900})
	require.NoError(t, err)
	require.Len(t, report.Findings, 1, shown(report))
	assert.Equal(t, "The signature has no padding", report.Findings[0].Case.Title)
	assert.Greater(t, report.Findings[0].Times, 1)
}

func TestASeedRepeatsARun(t *testing.T) {
	sent := func(seed int64, jobs int) (turns []string) {
		var mu sync.Mutex
		target := bending(func(e gtp.Envelope, _ *gtp.Result) {
			mu.Lock()
			defer mu.Unlock()
			turns = append(turns, e.Fields[gtp.FieldCapability]+e.Fields[gtp.FieldSession]+e.Fields[gtp.FieldCommit])
		})
		_, err := fuzz.Run(t.Context(), target, fuzz.Options{Seed: seed, Cases: 150, Options: core.Options{Jobs: jobs}})
		require.NoError(t, err)
		return slices.Sorted(slices.Values(turns))
	}
	first := sent(7, 1)
	assert.Equal(t, first, sent(7, 4))
	assert.NotEqual(t, first, sent(8, 1))
}

func TestAWrongAnswerThatDoesNotComeAgainIsNoFinding(t *testing.T) {
	var once sync.Once
	target := bending(func(_ gtp.Envelope, r *gtp.Result) {
		if r.Verdict.Step == gtp.StepCatalog {
			once.Do(func() { r.Verdict.Status = gtp.Pass })
		}
	})
	report, err := fuzz.Run(t.Context(), target, fuzz.Options{Seed: 1, Cases: 300, Options: core.Options{Jobs: 1}})
	require.NoError(t, err)
	assert.Empty(t, report.Findings)
	assert.Equal(t, 1, report.Unconfirmed)
	require.Len(t, report.Flukes, 1)
	assert.True(t, report.Flukes[0].LetThrough)
}

func TestATargetThatStopsAcceptingAnythingEndsTheRun(t *testing.T) {
	var checked atomic.Int64
	target := bending(func(_ gtp.Envelope, r *gtp.Result) {
		if checked.Add(1) > 50 {
			r.Verdict = gtp.Verdict{Status: gtp.Refused}
		}
	})
	report, err := fuzz.Run(t.Context(), target, fuzz.Options{Seed: 1, Cases: 1000})
	require.NoError(t, err)
	assert.Empty(t, report.Findings)
	assert.Contains(t, report.Stopped, "nonce store may be full")
}

func TestAHangIsAFinding(t *testing.T) {
	target := bending(func(_ gtp.Envelope, r *gtp.Result) {
		if r.Verdict.Step == gtp.StepParent {
			<-t.Context().Done()
		}
	})
	finding := firstFinding(t, target, fuzz.Options{Seed: 1, Options: core.Options{Timeout: 400 * time.Millisecond}})
	assert.Equal(t, "no answer in time", finding.Result.Failure.Got)
}

func TestParsersAndCanonicalizersAreFuzzedWithByteDiffs(t *testing.T) {
	for _, altered := range []struct{ suite, op, old, with string }{
		{"gtp", "parse", "AGENT", "agent"},
		{"gtp", "base", "  ", " "},
		{"gtp-mcp", "canonicalize", "<", `\\u003c`},
		{"rfc9421", "base", "%2f", "%2F"},
	} {
		t.Run(altered.suite+" "+altered.op, func(t *testing.T) {
			finding := firstFinding(t, altering(altered.suite, altered.op, altered.old, altered.with), fuzz.Options{Seed: 1})
			require.NotNil(t, finding.Result.Failure.Diff)
			assert.Contains(t, finding.Result.Failure.Diff.Want, altered.old)
		})
	}
}

func TestWhatCannotBeFuzzedIsAnError(t *testing.T) {
	refusing := bending(func(_ gtp.Envelope, r *gtp.Result) { r.Verdict = gtp.Verdict{Status: gtp.Refused} })
	for problem, run := range map[string]struct {
		target core.Target
		opts   fuzz.Options
	}{
		"there is no suite":              {runner.Reference(), fuzz.Options{Suites: []string{"gtb"}}},
		"cannot be negative":             {runner.Reference(), fuzz.Options{Duration: -1}},
		"does not declare the suite":     {passing(gtp.StepPassed), fuzz.Options{Suites: []string{"rfc9421"}}},
		"does not accept the plainest":   {refusing, fuzz.Options{}},
		"the target has nothing to fuzz": {altering("gtp", "sign", "", ""), fuzz.Options{}},
	} {
		_, err := fuzz.Run(t.Context(), run.target, run.opts)
		assert.ErrorContains(t, err, problem)
	}
}

// FuzzReference sets the oracle against the reference, in every suite that has one.
func FuzzReference(f *testing.F) { fuzz.TestWith(f, runner.Reference(), fuzz.Options{Strict: true}) }
