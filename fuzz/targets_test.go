package fuzz_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// This file makes the targets that the tests of the fuzzer are run on.

// buildCommands builds gtp-conform and gtp-check, and returns a function that gives a command line for either.
func buildCommands(t testing.TB) func(name string, args ...string) string {
	dir := testenv.Programs(t)
	return func(name string, args ...string) string {
		return shellquote.Join(append([]string{filepath.Join(dir, name)}, args...)...)
	}
}

// patch replaces one text in a copy of the Node verifier.
type patch struct{ old, with string }

// node returns a patched copy of the Node verifier, which shares no code with the reference.
func node(t testing.TB, carrier core.Carrier, patches ...patch) runner.Spec {
	program, dir := testenv.Need(t, "node"), t.TempDir()
	if carrier == core.MCP {
		if _, err := os.Stat(testenv.Path(t, "interop", "node_modules")); err != nil {
			testenv.Missing(t, "the MCP SDK is not installed: run npm ci in interop")
		}
		return runner.Spec{MCP: shellquote.Join(program, testenv.Path(t, "interop", "gtp-node", "mcp-server.mjs"))}
	}
	paths, err := filepath.Glob(testenv.Path(t, "interop", "gtp-node", "*.mjs"))
	require.NoError(t, err)
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		files[filepath.Base(path)] = string(text)
	}
	for _, p := range patches {
		found := 0
		for name, text := range files {
			found, files[name] = found+strings.Count(text, p.old), strings.Replace(text, p.old, p.with, 1)
		}
		require.Equal(t, 1, found, "places in the Node verifier that say %s", p.old)
	}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	switch carrier {
	case core.Hook:
		return runner.Spec{Hook: shellquote.Join(program, filepath.Join(dir, "hook.mjs"))}
	case core.Gate:
		return runner.Spec{Gate: shellquote.Join(program, filepath.Join(dir, "gate.mjs"))}
	}
	return runner.Spec{Adapter: shellquote.Join(program, testenv.Path(t, "interop", "gtp-node", "adapter.mjs"), filepath.Join(dir, "verifier.mjs"))}
}

// bent is the reference with its result changed.
type bent struct {
	verifier *gtp.Verifier
	bend     func(gtp.Envelope, *gtp.Result)
}

func (b bent) Check(ctx context.Context, e gtp.Envelope) (gtp.Result, error) {
	result, err := b.verifier.Check(ctx, e)
	b.bend(e, &result)
	return result, err
}

func bending(bend func(gtp.Envelope, *gtp.Result)) core.Target {
	var substrate *gtp.Substrate // a session opens its one set-up before any case
	return runner.GTP(func(text []byte, clock func() time.Time) (bent, error) {
		if substrate == nil {
			read, err := gtp.ParseSubstrate(text)
			substrate = &read
			if err != nil {
				return bent{}, err
			}
		}
		verifier := &gtp.Verifier{Substrate: *substrate}
		verifier.Clock = clock
		return bent{verifier, bend}, nil
	})
}

// passing returns a verifier that passes every turn which stops at a step.
func passing(step gtp.Step) core.Target {
	return bending(func(_ gtp.Envelope, r *gtp.Result) {
		if r.Verdict.Step == step {
			r.Verdict = gtp.Verdict{OK: true, Status: gtp.Pass, HTTPCode: http.StatusOK}
		}
	})
}

// rewriting returns the reference of one suite, with only some capabilities and with the text of each output changed.
func rewriting(suite string, capabilities []string, rewrite func(output string) string) core.Target {
	open := func(setup json.RawMessage) (func() core.Handler, error) {
		fresh, err := runner.ReferenceLibrary()[suite].Open(setup)
		return func() core.Handler {
			handle := fresh()
			return func(ctx context.Context, op core.Operation) (any, error) {
				output, err := handle(ctx, op)
				text, problem := plainjson.Marshal(output)
				return json.RawMessage(rewrite(string(text))), errors.Join(err, problem)
			}
		}, err
	}
	return runner.Library("rewritten", core.Library{suite: {Capabilities: capabilities, Open: open}})
}

// altering returns a library with one operation, in whose output a text is replaced.
func altering(suite, op, old, with string) core.Target {
	return rewriting(suite, []string{op}, func(output string) string { return strings.ReplaceAll(output, old, with) })
}

// fuzzSpec fuzzes a target that flags could name.
func fuzzSpec(ctx context.Context, t testing.TB, spec runner.Spec, opts fuzz.Options) *fuzz.Report {
	target, options, err := spec.Open()
	require.NoError(t, err)
	opts.Options = options
	report, err := fuzz.Run(ctx, target, opts)
	require.NoError(t, err)
	return report
}

// shown renders a report's findings, for the message of a failed test.
func shown(r *fuzz.Report) (text string) {
	for _, f := range r.Findings {
		text += reports.Failure(f.Result)
	}
	return text + strings.Join(r.Diagnoses, "\n") + r.Stopped
}
