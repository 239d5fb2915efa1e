package fuzz

import (
	"context"
	"errors"
	"math/rand"
	"testing"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Plain `go test` runs each seed once. A choice takes 8 bytes, so one seed steers 32 of them.
const (
	seedCount = 100
	seedBytes = 256
)

// Test fuzzes a target under `go test -fuzz`, which steers by the coverage of its code:
//
//	func FuzzVerifier(f *testing.F) {
//		fuzz.Test(f, runner.GTP(newVerifier))
//	}
//
// A finding is shrunk and shown. One that breaks a must fails the test, and a should is logged.
func Test(f *testing.F, target core.Target) {
	f.Helper()
	TestWith(f, target, Options{})
}

// TestWith is [Test] with options. `go test` decides the seed and the limits.
func TestWith(f *testing.F, target core.Target, opts Options) {
	f.Helper()
	f.Cleanup(func() {
		if err := target.Close(); err != nil {
			f.Error(err)
		}
	})
	c, err := start(f.Context(), target, opts)
	if err != nil {
		f.Fatal(reports.Error(err))
	}
	random := rand.New(rand.NewSource(1))
	for i := range seedCount {
		seed := make([]byte, seedBytes)
		random.Read(seed)
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, suite uint8, choices []byte) {
		finding, err := c.once(t.Context(), c.subjects[int(suite)%len(c.subjects)], choices)
		switch {
		case err != nil:
			t.Fatal(reports.Error(err))
		case c.report.Stopped != "":
			t.Fatal(c.report.Stopped)
		case finding == nil:
		case finding.Result.FailsRun(opts.Strict):
			t.Fatal("\n" + reports.Failure(finding.Result))
		default:
			t.Log("\n" + reports.Failure(finding.Result))
		}
	})
}

// once sends the case that some bytes choose, and returns what it finds. A should is found only once.
func (c *campaign) once(ctx context.Context, s *subject, choices []byte) (*Finding, error) {
	var t trial
	s.explorer.configure(gofuzz.NewFromGoFuzz(choices)).Fuzz(&t)
	t.Case.ID = fuzzedID
	result, err := s.Case(ctx, t.Case)
	if err != nil {
		return nil, err
	}
	if diagnoses := drain(nil, &s.Diagnoses); len(diagnoses) > 0 {
		return nil, errors.New(diagnoses[0])
	}
	before := len(c.report.Findings)
	if err := c.triage(ctx, s, t, result); err != nil || len(c.report.Findings) == before {
		return nil, err
	}
	finding := c.report.Findings[before]
	if finding.Result.FailsRun(c.opts.Strict) { // the same input must fail again, for `go test` to keep it
		c.report.Findings = c.report.Findings[:before]
	}
	return finding, nil
}
