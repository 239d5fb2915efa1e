// Package engine schedules, sends, matches and re-runs cases. Scenarios, vector
// files and the fuzzer only make cases; every one of them is run here.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/secret"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Session is a started target.
type Session struct {
	// Info says what the target is.
	Info core.Info
	// Progress, if set, is called after each case, from any goroutine.
	Progress func()

	target core.Target
	opts   core.Options
	// frozen is the time given to targets that take one. It is far enough from
	// the real time to tell the two apart, and ahead of it, so that a store that
	// prunes by the real clock forgets nothing.
	frozen time.Time
	// hangs counts the time-outs that were waited for one after another, the latest ending at lastHang.
	hangs    atomic.Int32
	lastHang atomic.Pointer[time.Time]

	waitUntil time.Time
	secrets   secret.Set
}

// Start starts a target. The caller closes the target when the session is done.
func Start(ctx context.Context, target core.Target, opts core.Options) (*Session, error) {
	if opts.Keys == nil {
		opts.Keys = core.FreshKeys()
	}
	opts.Timeout, opts.Linger = cmp.Or(opts.Timeout, core.DefaultTimeout), cmp.Or(opts.Linger, core.DefaultLinger)
	opts.Jobs = cmp.Or(opts.Jobs, 2*runtime.GOMAXPROCS(0))
	if opts.Timeout < 0 || opts.Jobs < 0 {
		return nil, errors.New("the time-out and the number of jobs cannot be negative")
	}
	if err := opts.Settings.GTP.Validate(); err != nil {
		return nil, err
	}
	s := &Session{
		target: target, opts: opts, frozen: time.Now().AddDate(0, 0, 30).Truncate(time.Second),
		waitUntil: time.Now().Add(opts.Wait), secrets: secret.HeaderValues(opts.Secrets...),
	}
	var err error
	if s.opts.Settings.Deployment, err = opts.Settings.Settled(); err != nil {
		return nil, err
	}
	if s.Info, err = target.Start(ctx); err != nil {
		return nil, err
	}
	s.Info.Deployment = s.opts.Settings.Deployment
	return s, s.Info.Deployment.Suits(s.Info.Carrier)
}

// instance is a set-up that has been opened, and what has been seen of it.
type instance struct {
	core.Instance
	witness witness
	// accepted counts what it let go ahead, and owed is the size that the witness has yet to reach for that, or 0.
	accepted atomic.Int64
	owed     int64
	// crashes counts those that newCrash has returned.
	crashes int
}

func (in *instance) mortal() bool {
	_, ok := in.Instance.(core.Mortal)
	return ok
}

// crashCount returns how often the instance's process has ended by itself, and the latest time.
func (in *instance) crashCount() (int, *core.Crash) {
	if mortal, ok := in.Instance.(core.Mortal); ok {
		return mortal.Crashes()
	}
	return 0, nil
}

func (in *instance) forgetCrashes() { in.crashes, _ = in.crashCount() }

// newCrash returns the latest crash, if there has been one since it was last asked.
func (in *instance) newCrash() *core.Crash {
	count, crash := in.crashCount()
	if count == in.crashes {
		return nil
	}
	in.crashes = count
	return crash
}

type setupKey struct {
	described, recorded string
	frozen              bool
}

// open returns the instance for a case's set-up, and opens it on first use.
func (r *Run) open(ctx context.Context, c *core.Context, recorded []byte) (*instance, error) {
	key := setupKey{string(c.Setup), string(recorded), c.Frozen}
	return r.instances.get(key, func() (*instance, error) {
		text := recorded
		if text == nil {
			var err error
			if text, err = r.suite.Render(c); err != nil {
				return nil, &caseError{fmt.Errorf("set-up: %w", err)}
			}
		}
		opened, err := r.target.Open(ctx, core.Setup{Suite: r.suite.Name, Text: text})
		if err != nil {
			return nil, err
		}
		in := &instance{Instance: opened, witness: witness{path: opened.Witness()}}
		in.balanced(0) // whatever has happened already is not ours
		in.forgetCrashes()
		return in, nil
	})
}

// memo computes each value once, however many ask for it at the same time.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	once, ok := m.values[key]
	if !ok {
		if m.values == nil {
			m.values = map[K]func() (V, error){}
		}
		once = sync.OnceValues(compute)
		m.values[key] = once
	}
	m.mu.Unlock()
	return once()
}

// each visits every value that was computed without error.
func (m *memo[K, V]) each(visit func(V)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, once := range m.values {
		if value, err := once(); err == nil {
			visit(value)
		}
	}
}

func (m *memo[K, V]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.values)
}
