package rfc9421_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func run(t *testing.T, target core.Target, opts runner.Options) (*core.Report, map[string]core.Result) {
	t.Helper()
	opts.Suites = []string{rfc9421.Name}
	report, err := runner.Run(t.Context(), target, opts)
	require.NoError(t, err)
	results := map[string]core.Result{}
	for _, result := range report.Cases {
		results[strings.TrimPrefix(result.ID, rfc9421.Name+"/")] = result
	}
	return report, results
}

func only(ids ...string) (opts runner.Options) {
	for _, id := range ids {
		opts.IDs = append(opts.IDs, rfc9421.Name+"/"+id)
	}
	return opts
}

// altered is the reference with one operation, and a change to what it is given and what it answers.
func altered(t *testing.T, operation string, before func(*rfc9421.Input), after func(*rfc9421.Output)) core.Target {
	fresh, err := rfc9421.Suite().Reference.Open(nil)
	require.NoError(t, err)
	handle := func(ctx context.Context, op core.Operation) (any, error) {
		input, err := plainjson.Decode[rfc9421.Input](op.Input)
		if err != nil {
			return nil, err
		}
		if before != nil {
			before(&input)
		}
		op.Input, _ = plainjson.Marshal(input)
		answer, err := fresh()(ctx, op)
		output := answer.(rfc9421.Output)
		if after != nil {
			after(&output)
		}
		return output, err
	}
	return runner.Library("altered", core.Library{rfc9421.Name: {
		Capabilities: []string{operation, suite.Clock},
		Open:         func(json.RawMessage) (func() core.Handler, error) { return func() core.Handler { return handle }, nil },
	}})
}

func TestALibraryWithOneOperationIsTestedOnThatAlone(t *testing.T) {
	for operation, want := range map[string][3]core.Outcome{
		rfc9421.OpVerify: {core.Pass, core.Pass, core.Skipped},
		rfc9421.OpBase:   {core.Pass, core.Skipped, core.Skipped},
		rfc9421.OpSign:   {core.Skipped, core.Skipped, core.Pass},
	} {
		report, results := run(t, altered(t, operation, nil, nil), only("base/*", "*/p384"))
		assert.Equal(t, core.Partial, report.Conclusion(), operation)
		assert.Equal(t, want, [3]core.Outcome{
			results["base/field-twice"].Outcome, results["algorithms/p384"].Outcome, results["signing/p384"].Outcome,
		}, operation)
	}
}

func TestAFailureShowsWhereTheBaseDiffers(t *testing.T) {
	uppercase := func(input *rfc9421.Input) { input.Message.Method = strings.ToUpper(input.Message.Method) }
	for _, operation := range []string{rfc9421.OpVerify, rfc9421.OpBase} {
		_, results := run(t, altered(t, operation, uppercase, nil), only("derived/method-case"))
		result := results["derived/method-case"]
		require.Equal(t, core.Fail, result.Outcome, operation)
		assert.Equal(t, &core.Diff{Line: 1, Byte: 13, Want: `"@method": Purge`, Got: `"@method": PURGE`}, result.Failure.Diff)
	}
}

func TestRefusingEverythingUnderAKeyShowsNothing(t *testing.T) {
	noP384 := func(input *rfc9421.Input) {
		if input.Keys[0].Alg == "ecdsa-p384-sha384" {
			input.Keys = nil
		}
	}
	_, results := run(t, altered(t, rfc9421.OpVerify, noP384, nil), only("algorithms/p384*"))
	assert.Equal(t, core.Fail, results["algorithms/p384"].Outcome)
	assert.Equal(t, core.Blocked, results["algorithms/p384-der"].Outcome)
}

func TestSigners(t *testing.T) {
	for name, c := range map[string]struct {
		id     string
		before func(*rfc9421.Input)
		after  func(*rfc9421.Output)
		want   core.Outcome
		got    string
	}{
		"adds a parameter": {before: func(in *rfc9421.Input) { in.Params.Tag = "own" }, want: core.Pass},
		"omits created":    {before: func(in *rfc9421.Input) { in.Params.Created = 0 }, want: core.Warn, got: "created=absent"},
		"uses milliseconds": {
			before: func(in *rfc9421.Input) { in.Params.Created *= 1000 }, want: core.Fail, got: "another time for created",
		},
		"drops a component": {
			before: func(in *rfc9421.Input) { in.Components = in.Components[1:] }, want: core.Fail, got: `without "@scheme"`,
		},
		"picks its own label": {before: func(in *rfc9421.Input) { in.Label = "own" }, want: core.Pass},
		"ignores the label given": {
			id: "label", before: func(in *rfc9421.Input) { in.Label = "own" }, want: core.Warn, got: "label=its own",
		},
		"reads the real clock": {
			id: "parameters",
			before: func(in *rfc9421.Input) {
				in.Params.Created = time.Now().Unix()
				in.Params.Expires = in.Params.Created + 601
			},
			want: core.Pass,
		},
		"omits expires":     {id: "parameters", before: func(in *rfc9421.Input) { in.Params.Expires = 0 }, want: core.Fail, got: "without the expires"},
		"changes the nonce": {id: "parameters", before: func(in *rfc9421.Input) { in.Params.Nonce = "own" }, want: core.Fail, got: "without the nonce"},
		"sends loose text": {
			after: func(out *rfc9421.Output) { out.SignatureInput = strings.Replace(out.SignatureInput, "(", "( ", 1) },
			want:  core.Fail, got: "malformed-signature",
		},
	} {
		t.Run(name, func(t *testing.T) {
			id := "signing/" + cmp.Or(c.id, "order")
			_, results := run(t, altered(t, rfc9421.OpSign, c.before, c.after), only(id))
			result := results[id]
			require.Equal(t, c.want, result.Outcome)
			if c.want != core.Pass {
				assert.Contains(t, result.Failure.Got, c.got)
			}
		})
	}
}

func TestAnAnswerWithoutOKIsNoRefusal(t *testing.T) {
	silent := func(output *rfc9421.Output) {
		if !*output.OK {
			output.OK = nil
		}
	}
	_, results := run(t, altered(t, rfc9421.OpVerify, nil, silent), only("fields/changed"))
	assert.Equal(t, core.Error, results["fields/changed"].Outcome)
}

// The reference judges a target's signatures, so the lines in the signing scenarios would otherwise go unchecked.
func TestSigningScenariosGiveTheRightLines(t *testing.T) {
	cases, err := casefile.BuiltIn(rfc9421.Suite(), casefile.Every)
	require.NoError(t, err)
	c := &suite.Context{Env: &suite.Env{Carrier: core.Adapter, Keys: suite.GoldenKeys}, Now: suite.GoldenTime}
	checked := 0
	for _, signing := range cases {
		recipe := signing.Exchanges[0].Recipe.(rfc9421.Recipe)
		if recipe.Operation != rfc9421.OpSign || suite.Allows(signing.Exchanges[0].Want, suite.Refused) {
			continue
		}
		written, err := recipe.Build(c)
		require.NoError(t, err)
		recipe.Operation = rfc9421.OpVerify
		right, err := recipe.Build(c)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(right.Base, written.Base), "%s:\n%s", signing.ID, right.Base)
		checked++
	}
	assert.Positive(t, checked)
}
