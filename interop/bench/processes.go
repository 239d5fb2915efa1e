//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	conform  = "../../bin/gtp-conform"
	goHook   = "../../bin/gtp-check"
	nodeHook = "../gtp-node/hook.mjs"
)

func hooks() {
	dir := must(os.MkdirTemp("", "bench-"))
	defer func() { check(os.RemoveAll(dir)) }()
	must(exec.Command(conform, "fixtures", dir).Output())
	for _, live := range []int{0, 100_000} {
		seen := map[string]int64{}
		for i := range live {
			seen["nonce-"+strconv.Itoa(i)] = time.Now().Add(time.Hour).UnixMilli()
		}
		hook := func(n int, command ...string) side {
			nonces := filepath.Join(dir, filepath.Base(command[0])+".json")
			check(os.WriteFile(nonces, must(json.Marshal(seen)), 0o600))
			return checking(n, func(int) *exec.Cmd {
				cmd := exec.Command(command[0], command[1:]...)
				cmd.Stdin = bytes.NewReader(must(exec.Command(conform, "sign", "--fixtures", dir, "clerk", "cart.add").Output()))
				cmd.Env = append(os.Environ(), "GTP_SUBSTRATE="+filepath.Join(dir, "substrate.json"), "GTP_NONCES="+nonces)
				return cmd
			}, (*exec.Cmd).Run)
		}
		times := medians(hook(20, goHook), hook(5, "node", nodeHook))
		faster("gtp-check, whole process, "+count(live, "live nonce"), times[0], "the Node example hook", times[1], 8)
	}
}

// overhead compares the runner's CPU time with that of the hook that it starts.
func overhead() {
	for _, h := range []struct{ name, command string }{{"gtp-check", goHook}, {"the Node example hook", "node " + nodeHook}} {
		target, options, err := runner.Spec{Hook: h.command}.Open()
		check(err)
		own, theirs := cpu(syscall.RUSAGE_SELF), cpu(syscall.RUSAGE_CHILDREN)
		report := must(runner.Run(context.Background(), target, runner.Options{Options: options}))
		own, theirs = cpu(syscall.RUSAGE_SELF)-own, cpu(syscall.RUSAGE_CHILDREN)-theirs
		if report.Conclusion() != core.Conforms {
			check(errors.New(h.name + " does not conform"))
		}
		busy := (own + theirs).Seconds() / report.Seconds / float64(runtime.NumCPU())
		costs(fmt.Sprintf("The runner's own CPU time in a run of %.1f s, cores %.0f%% busy", report.Seconds, 100*busy), own, h.name, theirs, 0.1)
	}
}

func cpu(who int) time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(who, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// conforming times one command of gtp-conform, which must succeed.
func conforming(args ...string) side {
	return func() time.Duration {
		began := time.Now()
		if output, err := exec.Command(conform, args...).CombinedOutput(); err != nil {
			check(fmt.Errorf("%w\n%s", err, output))
		}
		return time.Since(began)
	}
}

func suites() {
	for _, c := range []struct {
		what string
		goal time.Duration
		args []string
	}{
		{"Every suite, in process", time.Second, nil},
		{"The suite gtp, in process", time.Second / 2, []string{"--suite", "gtp"}},
		{"The suite gtp, against `serve gate`", 2 * time.Second, []string{"--gate", conform + " serve gate"}},
		{"The suite gtp, against the Node example gate", 2 * time.Second, []string{"--gate", "node ../gtp-node/gate.mjs"}},
	} {
		took := mediansOf(fewRounds, conforming(append([]string{"run"}, c.args...)...))[0]
		row(c.what, brief(took), "", "", "", verdict("< "+c.goal.String(), took < c.goal))
	}
}

// memory runs first, because a child's peak counts that of the process that started it.
func memory() {
	cmd := exec.Command(conform, "run")
	check(cmd.Run())
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // which alone counts bytes
		peak *= 1024
	}
	row("Every suite, in process: peak memory", fmt.Sprintf("%d MB", peak/1e6), "", "", "", verdict("< 100 MB", peak < 100e6))
}
