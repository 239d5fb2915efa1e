package webbotauth

import (
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// trapLife ends a trap whose case was built but never sent.
const trapLife = time.Minute

// trap is a loopback listener of our own. A case names it as an agent, to see
// whether a gate fetches from where it should not.
type trap struct {
	listener net.Listener
	sprung   atomic.Bool
}

// traps holds the trap of each running case, by its salt.
var traps sync.Map

// trapFor returns the port of a case's trap, which it sets on first use.
func trapFor(c *suite.Context) (string, error) {
	set, ok := traps.Load(c.Salt)
	if !ok {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		t := &trap{listener: listener}
		go t.watch()
		traps.Store(c.Salt, t)
		time.AfterFunc(trapLife, func() { traps.Delete(c.Salt); _ = listener.Close() })
		set = t
	}
	return strconv.Itoa(set.(*trap).listener.Addr().(*net.TCPAddr).Port), nil
}

// watch notes a visit before it hangs up, and so before the visitor can answer us.
func (t *trap) watch() {
	for {
		conn, err := t.listener.Accept()
		if err != nil {
			return
		}
		t.sprung.Store(true)
		_ = conn.Close()
	}
}

// sprung closes a case's trap, if it has one, and reports whether anything connected to it.
func sprung(c *suite.Context) (visited, set bool) {
	t, set := traps.Load(c.Salt)
	if !set {
		return false, false
	}
	_ = t.(*trap).listener.Close()
	return t.(*trap).sprung.Load(), true
}
