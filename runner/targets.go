package runner

import (
	"net/http"

	"github.com/gtp-conform/gtp-conform/internal/target/gate"
	"github.com/gtp-conform/gtp-conform/internal/target/inprocess"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// ReferenceName is what reports call the built-in implementation.
const ReferenceName = "the built-in reference"

// ReferenceLibrary returns the built-in implementation of every suite.
func ReferenceLibrary() core.Library {
	library := core.Library{}
	for _, suite := range Suites() {
		library[suite.Name] = suite.Reference
	}
	return library
}

// Reference returns the built-in implementation as a target.
func Reference() core.Target { return Library(ReferenceName, ReferenceLibrary()) }

// Library returns a target for Go code that answers an adapter's operations, in any suite.
func Library(name string, library core.Library) core.Target {
	return inprocess.Library(name, library)
}

// Middleware returns a target for HTTP middleware in Go. guard makes a gate from
// the JSON of a substrate, in front of app. The runner sees whenever app runs,
// so a gate that refuses a request and then lets it through anyway is caught.
func Middleware(guard func(substrate []byte, app http.Handler) (http.Handler, error)) core.Target {
	return gate.Middleware(guard)
}

// Handler is [Middleware] for a gate that brings its own application, which must
// answer any request with 2xx. The runner then sees only the responses.
func Handler(open func(substrate []byte) (http.Handler, error)) core.Target {
	return Middleware(func(substrate []byte, _ http.Handler) (http.Handler, error) { return open(substrate) })
}
