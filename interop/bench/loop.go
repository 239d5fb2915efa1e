//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// python is the system's, for which its packages of Flask and cryptography are installed.
const python = "/usr/bin/python3"

// slowly returns a command that starts as a Flask application does, and adds a line to a log each time.
func slowly(log string, command ...string) string {
	return shellquote.Join(append([]string{python, "slow.py", log}, command...)...)
}

// scratch returns the path of a file in a new folder, and the function that removes that.
func scratch() (path string, remove func()) {
	dir := must(os.MkdirTemp("", "bench-"))
	return filepath.Join(dir, "log"), func() { check(os.RemoveAll(dir)) }
}

// slowServer returns the group that times a full and a quick run on a Node example that starts slowly.
func slowServer(flag, name, script string) func() {
	return func() {
		log, remove := scratch()
		defer remove()
		var starts [2]int
		running := func(starts *int, args ...string) side {
			args = append([]string{"run", flag, slowly(log, "node", script)}, args...)
			return func() time.Duration {
				check(os.WriteFile(log, nil, 0o600))
				took := conforming(args...)()
				*starts = bytes.Count(must(os.ReadFile(log)), []byte("\n"))
				return took
			}
		}
		times := mediansOf(1, running(&starts[0]), running(&starts[1], "--quick"))
		row("A full run on a slow-starting "+name, brief(times[0]), "", "", "", "")
		row("Servers started for it", strconv.Itoa(starts[0]), "", "", "", verdict("≤ 8", starts[0] <= 8))
		costs("`--quick` on it, with "+count(starts[1], "server"), times[1], "the full run", times[0], 0)
	}
}

// forgetfulCommand is the argument with which this program is a gate that has one fault.
const forgetfulCommand = "forgetful-gate"

type forgetful struct{}

func (forgetful) Use(context.Context, string, time.Time, time.Time) (bool, error) { return true, nil }

// serveForgetful is a gate that remembers no nonce. It adds the time to a log once it listens.
func serveForgetful(log string) {
	verifier := gtp.Verifier{Substrate: must(gtp.LoadSubstrate(os.Getenv("GTP_SUBSTRATE"))), Nonces: forgetful{}}
	listener := must(net.Listen("tcp", "127.0.0.1:"+os.Getenv("PORT")))
	file := must(os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	must(fmt.Fprintln(file, time.Now().Format(time.RFC3339Nano)))
	check(http.Serve(listener, verifier.Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))))
}

func firstFailure() {
	took := mediansOf(fewRounds, func() time.Duration {
		log, remove := scratch()
		defer remove()
		target, options, err := runner.Spec{Gate: slowly(os.DevNull, must(os.Executable()), forgetfulCommand, log)}.Open()
		check(err)
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		failed := sync.OnceValue(time.Now)
		must(runner.Run(ctx, target, runner.Options{Options: options, OnFailure: func(core.Result) {
			failed()
			stop()
		}}))
		if ctx.Err() == nil {
			check(fmt.Errorf("no case of %s failed", forgetfulCommand))
		}
		ready, _, _ := strings.Cut(string(must(os.ReadFile(log))), "\n")
		return failed().Sub(must(time.Parse(time.RFC3339Nano, ready)))
	})[0]
	row("From a slow-starting gate being ready to its first failure, a replay", brief(took), "", "", "", verdict("< 1s", took < time.Second))
}

func routes() {
	listing := func(n int) time.Duration {
		args := []string{"run", "--gate", conform + " serve gate"}
		for i := range n {
			args = append(args, "--route", fmt.Sprintf("GET /items/%d", i))
		}
		return conforming(args...)()
	}
	few := listing(500)
	costs("A run on 2,000 routes of `serve gate`", listing(2000), "500 routes", few, 4)
}

// fuzzSeeds is how many inputs FuzzMiddleware adds to those of fuzz.Test.
const fuzzSeeds = 3000

func fuzzing() {
	binary, remove := scratch()
	defer remove()
	must(exec.Command("go", "test", "-c", "-o", binary, ".").Output())
	began := time.Now()
	must(exec.Command(binary, "-test.run", "FuzzMiddleware").Output())
	rate := fuzzSeeds / time.Since(began).Seconds()
	row("`fuzz.Test` on `runner.Middleware`", fmt.Sprintf("%.0f cases a second", rate), "", "", "", verdict("1,000", rate >= 1000))
}
