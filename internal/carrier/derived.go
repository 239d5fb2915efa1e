package carrier

import (
	"sync/atomic"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Derived keeps something that was worked out from the routes and tools of a deployment, which no
// longer change once it is settled. Each route has cases, so to go through all routes for each would take quadratic time.
type Derived[T any] struct{ latest atomic.Pointer[derived[T]] }

type derived[T any] struct {
	from  core.Deployment
	value T
}

// Of returns what derive gives for a deployment. It is called again only if another deployment has been asked about since.
func (c *Derived[T]) Of(d core.Deployment, derive func() T) T {
	latest := c.latest.Load()
	if latest == nil || !sameSlice(latest.from.Routes, d.Routes) || !sameSlice(latest.from.Tools, d.Tools) || latest.from.BasePath != d.BasePath {
		latest = &derived[T]{d, derive()}
		c.latest.Store(latest)
	}
	return latest.value
}

func sameSlice[E any](a, b []E) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
