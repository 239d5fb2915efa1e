package gtp_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

var errDown = errors.New("the store is down")

// failing is a nonce store and a session store that says yes, and fails.
type failing struct{}

func (failing) Use(context.Context, string, time.Time, time.Time) (bool, error) { return true, errDown }

func (failing) Session(context.Context, string) (gtp.Session, bool, error) {
	return gtp.Session{}, true, errDown
}

func stepOf(t *testing.T, v *gtp.Verifier, e gtp.Envelope) gtp.Step {
	t.Helper()
	result, err := v.Check(t.Context(), e)
	require.NoError(t, err)
	return result.Verdict.Step
}

func TestZeroConfigurationDetectsReplays(t *testing.T) {
	v, e := newVerifier(), signed(t, nil)
	assert.Equal(t, gtp.StepPassed, stepOf(t, v, e))
	assert.Equal(t, gtp.StepNonce, stepOf(t, v, e))
}

func TestZeroConfigurationOutlivesAReloadAndARestart(t *testing.T) {
	e := signed(t, nil)
	assert.Equal(t, gtp.StepPassed, stepOf(t, newVerifier(), e))
	assert.Equal(t, gtp.StepNonce, stepOf(t, newVerifier(), e), "a new verifier in the same process")

	earlier := signer
	earlier.Clock = func() time.Time { return time.Now().Add(-time.Hour) }
	e, err := earlier.Sign(gtp.Envelope{Method: "GET", Path: "/", Fields: fieldsWith(nil)})
	require.NoError(t, err)
	plain, withStore, withClock := newVerifier(), newVerifier(), newVerifier()
	withStore.Nonces, withClock.Clock = replay.NewMemory(0), earlier.Clock
	for v, want := range map[*gtp.Verifier]gtp.Step{plain: gtp.StepNonce, withStore: gtp.StepPassed, withClock: gtp.StepPassed} {
		v.Window = 2 * time.Hour
		assert.Equal(t, want, stepOf(t, v, e), "a turn that an earlier process may have accepted")
	}
}

func TestOneKeyCannotLockOutAnother(t *testing.T) {
	v := newVerifier()
	v.Nonces = replay.NewMemory(4)
	public, private, _ := ed25519.GenerateKey(nil)
	v.Keys["k2"] = gtp.Key{Public: public, DriverID: "idler", DriverType: "agent"}
	var err error
	for range 4 {
		e, _ := gtp.Signer{Key: private, KeyID: "k2"}.Sign(gtp.Envelope{Method: "GET", Path: "/", Fields: map[string]string{
			gtp.FieldDriver: `type=agent; id="idler"; keyid="k2"`,
		}})
		_, err = v.Check(t.Context(), e)
	}
	require.ErrorIs(t, err, replay.ErrQuota)
	assert.Equal(t, gtp.StepPassed, stepOf(t, v, signed(t, nil)))
}

func TestAKeyOfSmallOrderIdentifiesNobody(t *testing.T) {
	v, e := newVerifier(), signed(t, nil)
	identity := append([]byte{1}, make([]byte, 31)...) // with this R and an S of zero, it verifies for every message
	v.Keys["k1"] = gtp.Key{Public: identity, DriverID: "clerk", DriverType: "agent"}
	forged := append(slices.Clone(identity), make([]byte, 32)...)
	require.True(t, ed25519.Verify(identity, nil, forged))
	e.Fields[gtp.FieldSignature] = base64.StdEncoding.EncodeToString(forged)
	assert.Equal(t, gtp.StepSignature, stepOf(t, v, e))
}

func TestEmptySubstratePassesNothing(t *testing.T) {
	assert.Equal(t, gtp.StepSignature, stepOf(t, &gtp.Verifier{}, signed(t, nil)))
	v := newVerifier()
	v.Sessions = nil
	assert.Equal(t, gtp.StepSession, stepOf(t, v, signed(t, nil)))
	assert.False(t, gtp.Result{}.GoesAhead())
}

func TestFailedStoreIsNeverAPass(t *testing.T) {
	for name, spoil := range map[string]func(*gtp.Verifier){
		"nonces":   func(v *gtp.Verifier) { v.Nonces = failing{} },
		"sessions": func(v *gtp.Verifier) { v.Sessions = failing{} },
		"at L0":    func(v *gtp.Verifier) { v.Nonces, v.Level = failing{}, gtp.L0 },
	} {
		t.Run(name, func(t *testing.T) {
			v := newVerifier()
			spoil(v)
			result, err := v.Check(t.Context(), signed(t, nil))
			require.ErrorIs(t, err, errDown)
			assert.False(t, result.GoesAhead())
		})
	}
}

func TestFullStoreGivesNoVerdictAndForgetsNothing(t *testing.T) {
	v, first := newVerifier(), signed(t, nil)
	v.Nonces = replay.NewMemory(1)
	assert.Equal(t, gtp.StepPassed, stepOf(t, v, first))
	_, err := v.Check(t.Context(), signed(t, nil))
	require.ErrorIs(t, err, replay.ErrFull)
	assert.Equal(t, gtp.StepNonce, stepOf(t, v, first))
}

func TestClockIsReadOnce(t *testing.T) {
	v, readings := newVerifier(), 0
	v.Clock = func() time.Time { readings++; return time.Now() }
	assert.Equal(t, gtp.StepPassed, stepOf(t, v, signed(t, nil)))
	assert.Equal(t, 1, readings)
}

func TestKeyOfTheWrongLengthRefuses(t *testing.T) {
	v := newVerifier()
	v.Keys["k1"] = gtp.Key{Public: []byte("short"), DriverID: "clerk", DriverType: "agent"}
	assert.Equal(t, gtp.StepSignature, stepOf(t, v, signed(t, nil)))
}

func TestFieldSizeLimit(t *testing.T) {
	const limit = 64 << 10
	e := signed(t, map[string]string{gtp.FieldVersion: strings.Repeat("x", limit)})
	assert.Equal(t, gtp.StepPassed, stepOf(t, newVerifier(), e))
	e.Fields[gtp.FieldVersion] += "x"
	result, err := newVerifier().Check(t.Context(), e)
	require.NoError(t, err)
	assert.Equal(t, "gtp-version is longer than 65536 bytes", result.Verdict.Detail)
}

func TestDecideAlone(t *testing.T) {
	turn, err := gtp.ParseTurn(gtp.Envelope{Fields: fieldsWith(nil)})
	require.NoError(t, err)
	session := gtp.Session{Mask: gtp.MaskOf(1), Trust: map[string]gtp.Mask{"clerk": gtp.MaskOf(1)}}
	catalog := newVerifier().Catalog
	assert.Equal(t, gtp.Pass, gtp.Decide(turn, session, catalog, "").Status)

	session.Budget = new(math.NaN())
	assert.Equal(t, gtp.StepBudget, gtp.Decide(turn, session, catalog, "").Step)
	assert.Equal(t, gtp.StepCapability, gtp.Decide(gtp.Turn{}, session, catalog, "").Step)

	_, err = gtp.ParseTurn(gtp.Envelope{Fields: fieldsWith(map[string]string{gtp.FieldCommit: "mode=now"})})
	require.EqualError(t, err, `gtp-commit has the unknown mode "now"`)
}

func TestSignerRefusesWhatCouldBeMisread(t *testing.T) {
	for want, s := range map[string]gtp.Signer{
		"no Ed25519 private key": {KeyID: "k1"},
		"has no keyid":           {Key: clerk},
		"quote or a semicolon":   {Key: clerk, KeyID: `k1"; x="y`},
		"cannot follow":          {Key: clerk, KeyID: "k1", Dialect: gtp.Dialect{DigestAfter: "nowhere"}},
	} {
		_, err := s.Sign(gtp.Envelope{Method: "GET", Path: "/", Fields: fieldsWith(nil)})
		require.ErrorContains(t, err, want)
	}
}

func TestSignLeavesItsArgumentAlone(t *testing.T) {
	fields := map[string]string{"GTP-Session": `cred="open"`, "X-Other": "kept"}
	e, err := signer.Sign(gtp.Envelope{Method: "GET", Path: "/", Fields: fields})
	require.NoError(t, err)
	assert.Len(t, fields, 2)
	assert.Equal(t, `cred="open"`, e.Fields[gtp.FieldSession])
	assert.Equal(t, "kept", e.Fields["X-Other"])
}

func TestDialectsMustAgree(t *testing.T) {
	for _, dialect := range []gtp.Dialect{
		{DigestAfter: "@path"}, {CallMethod: "POST"}, {CallPath: "/mcp/{tool}"},
		{AbsentArguments: "null"}, {AbsentArguments: "empty"}, {AbsentArguments: "none"},
	} {
		s, alike := signer, newVerifier()
		s.Dialect, alike.Dialect = dialect, dialect
		call, err := s.SignCall(gtp.Call{Tool: "stock.read"}, fieldsWith(nil))
		require.NoError(t, err)
		for v, want := range map[*gtp.Verifier]bool{alike: true, newVerifier(): false} {
			result, _, err := v.CheckCall(t.Context(), call)
			require.NoError(t, err)
			assert.Equal(t, want, result.GoesAhead(), "%+v", dialect)
		}
	}
}

func TestParseJSONJoinsARepeatedField(t *testing.T) {
	e, err := gtp.ParseJSON([]byte(`{"method":"GET","path":"/","fields":{"gtp-commit":"mode=pause","gtp-commit":"mode=auto"}}`))
	require.NoError(t, err)
	assert.Equal(t, "mode=pause, mode=auto", e.Fields[gtp.FieldCommit])
}
