package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/cli/publish"
)

// progress keeps one line of stderr up to date, on a terminal only.
type progress struct {
	mu    sync.Mutex
	on    bool
	shown time.Time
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

func (p *progress) clear() {
	if p.on {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
