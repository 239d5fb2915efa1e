package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/secret"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Session is a started target.
type Session struct {
	// Info says what the target is.
	Info carrier.Info
	// Progress, if set, is called after each case, from any goroutine. A case that will be run again has no outcome yet.
	Progress func(core.Result)

	target  carrier.Target
	opts    core.Options
	secrets secret.Set
	// frozen is the time given to targets that take one. It is far enough from
	// the real time to tell the two apart, and ahead of it, so that a store that
	// prunes by the real clock forgets nothing.
	frozen time.Time
	// readyBy is when the target must have given its first verdict.
	readyBy time.Time
	hangs   hangCount
	// versions has as its keys the versions of its carrier in which the target has answered.
	versions sync.Map
	// stuckFor holds each diagnosis of a plainest exchange, so that one cause is told once for all suites.
	stuckFor map[string]bool
	// answered is set once the target has accepted a plainest exchange, and gone once it has then stopped answering for good.
	answered, gone bool
	// servers holds the instances of a server by their set-up, which all suites share.
	servers memo[string, *instance]
	// failed holds the cases that await [Run.Review], and symptoms what that has found, by id.
	failed   map[string]*record
	symptoms map[string]*symptom
	// apart is true while cases go to a second server of their set-up.
	apart    bool
	troubled atomic.Pointer[error]
	// wentAhead is the first skip that left a wrong acceptance for other cases to report.
	wentAhead atomic.Pointer[carrier.Skip]
}

// Unreported returns a diagnosis if something went ahead that should not have, and none of a run's results says so.
func (s *Session) Unreported(results []core.Result) []string {
	skip := s.wentAhead.Load()
	if skip == nil || slices.ContainsFunc(results, func(r core.Result) bool { return r.LetThrough }) {
		return nil
	}
	return []string{"A message that must be stopped went ahead: " + skip.Reason + ". Run all the cases to see which rule is broken."}
}

// Start starts a target. The caller closes the target when the session is done.
func Start(ctx context.Context, given core.Target, opts core.Options) (*Session, error) {
	target, ok := given.(carrier.Target)
	if !ok {
		return nil, fmt.Errorf("a %T is not a target that package runner made", given)
	}
	opts, err := settle(opts)
	if err != nil {
		return nil, err
	}
	s := &Session{
		target: target, opts: opts, secrets: secret.HeaderValues(opts.Secrets...), stuckFor: map[string]bool{},
		failed: map[string]*record{}, symptoms: map[string]*symptom{},
		frozen: time.Now().AddDate(0, 0, 30).Truncate(time.Second), readyBy: time.Now().Add(opts.Wait),
	}
	if s.Info, err = target.Start(ctx); err != nil {
		return nil, err
	}
	s.Info.Deployment = opts.Settings.Deployment
	return s, carrier.Suits(s.Info.Deployment, s.Info.Carrier)
}

// settle returns the options with their defaults filled in, or says what is wrong with them.
func settle(opts core.Options) (_ core.Options, err error) {
	if opts.Timeout < 0 || opts.Jobs < 0 {
		return opts, errors.New("the time-out and the number of jobs cannot be negative")
	}
	if err := opts.Settings.Validate(); err != nil {
		return opts, err
	}
	if opts.Keys == nil {
		opts.Keys = core.FreshKeys()
	}
	opts.Timeout = cmp.Or(opts.Timeout, core.DefaultTimeout)
	opts.Linger = cmp.Or(opts.Linger, core.DefaultLinger)
	opts.Jobs = cmp.Or(opts.Jobs, 2*runtime.GOMAXPROCS(0))
	opts.Settings.Deployment, err = carrier.Settle(opts.Settings.Deployment)
	return opts, err
}
