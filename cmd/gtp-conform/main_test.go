package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/lastrun"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
)

// TestScripts runs testdata/*.txtar, one topic each, on the built programs. In a script, $REPO is the root of the repository, and beside the
// commands of testscript there are:
//
//	exits N PROGRAM ARG...  run a program and check its exact exit code
//	need PROGRAM...         skip the script if a program is missing, or fail it under CI
//	example DIR [NPM...]    copy the Node example to a folder, and need the npm packages that are named
//	patch FILE OLD NEW      replace text that must be there
//	freeport NAME           set a variable to a free loopback port
//	waitport PORT           wait until a loopback port is open
func TestScripts(t *testing.T) {
	repo, programs := testenv.Path(t), testenv.Programs(t)
	scripts, err := filepath.Glob(filepath.Join("testdata", "*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, scripts)

	testscript.Run(t, testscript.Params{
		Files:               scripts,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, ".state"))
			env.Setenv(lastrun.FolderVariable, filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("PATH", programs+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Values[testingKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    command("exits N PROGRAM ARG...", 2, exits),
			"need":     command("need PROGRAM...", 1, need),
			"example":  command("example DIR [NPM...]", 1, example),
			"patch":    command("patch FILE OLD NEW", 3, patch),
			"freeport": command("freeport NAME", 1, freeport),
			"waitport": command("waitport PORT", 1, waitport),
		},
	})
}

type testingKey struct{}

// command makes a script command that cannot be negated and takes at least some arguments.
func command(usage string, least int, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("usage: %s", usage)
		}
		do(ts, args)
	}
}

func exits(ts *testscript.TestScript, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit %d, wanted %s", got, args[0])
	}
}

func need(ts *testscript.TestScript, programs []string) {
	for _, program := range programs {
		testenv.Need(ts.Value(testingKey{}).(testing.TB), program)
	}
}

func example(ts *testscript.TestScript, args []string) {
	need(ts, []string{"node"})
	interop := filepath.Join(ts.Getenv("REPO"), "interop")
	ts.Check(os.CopyFS(ts.MkAbs(args[0]), os.DirFS(filepath.Join(interop, "gtp-node"))))
	for _, name := range args[1:] {
		testenv.NeedNPM(ts.Value(testingKey{}).(testing.TB), name)
	}
	if len(args) > 1 {
		ts.Check(os.Symlink(filepath.Join(interop, "node_modules"), filepath.Join(ts.MkAbs(args[0]), "node_modules")))
	}
}

func patch(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o600))
}

func freeport(ts *testscript.TestScript, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Setenv(args[0], strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	ts.Check(listener.Close())
}

func waitport(ts *testscript.TestScript, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", args[0])); err == nil {
			ts.Check(conn.Close())
			return
		}
	}
	ts.Fatalf("nothing listens on port %s", args[0])
}
