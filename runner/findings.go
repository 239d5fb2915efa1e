package runner

import (
	"context"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const findingNote = "A saved finding fails the run while it reproduces, even if it only warns. " +
	"To let it be, remove its file or record it as a known failure."

// holdToFindings marks the results of saved findings, and gives one about a race as many tries as the fuzzer did.
func holdToFindings(ctx context.Context, run *engine.Run, cases []suite.Case, results []core.Result) (err error) {
	for i, c := range cases {
		if !suite.IsFinding(c.ID) {
			continue
		}
		for try := 1; c.Races && try < suite.RaceTries && results[i].Outcome == core.Pass && ctx.Err() == nil; try++ {
			if results[i], err = run.Answer(ctx, &c); err != nil {
				return err
			}
		}
		results[i].Finding = true
		if results[i].Outcome == core.Warn {
			run.Notes = appendNew(run.Notes, []string{findingNote})
		}
	}
	return nil
}
