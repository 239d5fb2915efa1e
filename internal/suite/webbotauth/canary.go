package webbotauth

import (
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// canaryLife ends a canary whose case was built but never sent.
const canaryLife = time.Minute

// canary is a loopback listener of our own. A case names it as an agent, to see
// whether a gate fetches from where it should not.
type canary struct {
	listener net.Listener
	visited  atomic.Bool
}

// canaries holds the canary of each running case, by its salt.
var canaries sync.Map

// canaryPort returns the port of a case's canary, which it starts on first use.
func canaryPort(c *suite.Context) (string, error) {
	set, ok := canaries.Load(c.Salt)
	if !ok {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		t := &canary{listener: listener}
		go t.watch()
		canaries.Store(c.Salt, t)
		time.AfterFunc(canaryLife, func() { canaries.Delete(c.Salt); _ = listener.Close() })
		set = t
	}
	return strconv.Itoa(set.(*canary).listener.Addr().(*net.TCPAddr).Port), nil
}

// watch notes a visit before it hangs up, and so before the visitor can answer us.
func (t *canary) watch() {
	for {
		conn, err := t.listener.Accept()
		if err != nil {
			return
		}
		t.visited.Store(true)
		_ = conn.Close()
	}
}

// closeCanary closes a case's canary, if it has one, and reports whether anything connected to it.
func closeCanary(c *suite.Context) (visited, set bool) {
	t, set := canaries.Load(c.Salt)
	if !set {
		return false, false
	}
	_ = t.(*canary).listener.Close()
	return t.(*canary).visited.Load(), true
}
