package webbotauth_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reference/replay/redisstore"
	wba "github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

func TestOneChangeUnderEachPolicy(t *testing.T) {
	const (
		ok     = wba.NonceConsumed
		member = `sig1="https://agent.example"`
		times  = "created=1800000000;expires=1800000060"
		keyed  = `"signature-agent";key="sig1"`
	)
	window := func(created, expires int64) []string {
		return []string{times, fmt.Sprintf("created=%d;expires=%d", epoch.Unix()+created, epoch.Unix()+expires)}
	}
	legacy := []string{"sig1=", "", `;key="sig1"`, ""}
	for name, c := range map[string]struct {
		edits           []string
		draft, agentsig wba.Reason
	}{
		"valid":                 {nil, ok, ok},
		"legacy":                {legacy, ok, ok},
		"legacy twice":          {append(legacy, `example"`, `example", "https://agent.example"`), wba.MalformedAgent, wba.MalformedAgent},
		"legacy then a member":  {append(legacy, `example"`, `example", b=1`), wba.MalformedAgent, wba.MalformedAgent},
		"legacy query-param":    {append(legacy, `("`, `("@query-param";name="sku" "`), ok, wba.UnsupportedProfile},
		"another tag":           {[]string{"web-bot-auth", "other"}, wba.NoCandidate, wba.NoCandidate},
		"token tag":             {[]string{`"web-bot-auth"`, "web-bot-auth"}, wba.MalformedSignature, wba.MalformedSignature},
		"repeated parameter":    {[]string{`;nonce="n"`, `;nonce="m";nonce="n"`}, wba.MalformedSignature, wba.MalformedSignature},
		"repeated component":    {[]string{`"@method"`, `"@method" "@method"`}, wba.MalformedSignature, wba.MalformedSignature},
		"unknown component":     {[]string{`"@method"`, `"@method" "@other"`}, wba.UnsupportedProfile, wba.UnsupportedProfile},
		"trailer":               {[]string{`"@method"`, `"@method" "accept";tr`}, wba.InsufficientCoverage, wba.UnsupportedProfile},
		"absent field":          {[]string{`"@method"`, `"@method" "accept"`}, wba.InsufficientCoverage, wba.InsufficientCoverage},
		"no agent":              {[]string{member, ""}, wba.MalformedAgent, wba.MalformedAgent},
		"repeated member":       {[]string{member, member + ", " + member}, wba.MalformedAgent, wba.MalformedAgent},
		"token member":          {[]string{`"https://agent.example"`, "https://agent.example"}, wba.MalformedAgent, wba.MalformedAgent},
		"http agent":            {[]string{"https:", "http:"}, wba.MalformedAgent, wba.MalformedAgent},
		"agent with a path":     {[]string{".example", ".example/keys"}, wba.AgentBindingMismatch, wba.MalformedAgent},
		"directory's URL":       {[]string{".example", ".example" + wba.DirectoryPath}, ok, wba.MalformedAgent},
		"home page":             {[]string{".example", ".example/?user=mallory"}, wba.AgentBindingMismatch, wba.MalformedAgent},
		"path and parameter":    {[]string{`.example"`, `.example/keys";x=1`}, wba.MalformedAgent, wba.MalformedAgent},
		"agent respelled":       {[]string{"https://agent.example", "HTTPS://Agent.Example:443/"}, ok, ok},
		"agent on port 80":      {[]string{".example", ".example:80"}, wba.AgentBindingMismatch, wba.MalformedAgent},
		"long agent":            {[]string{".example", ".example/" + strings.Repeat("a", 2048)}, wba.ResourceLimit, wba.ResourceLimit},
		"another agent":         {[]string{"agent.example", "other.example"}, wba.AgentBindingMismatch, wba.AgentBindingMismatch},
		"member parameter":      {[]string{member, member + ";type=directory;x=1"}, ok, ok},
		"string type":           {[]string{member, member + `;type="directory"`}, wba.MalformedAgent, wba.MalformedAgent},
		"cimd":                  {[]string{member, member + ";type=cimd"}, wba.UnsupportedDiscoveryType, wba.UnsupportedDiscoveryType},
		"jwks_uri":              {[]string{member, member + ";type=jwks_uri"}, wba.AgentBindingMismatch, wba.UnsupportedDiscoveryType},
		"relabelled":            {[]string{"sig1", "a"}, ok, wba.AgentLabelMismatch},
		"covers nothing":        {[]string{`"@method" "@target-uri" ` + keyed, ""}, wba.InsufficientCoverage, wba.InsufficientCoverage},
		"authority alone":       {[]string{`"@method" "@target-uri"`, `"@authority"`}, ok, wba.InsufficientCoverage},
		"path alone":            {[]string{"@target-uri", "@path"}, wba.InsufficientCoverage, wba.InsufficientCoverage},
		"agent uncovered":       {[]string{" " + keyed, ""}, wba.InsufficientCoverage, wba.InsufficientCoverage},
		"whole dictionary":      {[]string{`;key="sig1"`, ""}, wba.InsufficientCoverage, wba.InsufficientCoverage},
		"member with sf":        {[]string{keyed, keyed + ";sf"}, ok, ok},
		"no created":            {[]string{";created=1800000000", ""}, wba.MissingParameter, wba.MissingParameter},
		"no expires":            {[]string{";expires=1800000060", ""}, wba.MissingParameter, wba.MissingParameter},
		"no keyid":              {[]string{`;keyid="KEYID"`, ""}, wba.MissingParameter, wba.MissingParameter},
		"padded keyid":          {[]string{"KEYID", "KEYID="}, wba.InvalidParameter, wba.InvalidParameter},
		"unknown keyid":         {[]string{"KEYID", strings.Repeat("A", 43)}, wba.UnknownKey, wba.UnknownKey},
		"no nonce":              {[]string{`;nonce="n"`, ""}, wba.NonceAbsent, wba.NonceRequired},
		"empty nonce":           {[]string{`"n"`, `""`}, wba.NonceInvalid, wba.NonceInvalid},
		"longest nonce":         {[]string{`"n"`, `"` + strings.Repeat("n", 256) + `"`}, ok, ok},
		"too long a nonce":      {[]string{`"n"`, `"` + strings.Repeat("n", 257) + `"`}, wba.NonceInvalid, wba.NonceInvalid},
		"no alg":                {[]string{`;alg="ed25519"`, ""}, ok, ok},
		"JOSE alg":              {[]string{"ed25519", "EdDSA"}, wba.UnsupportedAlgorithm, wba.UnsupportedAlgorithm},
		"HMAC alg":              {[]string{"ed25519", "hmac-sha256"}, wba.AlgorithmMismatch, wba.AlgorithmMismatch},
		"HMAC, unknown key":     {[]string{"ed25519", "hmac-sha256", "KEYID", strings.Repeat("A", 43)}, wba.UnsupportedAlgorithm, wba.UnsupportedAlgorithm},
		"empty window":          {window(0, 0), wba.InvalidTimeRange, wba.InvalidTimeRange},
		"five minutes":          {window(0, 300), ok, ok},
		"over five minutes":     {window(0, 301), ok, wba.LifetimeExceeded},
		"a day":                 {window(0, 86400), ok, wba.LifetimeExceeded},
		"over a day":            {window(0, 86401), wba.LifetimeExceeded, wba.LifetimeExceeded},
		"newest":                {window(30, 90), ok, ok},
		"too new":               {window(31, 90), wba.CreatedInFuture, wba.CreatedInFuture},
		"oldest":                {window(-60, -29), ok, ok},
		"expired":               {window(-60, -30), wba.SignatureExpired, wba.SignatureExpired},
		"header over 16 KiB":    {[]string{member, member + `;x="` + strings.Repeat("x", 16<<10) + `"`}, ok, wba.ResourceLimit},
		"covers only its alias": {[]string{member, member + `, a="https://other.example"`, `key="sig1"`, `key="a"`}, wba.AgentBindingMismatch, wba.InsufficientCoverage},
	} {
		t.Run(name, func(t *testing.T) {
			m := sign(t, request(), "sig1", agentKey, c.edits...)
			draft := newVerifier(wba.DraftPolicy()).Verify(t.Context(), m)
			assert.Equal(t, c.draft, draft.Reason, draft.Detail)
			agentsig := newVerifier(wba.AgentsigPolicy()).Verify(t.Context(), m)
			assert.Equal(t, c.agentsig, agentsig.Reason, agentsig.Detail)
		})
	}
}

func TestPolicyOptions(t *testing.T) {
	for want, change := range map[wba.Reason]func(*wba.Policy, *httpsig.Message){
		wba.NoSignature:          func(_ *wba.Policy, m *httpsig.Message) { m.Header = nil },
		wba.SignatureMismatch:    func(_ *wba.Policy, m *httpsig.Message) { m.Method = "POST" },
		wba.ProfileDisallowed:    func(p *wba.Policy, _ *httpsig.Message) { p.Forms = []wba.Form{wba.Legacy} },
		wba.UnsupportedAlgorithm: func(p *wba.Policy, _ *httpsig.Message) { p.Algorithms = []httpsig.Algorithm{httpsig.RSAPSS} },
		wba.InsufficientCoverage: func(p *wba.Policy, _ *httpsig.Message) { p.Cover = []string{"@path"} },
		wba.SignatureTooOld:      func(p *wba.Policy, _ *httpsig.Message) { p.MaxAge = 10 * time.Second },
	} {
		policy, m := wba.DraftPolicy(), sign(t, request(), "sig1", agentKey, "1800000000", "1799999960")
		change(&policy, m)
		assert.Equal(t, want, newVerifier(policy).Verify(t.Context(), m).Reason)
	}
}

func TestCleartextIsRefusedUnlessAllowed(t *testing.T) {
	m := &httpsig.Message{Method: "GET", Scheme: "http", Target: "/go?to=https://a", Header: httpsig.Fields{{Name: "Host", Value: "shop.example"}}}
	sign(t, m, "sig1", agentKey)
	assert.Equal(t, wba.ProfileDisallowed, newVerifier(wba.DraftPolicy()).Verify(t.Context(), m).Reason)
	assert.Equal(t, wba.Verified, newVerifier(wba.AgentsigPolicy()).Verify(t.Context(), m).Status)

	absolute := sign(t, &httpsig.Message{Method: "GET", Scheme: "https", Target: "http://shop.example/"}, "sig1", agentKey)
	assert.Equal(t, wba.ProfileDisallowed, newVerifier(wba.DraftPolicy()).Verify(t.Context(), absolute).Reason, "the target's own scheme counts")
}

func TestBadSetUpIsNamed(t *testing.T) {
	for want, change := range map[string]func(*wba.Config){
		"start from DraftPolicy": func(c *wba.Config) { c.Policy = wba.Policy{} },
		"source of keys":         func(c *wba.Config) { c.Keys = nil },
		"forms":                  func(c *wba.Config) { c.Policy.Forms = nil },
		"hmac-sha256":            func(c *wba.Config) { c.Policy.Algorithms = httpsig.Algorithms() },
		"several":                func(c *wba.Config) { c.Policy.Several = "some" },
		"negative":               func(c *wba.Config) { c.Policy.ClockSkew = -time.Second },
		`cover "Content-Digest"`: func(c *wba.Config) { c.Policy.Cover = []string{"Content-Digest"} },
		"admits nothing":         func(c *wba.Config) { c.Policy.NonceQuota = 0 },
	} {
		c := config(wba.DraftPolicy())
		change(&c)
		_, err := wba.NewVerifier(c)
		assert.ErrorContains(t, err, want)
	}
}

func TestIdentity(t *testing.T) {
	m, thumbprint := sign(t, request(), "sig1", agentKey), must(wba.Thumbprint(agentKey))
	c := config(wba.DraftPolicy())
	assert.Equal(t,
		wba.Identity{Thumbprint: thumbprint, Agent: agentURL, Directory: agentURL + wba.DirectoryPath, Trust: wba.TrustConfigured},
		must(wba.NewVerifier(c)).Verify(t.Context(), m).Verified()[0].Identity)

	c.Keys = must(wba.NewKeySet(agentKey))
	got := must(wba.NewVerifier(c)).Verify(t.Context(), m).Verified()[0]
	assert.Equal(t, wba.Identity{Thumbprint: thumbprint}, got.Identity, "a bare key proves no URL")
	assert.Equal(t, agentURL, got.ClaimedAgent)
}

func TestECDSA(t *testing.T) {
	key := must(httpsig.NewKey("", must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	m := signed(t, wba.SignerConfig{Key: key, Agent: agentURL, Now: frozen}, request())
	verify := func(p wba.Policy) wba.Reason {
		return must(wba.NewVerifier(wba.Config{Policy: p, Keys: must(wba.NewKeySet(key)), Now: frozen})).Verify(t.Context(), m).Reason
	}
	assert.Equal(t, wba.NonceConsumed, verify(wba.DraftPolicy()))
	assert.Equal(t, wba.UnsupportedAlgorithm, verify(wba.AgentsigPolicy()))
}

func TestSeveralSignatures(t *testing.T) {
	second := []string{"sig1", "sig2", "agent.example", "other.example"}
	verify := func(several wba.Several, key httpsig.Key, edits ...string) wba.Result {
		policy := wba.DraftPolicy()
		policy.Several = several
		return newVerifier(policy).Verify(t.Context(), sign(t, sign(t, request(), "sig1", agentKey), "sig2", key, edits...))
	}
	assert.Len(t, verify(wba.AllOf, otherKey, second...).Verified(), 2)
	assert.Len(t, verify(wba.AnyOne, agentKey, second...).Verified(), 1)
	assert.Len(t, verify(wba.AllOf, agentKey, "sig1", "sig2").Verified(), 2, "one key and nonce are used once")
	assert.Len(t, verify(wba.ExactlyOne, otherKey, "sig1", "sig2", "web-bot-auth", "other").Verified(), 1)
	assert.Equal(t, wba.NonceAbsent, verify(wba.AllOf, agentKey, "sig1", "sig2", `;nonce="n"`, "").Reason)

	all := verify(wba.AllOf, agentKey, second...)
	assert.Equal(t, wba.AgentBindingMismatch, all.Reason)
	assert.Empty(t, all.Verified())

	one := verify(wba.ExactlyOne, agentKey, second...)
	assert.Equal(t, wba.AmbiguousSignatures, one.Reason)
	assert.Equal(t, wba.AgentBindingMismatch, one.Candidates[1].Reason)
	assert.Zero(t, one.Candidates[0].Identity)

	for covered, want := range map[string]wba.Reason{
		`"signature";key="sig1" "signature-input";key="sig1" "signature-agent";key="sig1"`: wba.NonceConsumed,
		`"signature";key="sig1" "signature-input";key="sig1"`:                              wba.InsufficientCoverage,
		`"signature";key="sig1" "signature-agent";key="sig1"`:                              wba.InsufficientCoverage,
	} {
		assert.Equal(t, want, verify(wba.AllOf, otherKey, append(second, `"@method"`, covered+` "@method"`)...).Reason, covered)
	}

	m := request()
	for i := range 17 {
		label := fmt.Sprint("s", i)
		sign(t, m, label, agentKey, "sig1", label)
	}
	assert.Equal(t, wba.ResourceLimit, newVerifier(wba.DraftPolicy()).Verify(t.Context(), m).Reason)
}

func TestOneOfManyDuplicatesPasses(t *testing.T) {
	verifier, m := newVerifier(wba.DraftPolicy()), sign(t, request(), "sig1", agentKey)
	var passed, replayed atomic.Int32
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			if reason := verifier.Verify(t.Context(), m).Reason; reason == wba.NonceConsumed {
				passed.Add(1)
			} else if reason == wba.ReplayDetected {
				replayed.Add(1)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, passed.Load())
	assert.EqualValues(t, 99, replayed.Load())
}

func TestANonceOutlivesItsSignature(t *testing.T) {
	for _, policy := range []wba.Policy{wba.DraftPolicy(), wba.AgentsigPolicy()} {
		now, c := epoch.Add(-policy.ClockSkew), config(policy)
		c.Now = func() time.Time { return now }
		verifier, m := must(wba.NewVerifier(c)), sign(t, request(), "sig1", agentKey, "1800000060", "1800000300")
		require.Equal(t, wba.NonceConsumed, verifier.Verify(t.Context(), m).Reason)
		now = epoch.Add(330*time.Second - time.Nanosecond)
		assert.Equal(t, wba.ReplayDetected, verifier.Verify(t.Context(), m).Reason)
		now = epoch.Add(330 * time.Second)
		assert.Equal(t, wba.SignatureExpired, verifier.Verify(t.Context(), m).Reason)
	}
	assert.Equal(t, 360*time.Second, wba.AgentsigPolicy().ReplayHorizon())
}

func TestAClockThatSteps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var wrongBy time.Duration
		c, signer := config(wba.DraftPolicy()), signerConfig()
		c.Now = func() time.Time { return time.Now().Add(wrongBy) }
		signer.Now = time.Now
		verifier := must(wba.NewVerifier(c))
		verify := func() wba.Reason { return verifier.Verify(t.Context(), signed(t, signer, request())).Reason }

		time.Sleep(time.Hour)
		require.Equal(t, wba.NonceConsumed, verify())
		wrongBy = 365 * 24 * time.Hour
		assert.Equal(t, wba.SignatureExpired, verify())
		wrongBy = -30 * time.Second
		assert.Equal(t, wba.NonceConsumed, verify(), "a leap ahead leaves no trace, and a small step back is borne")
		wrongBy = -time.Minute
		assert.Equal(t, wba.ClockUnavailable, verify())
		time.Sleep(30 * time.Second)
		assert.Equal(t, wba.CreatedInFuture, verify(), "the clock is back within 30 s of where it has been")
	})
}

func TestASignatureMustStillBeFreshWhenItsBodyHasArrived(t *testing.T) {
	now, c, m := epoch, config(wba.DraftPolicy()), request()
	c.Now, m.Body = func() time.Time { return now }, []byte("order")
	slowly := func() (*httpsig.Message, error) {
		now = now.Add(time.Hour)
		return m, nil
	}
	assert.Equal(t, wba.SignatureExpired, must(wba.NewVerifier(c)).VerifyHead(t.Context(), signed(t, signerConfig(), m), slowly).Reason)
}

func TestAcceptSignatureAsksForWhatThePolicyAdmits(t *testing.T) {
	assert.Equal(t, `sig1=("@authority" "signature-agent";key="sig1");created;expires;tag="web-bot-auth"`,
		newVerifier(wba.DraftPolicy()).AcceptSignature())
	policy := wba.AgentsigPolicy()
	policy.Forms = []wba.Form{wba.Legacy}
	assert.Regexp(t, `^sig1=\("@method" "@target-uri" "signature-agent"\);created;expires;alg="ed25519";nonce="[\w-]{43}";tag="web-bot-auth"$`,
		newVerifier(policy).AcceptSignature())
}

func TestNoncesBelongToAKeyAndScope(t *testing.T) {
	c := config(wba.DraftPolicy())
	c.Nonces, c.Policy.NonceQuota = replay.NewMemory(0), 1
	first, twin := must(wba.NewVerifier(c)), must(wba.NewVerifier(c))
	c.Scope = "another site"
	m, forged := sign(t, request(), "sig1", agentKey), sign(t, request(), "sig1", agentKey)
	forged.Method = "POST"

	assert.Equal(t, wba.SignatureMismatch, first.Verify(t.Context(), forged).Reason)
	assert.Equal(t, wba.NonceConsumed, first.Verify(t.Context(), m).Reason, "a forgery uses up nothing")
	assert.Equal(t, wba.ReplayDetected, twin.Verify(t.Context(), m).Reason)
	assert.Equal(t, wba.NonceConsumed, must(wba.NewVerifier(c)).Verify(t.Context(), m).Reason)
	assert.Equal(t, wba.QuotaExceeded, first.Verify(t.Context(), sign(t, request(), "sig1", agentKey, `"n"`, `"m"`)).Reason)
	assert.Equal(t, wba.NonceConsumed, first.Verify(t.Context(), sign(t, request(), "sig1", otherKey, "agent.ex", "other.ex")).Reason)
}

func TestARestartWithNoStoreAdmitsNoReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, signer := config(wba.DraftPolicy()), signerConfig()
		c.Now, signer.Now = nil, nil
		before := must(wba.NewVerifier(c))
		m := signed(t, signer, request())
		require.Equal(t, wba.NonceConsumed, before.Verify(t.Context(), m).Reason)

		time.Sleep(time.Second)
		after := must(wba.NewVerifier(c))
		assert.Equal(t, wba.ReplayStoreUnavailable, after.Verify(t.Context(), m).Reason)
		assert.Equal(t, wba.NonceConsumed, after.Verify(t.Context(), signed(t, signer, request())).Reason)
		older := fmt.Sprintf("created=%d;expires=%d", time.Now().Unix()-3600, time.Now().Unix()+3600)
		withoutNonce := sign(t, request(), "sig1", agentKey, "created=1800000000;expires=1800000060", older, `;nonce="n"`, "")
		assert.Equal(t, wba.NonceAbsent, after.Verify(t.Context(), withoutNonce).Reason, "there was nothing to forget")

		c.Nonces = replay.NewMemory(0)
		assert.Equal(t, wba.NonceConsumed, must(wba.NewVerifier(c)).Verify(t.Context(), m).Reason, "a store that is given is believed")
	})
}

type brokenStore struct{}

func (brokenStore) Use(context.Context, string, time.Time, time.Time) (bool, error) {
	return false, errors.New("down")
}

func TestABrokenStoreVerifiesNothing(t *testing.T) {
	c := config(wba.DraftPolicy())
	c.Nonces = brokenStore{}
	result := must(wba.NewVerifier(c)).Verify(t.Context(), sign(t, request(), "sig1", agentKey))
	assert.Equal(t, wba.Verdict{Status: wba.Unverified, Reason: wba.ReplayStoreUnavailable, Detail: "down"}, result.Verdict)
}

func TestAfterRedisLosesItsStateOnlyEarlierSignaturesAreRefused(t *testing.T) {
	server, c := testenv.StartRedis(t), config(wba.DraftPolicy())
	store, err := redisstore.Open(t.Context(), server.URL, redisstore.Options{Horizon: c.Policy.ReplayHorizon(), Timeout: time.Minute, FirstUse: true})
	require.NoError(t, err)
	defer func() { assert.NoError(t, store.Close()) }()
	now := time.Now().Add(time.Hour) // ahead of Redis, so that this clock alone dates the loss
	c.Nonces, c.Now = store, func() time.Time { return now }
	verify := func(m *httpsig.Message) wba.Reason { return must(wba.NewVerifier(c)).Verify(t.Context(), m).Reason }
	signedAt := func(created time.Time, lifetime time.Duration) *httpsig.Message {
		signer := signerConfig()
		signer.Now, signer.Lifetime = func() time.Time { return created }, lifetime
		return signed(t, signer, request())
	}

	earlier := signedAt(now.Add(c.Policy.ClockSkew), 24*time.Hour)
	require.Equal(t, wba.NonceConsumed, verify(earlier))
	server.Restart()
	for range 2 { // The first call may find only that its connection is gone.
		require.Equal(t, wba.ReplayStoreUnavailable, verify(earlier))
	}

	now = now.Add(60 * time.Second)
	assert.Equal(t, wba.ReplayStoreUnavailable, verify(signedAt(now, time.Minute)))
	now = now.Add(time.Second)
	assert.Equal(t, wba.NonceConsumed, verify(signedAt(now, time.Minute)))
	assert.Equal(t, wba.ReplayStoreUnavailable, verify(earlier))
}

func TestABodyIsHeldToItsDigest(t *testing.T) {
	verifier, m := newVerifier(wba.AgentsigPolicy()), request()
	m.Body = []byte("one")
	signed(t, signerConfig(), m)
	m.Body = []byte("two")
	assert.Equal(t, wba.DigestMismatch, verifier.Verify(t.Context(), m).Reason)
	m.Body = []byte("one")
	assert.True(t, verifier.Verify(t.Context(), m).Verified()[0].BodyProtected)
}

// A stranger's request of under 64 KiB, in which each candidate covers one long signature many times.
func BenchmarkHostileCoverage(b *testing.B) {
	m, verifier := request(), newVerifier(wba.DraftPolicy())
	add := func(label, input string) {
		m.Header.Add(httpsig.FieldSignatureInput, label+"="+input)
		m.Header.Add(httpsig.FieldSignature, label+"=::")
	}
	m.Header.Add(wba.FieldAgent, `"`+agentURL+`"`)
	add("a", "("+strings.Repeat(`"x" `, 256)+")")
	for i := range 16 {
		add(fmt.Sprint("s", i), `("@authority" "signature-agent" "signature-input";key="a" `+
			strings.Repeat(`"signature";key="a" `, 125)+strings.Repeat(`"x";z `, 125)+`"x");tag="web-bot-auth"`)
	}
	for b.Loop() {
		require.Equal(b, wba.MissingParameter, verifier.Verify(b.Context(), m).Reason)
	}
}

func BenchmarkVerify(b *testing.B) {
	verifier, m := newVerifier(wba.DraftPolicy()), sign(b, request(), "sig1", agentKey, `;nonce="n"`, "")
	for b.Loop() {
		if result := verifier.Verify(b.Context(), m); result.Status != wba.Verified {
			b.Fatal(result.Detail)
		}
	}
}
