package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/cli/publish"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// progress keeps one line of stderr up to date, on a terminal only.
type progress struct {
	mu    sync.Mutex
	on    bool
	shown time.Time
	// failed is set once a failure has been shown.
	failed bool
}

func newProgress() *progress { return &progress{on: publish.IsTerminal(os.Stderr), shown: time.Now()} }

func (p *progress) show(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.on && time.Since(p.shown) > 100*time.Millisecond {
		p.shown = time.Now()
		fmt.Fprintf(os.Stderr, "\r\x1b[K"+format, args...)
	}
}

// firstFailure shows a failure while the run goes on, unless one has been shown.
func (p *progress) firstFailure(result core.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.on && !p.failed {
		p.failed = true
		p.clear()
		fmt.Fprintf(os.Stderr, "The first failure, while the rest run:\n\n%s\n", reports.Failure(result))
	}
}

func (p *progress) clear() {
	if p.on {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
