package engine

import (
	"context"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// try sends a case once in each era of its carrier that the target speaks, and returns the worst attempt.
// With a quiet spell, nothing else is in flight, and the witness is watched.
func (r *Run) try(ctx context.Context, c *suite.Case, quiet time.Duration) attempt {
	worst := r.tryIn(ctx, c, quiet, 0)
	if c.Last {
		return worst // it takes long, and replays what was sent first, while another era may be another process
	}
	for era, eras := 1, worst.eras; era < eras && !worst.broke(); era++ {
		if quiet != unwatched && r.witnessed && worst.accepted > 0 {
			worst.instance.witness.awaitQuiet(quiet)
		}
		a := r.tryIn(ctx, c, quiet, era)
		accepted, failedIn := worst.accepted+a.accepted, slices.Concat(worst.failedIn, a.failedIn)
		if a.severity() > worst.severity() {
			worst = a
		}
		worst.accepted, worst.failedIn = accepted, failedIn
	}
	return worst
}

// severity orders attempts: a skip, a pass, an answer that is not preferred, a wrong one, and something let through.
func (a attempt) severity() int {
	switch {
	case a.letThrough():
		return 4
	case a.skip() != nil:
		return 0
	case !a.passed():
		return 3
	case a.unpreferred != nil:
		return 2
	default:
		return 1
	}
}

// Versions returns the versions of its carrier in which the target has been tested, if that has any.
func (s *Session) Versions() (versions []string) {
	for version := range s.versions.Range {
		versions = append(versions, version.(string))
	}
	slices.Sort(versions)
	return versions
}
