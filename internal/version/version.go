// Package version says which build of gtp-conform this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// release is set by `make dist`.
var release string

// String returns the release, or else the version that Go recorded from the checkout.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	return cmp.Or(release, "(devel)")
}
