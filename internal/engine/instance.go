package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// instance is a set-up that has been opened, and what has been seen of it.
type instance struct {
	carrier.Instance
	witness witness
	// knownCrashes counts those that newCrash has accounted for.
	knownCrashes int
	// used is set once a case has begun on it. Until then it may still be starting.
	used atomic.Bool
}

type setupKey struct {
	described, recorded string
	frozen, apart       bool
}

// open returns the instance for a case's set-up, and opens it on first use. The set-up is rendered unless it is recorded.
func (r *Run) open(ctx context.Context, c *suite.Context, recorded []byte) (*instance, error) {
	key := setupKey{string(c.Setup), string(recorded), c.Frozen, r.apart}
	return r.instances.get(key, func() (_ *instance, err error) {
		text := recorded
		if text == nil {
			if text, err = r.suite.Render(c); err != nil {
				return nil, &caseError{fmt.Errorf("set-up: %w", err)}
			}
		}
		setup := carrier.Setup{Suite: r.suite.Name, Text: text}
		if !r.Info.Carrier.IsServer() {
			return r.newInstance(ctx, setup)
		}
		if r.Info.UserStarted {
			text = nil // whatever the suite, it is the same server with the same witness
		}
		return r.servers.get(fmt.Sprint(r.apart, string(text)), func() (*instance, error) { return r.newInstance(ctx, setup) })
	})
}

func (s *Session) newInstance(ctx context.Context, setup carrier.Setup) (_ *instance, err error) {
	in := &instance{}
	if in.Instance, err = s.target.Open(ctx, setup); err != nil {
		return nil, err
	}
	if witnessed, ok := in.Instance.(carrier.Witnessed); ok {
		in.witness.path = witnessed.Witness()
	}
	// Whatever has happened already is no case's doing.
	in.witness.reset()
	in.knownCrashes, _ = in.crashes()
	return in, nil
}

func (in *instance) isProcess() bool {
	_, ok := in.Instance.(carrier.Process)
	return ok
}

// crashes is [carrier.Process.Crashes] for any instance.
func (in *instance) crashes() (count int, latest *carrier.Crash) {
	if process, ok := in.Instance.(carrier.Process); ok {
		return process.Crashes()
	}
	return 0, nil
}

func (in *instance) forgetCrashes() {
	if in.used.Load() {
		in.knownCrashes, _ = in.crashes()
	}
}

// takeLog is [carrier.Logged.TakeLog] for any instance.
func (in *instance) takeLog() (log string, logged bool) {
	if source, ok := in.Instance.(carrier.Logged); ok {
		return source.TakeLog(), true
	}
	return "", false
}

// awaitCrash returns a new crash of one of some instances, if there is one within the limit.
func awaitCrash(limit time.Duration, instances ...*instance) (crash *carrier.Crash) {
	within(limit, func() bool {
		for _, in := range instances {
			crash = cmp.Or(in.newCrash(), crash)
		}
		return crash != nil
	})
	return crash
}

// newCrash returns the latest crash, if there has been one since it was last asked.
func (in *instance) newCrash() *carrier.Crash {
	count, crash := in.crashes()
	if count == in.knownCrashes {
		return nil
	}
	in.knownCrashes = count
	return crash
}
