// Package runner checks an implementation against the conformance suites.
//
// From a Go test, [Test] runs every case as a subtest:
//
//	func TestConformance(t *testing.T) {
//		runner.Test(t, runner.Middleware(func(substrate []byte, app http.Handler) (http.Handler, error) {
//			return newGate(substrate, app)
//		}))
//	}
//
// A target is Go code or a program. [Middleware] and [Handler] wrap an HTTP
// gate, [GTP] a verifier, and [Library] the operations of any suite. A [Spec]
// describes a command or a URL, as the flags of gtp-conform do.
//
// [Run] checks a target and returns a report, which package reports renders.
// [RunMatrix] compares several. A [Filter] chooses among the cases of [Suites].
package runner
