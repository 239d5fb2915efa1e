package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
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
		if a.gravity() > worst.gravity() {
			worst = a
		}
		worst.accepted, worst.failedIn = accepted, failedIn
	}
	return worst
}

// gravity orders attempts: a skip, a pass, an answer that is not preferred, a wrong one, and something let through.
func (a attempt) gravity() int {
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

// versionSet holds the versions of its carrier in which a target has answered.
type versionSet struct {
	mu   sync.Mutex
	seen map[string]bool
}

func (v *versionSet) add(version string) {
	if version == "" {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.seen == nil {
		v.seen = map[string]bool{}
	}
	v.seen[version] = true
}

// Versions returns the versions of its carrier in which the target has been tested, if that has any.
func (s *Session) Versions() []string {
	s.versions.mu.Lock()
	defer s.versions.mu.Unlock()
	return slices.Sorted(maps.Keys(s.versions.seen))
}
