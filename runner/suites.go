package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/clients"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421"
	"github.com/gtp-conform/gtp-conform/internal/suite/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Suites returns every suite, in the order that they run. The first is meant wherever none is named.
func Suites() []*suite.Suite { return slices.Clone(suites()) }

var suites = sync.OnceValue(func() []*suite.Suite {
	return []*suite.Suite{
		clients.Add(gtp.Suite(), gtp.Clients()),
		clients.Add(gtp.CallsSuite(), gtp.CallClients()),
		clients.Add(rfc9421.Suite(), rfc9421.Clients()),
		clients.Add(webbotauth.Suite(), webbotauth.Clients()),
		receipt.Suite(),
	}
})

// GTP returns a target for a GTP verifier in Go. open makes a verifier that has
// seen no nonce, from the JSON of a substrate and the clock to judge by.
// Bodies and MCP calls are tested if C is a [gtp.BodyChecker] or a [gtp.CallChecker].
func GTP[C gtp.Checker](open func(substrate []byte, clock func() time.Time) (C, error)) core.Target {
	return Library("a Go verifier", gtp.Library(open))
}

// FindSuite returns the suite of that name, or an error that suggests near ones.
func FindSuite(name string) (*suite.Suite, error) {
	for _, s := range Suites() {
		if strings.EqualFold(s.Name, name) {
			return s, nil
		}
	}
	return nil, fmt.Errorf("there is no suite %q: choose from %s", name, strings.Join(suite.Names(Suites()), ", "))
}

// ChooseSuite returns the suite under a profile if there is one, or else the named suite, or else the first.
func ChooseSuite(name, profile string) (*suite.Suite, error) {
	if profile != "" {
		return Under(profile, strings.Fields(name)...)
	}
	return FindSuite(cmp.Or(name, Suites()[0].Name))
}
