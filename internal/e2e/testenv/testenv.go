// Package testenv finds what tests need from outside the Go toolchain.
package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// Corpus returns a path under the folder of outside test data that
// GTP_CONFORM_CORPORA names, and skips the test when that is unset.
func Corpus(t testing.TB, path ...string) string {
	t.Helper()
	root := os.Getenv("GTP_CONFORM_CORPORA")
	if root == "" {
		t.Skip("GTP_CONFORM_CORPORA does not name a folder of outside test data")
	}
	return filepath.Join(append([]string{root}, path...)...)
}

// Need returns the path of a program, or gives up as [Missing] does.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" is not installed")
	}
	return path
}

// NeedNPM returns the path of node, or gives up as [Missing] does unless a package is installed under interop.
func NeedNPM(t testing.TB, name string) string {
	t.Helper()
	if _, err := os.Stat(Path(t, "interop", "node_modules", name)); err != nil {
		Missing(t, name+" is not installed: run npm ci in interop")
	}
	return Need(t, "node")
}

// Missing skips the test with a reason, or fails it in CI, where nothing may be missing.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Programs builds gtp-conform and gtp-check as users do, and returns the folder that holds them.
func Programs(t testing.TB) string {
	t.Helper()
	dir := Path(t, "bin", "tested") // shared by all packages, as go build leaves alone a program that is current
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := errors.Join(os.MkdirAll(dir, 0o755), lock.Lock()); err != nil {
		t.Fatal(err)
	}
	defer lock.Close() //nolint:errcheck // the system frees it at the latest
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir+string(filepath.Separator), "./cmd/...")
	cmd.Dir = Path(t)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}

// Path returns the absolute path of a file in the module.
func Path(t testing.TB, path ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "gtp-conform")); err == nil {
			return filepath.Join(append([]string{dir}, path...)...)
		}
	}
	t.Fatal("the test does not run inside the module")
	return ""
}
