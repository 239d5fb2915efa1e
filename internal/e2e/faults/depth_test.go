package faults_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// listStore keeps nonces in the order that they came. Its fault is in how it adds one.
type listStore struct {
	mu   sync.Mutex
	seen []string
	add  func(seen []string, nonce string) ([]string, error)
}

func (s *listStore) Use(_ context.Context, nonce string, _, _ time.Time) (unseen bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.seen, nonce) {
		return false, nil
	}
	s.seen, err = s.add(s.seen, nonce)
	return err == nil, err
}

func keepingTheLast(count int) *listStore {
	return &listStore{add: func(seen []string, nonce string) ([]string, error) {
		return append(seen[max(0, len(seen)+1-count):], nonce), nil
	}}
}

func keepingTheFirst(count int) *listStore {
	return &listStore{add: func(seen []string, nonce string) ([]string, error) {
		return append(seen, nonce)[:min(len(seen)+1, count)], nil
	}}
}

func cuttingNonces(length int) *listStore {
	return &listStore{add: func(seen []string, nonce string) ([]string, error) {
		return append(seen, nonce[:min(len(nonce), length)]), nil
	}}
}

// around serves a request in place of a sound gate, and can reach the application without it.
type around func(w http.ResponseWriter, r *http.Request, gate, app http.Handler)

// gateWith returns the reference's GTP gate with a store, something in front of it, or both.
func gateWith(nonces replay.Store, front around) core.Target {
	return runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		substrate, err := gtp.ParseSubstrate(text)
		verifier := &gtp.Verifier{Substrate: substrate, Nonces: nonces}
		if nonces == nil {
			verifier.Nonces = replay.NewMemory(0)
		}
		gate := verifier.Middleware(app)
		if front == nil {
			return gate, err
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { front(w, r, gate, app) }), err
	})
}

// seeing returns a gate that checks a request as it is after a change.
func seeing(change func(*http.Request)) core.Target {
	return gateWith(nil, func(w http.ResponseWriter, r *http.Request, gate, _ http.Handler) {
		change(r)
		gate.ServeHTTP(w, r)
	})
}

// skipping returns a gate that skips its check when skips says so, and tells learn of each status that it gives.
func skipping(skips func(*http.Request) bool, learn func(r *http.Request, status int)) core.Target {
	return gateWith(nil, func(w http.ResponseWriter, r *http.Request, gate, app http.Handler) {
		if skips(r) {
			app.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		gate.ServeHTTP(answer, r)
		learn(r, answer.Code)
		w.WriteHeader(answer.Code)
	})
}

func readingOnly(limit int64) core.Target {
	return seeing(func(r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, limit))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	})
}

// trusting returns a gate that does not check a request which has something in common with one that passed.
func trusting(common func(*http.Request) string) core.Target {
	var trusted sync.Map
	return skipping(func(r *http.Request) bool { _, ok := trusted.Load(common(r)); return ok }, func(r *http.Request, status int) {
		if status == http.StatusOK && common(r) != "" {
			trusted.Store(common(r), true)
		}
	})
}

// givingUpAfter returns a gate that stops checking after a hundred answers in a row of one status.
func givingUpAfter(counted int) core.Target {
	var streak atomic.Int32
	return skipping(func(*http.Request) bool { return streak.Load() >= 100 }, func(_ *http.Request, status int) {
		if streak.Add(1); status != counted {
			streak.Store(0)
		}
	})
}

// sharingAVerdict keeps its verdict in one variable for all requests, and reads it a moment later.
func sharingAVerdict() core.Target {
	var status atomic.Int32
	return gateWith(nil, func(w http.ResponseWriter, r *http.Request, gate, _ http.Handler) {
		answer := httptest.NewRecorder()
		gate.ServeHTTP(answer, r)
		status.Store(int32(answer.Code))
		time.Sleep(10 * time.Millisecond)
		w.WriteHeader(int(status.Load()))
	})
}

// cuttingTheBase is an RFC 9421 library that verifies only the start of a base.
func cuttingTheBase(limit int) core.Target {
	fresh, _ := rfc9421.Suite().Reference.Open(nil)
	verify := func(ctx context.Context, op core.Operation) (any, error) {
		var in rfc9421.Input
		if err := json.Unmarshal(op.Input, &in); err != nil {
			return nil, err
		}
		op.Op = "base"
		built, err := fresh()(ctx, op)
		if err != nil {
			return nil, err
		}
		var out rfc9421.Output
		text, _ := json.Marshal(built)
		_ = json.Unmarshal(text, &out)
		block, _ := pem.Decode([]byte(in.Keys[0].PEM))
		key, err := x509.ParsePKIXPublicKey(block.Bytes)
		signature, _ := base64.StdEncoding.DecodeString(strings.Trim(strings.TrimPrefix(in.Message.Headers.Get("Signature"), "sig1="), ":"))
		return rfc9421.Output{OK: new(ed25519.Verify(key.(ed25519.PublicKey), out.Base[:min(limit, len(out.Base))], signature))}, err
	}
	open := func(json.RawMessage) (func() core.Handler, error) { return func() core.Handler { return verify }, nil }
	return runner.Library("a library", core.Library{"rfc9421": {Capabilities: []string{"verify"}, Open: open}})
}

func runOnly(t *testing.T, target core.Target, ids ...string) *core.Report {
	t.Helper()
	options := core.Options{With: []string{"body"}, Without: []string{"clock"}, Linger: time.Millisecond}
	report, err := runner.Run(t.Context(), target, runner.Options{Filter: runner.Filter{IDs: ids}, Options: options})
	require.NoError(t, err)
	return report
}

func TestAFaultInDepthIsCaught(t *testing.T) {
	for name, fault := range map[string]struct {
		id, because string
		target      core.Target
	}{
		"a large body skips the check": {"gtp/size/body", "changed at its end",
			skipping(func(r *http.Request) bool { return r.ContentLength > 2<<20 }, func(*http.Request, int) {})},
		"a body is hashed up to an odd limit":  {"gtp/size/body", "length of 3001, and then made longer", readingOnly(3001)},
		"a body is hashed up to a large limit": {"gtp/size/string", "only the first 131072 bytes", readingOnly(128 << 10)},
		"a query is cut short": {"gtp/size/query", "made longer", seeing(func(r *http.Request) {
			r.RequestURI = r.RequestURI[:min(len(r.RequestURI), 777)]
			r.URL.RawQuery = strings.TrimPrefix(r.RequestURI, r.URL.Path+"?")
			if r.URL.RawQuery == r.URL.Path {
				r.URL.RawQuery = ""
			}
		})},
		"a base is cut short": {"rfc9421/size/path", "only the first 4096 bytes", cuttingTheBase(4096)},
		"a field is a template": {"gtp/aliases/field", "String.replace", seeing(func(r *http.Request) {
			for i, value := range r.Header["Gtp-Principal"] {
				r.Header["Gtp-Principal"][i] = strings.ReplaceAll(value, "$$", "$")
			}
		})},
		"a query is decoded": {"gtp/aliases/query", "percent-decoding", seeing(func(r *http.Request) {
			r.RequestURI, r.URL.RawQuery = strings.ReplaceAll(r.RequestURI, "%26", "&"), strings.ReplaceAll(r.URL.RawQuery, "%26", "&")
		})},
		"a connection is trusted": {"gtp/history/after-a-valid-one", "just before it",
			trusting(func(r *http.Request) string { return r.RemoteAddr })},
		"a request id is trusted": {"gtp/history/after-a-valid-one", "with the same address, cookie and ids",
			trusting(func(r *http.Request) string { return r.Header.Get("X-Request-Id") })},
		"a query has at most 1000 parameters": {"gtp/size/query-parameters", "length of 1000, and then made longer", seeing(func(r *http.Request) {
			parameters := strings.Split(r.RequestURI, "&")
			r.RequestURI = strings.Join(parameters[:min(len(parameters), 1000)], "&")
			_, r.URL.RawQuery, _ = strings.Cut(r.RequestURI, "?")
		})},
		"refusals open a breaker":      {"gtp/history/after-many-refusals", "before it", givingUpAfter(http.StatusUnauthorized)},
		"a good record earns trust":    {"gtp/history/after-many-valid-ones", "went before it", givingUpAfter(http.StatusOK)},
		"requests share a verdict":     {"gtp/history/in-flight", "in flight", sharingAVerdict()},
		"a store evicts when it fills": {"gtp/history/flood", "before a flood", gateWith(keepingTheLast(30), nil)},
		"a full store records nothing": {"gtp/history/flood", "fullest", gateWith(keepingTheFirst(30), nil)},
		"a store cuts a nonce short":   {"gtp/history/odd-nonces", "240 more", gateWith(cuttingNonces(255), nil)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := runOnly(t, fault.target, fault.id).Cases[0]
			require.Equal(t, core.Fail, result.Outcome, result.Reason)
			assert.True(t, result.LetThrough)
			assert.Contains(t, result.Failure.Sent[len(result.Failure.Sent)-1].Text, fault.because)
		})
	}
}

func TestADigestThatIsComparedInPartIsCaught(t *testing.T) {
	for id, compared := range map[string]func(digest []byte) []byte{
		"gtp/body/digest-last-byte":     func(digest []byte) []byte { return digest[:31] },
		"gtp/body/digest-bytes-swapped": func(digest []byte) []byte { return slices.Sorted(slices.Values(digest)) }, // as a sum or XOR would
	} {
		gap := ignoringBody(func(r *http.Request) bool {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			actual := sha256.Sum256(body)
			claimed, _ := base64.StdEncoding.DecodeString(strings.Trim(strings.TrimPrefix(r.Header.Get("Content-Digest"), "sha-256="), ":"))
			return len(claimed) == len(actual) && bytes.Equal(compared(claimed), compared(actual[:]))
		})
		assert.True(t, runOnly(t, gap.gate(), id).Cases[0].LetThrough, id)
	}
}

func TestABreakerIsFoundAmongOtherCasesAndIsNotTakenForNoCheck(t *testing.T) {
	t.Parallel()
	report := runOnly(t, givingUpAfter(http.StatusUnauthorized), "gtp/history/after-many-refusals", "gtp/history/after-many-valid-ones")
	assert.Equal(t, core.Tally{core.Pass: 1, core.Fail: 1}, report.Tally())
	assert.Empty(t, report.Diagnoses)
}

func TestALimitRaisesNoAlarm(t *testing.T) {
	full := &listStore{add: func(seen []string, nonce string) ([]string, error) {
		if len(seen) >= 400 {
			return seen, replay.ErrFull
		}
		return append(seen, nonce), nil
	}}
	report := runOnly(t, gateWith(full, func(w http.ResponseWriter, r *http.Request, gate, _ http.Handler) {
		switch {
		case len(r.RequestURI) > 2000:
			panic(http.ErrAbortHandler)
		case r.ContentLength > 5000:
			w.WriteHeader(http.StatusInternalServerError)
		default:
			gate.ServeHTTP(w, r)
		}
	}), "gtp/size/path", "gtp/size/body", "gtp/history/flood")

	assert.Equal(t, core.Tally{core.Pass: 3}, report.Tally())
	flood := report.Cases[2]
	assert.True(t, flood.Flooded > 0 && flood.Flooded < 400, "it stops when the store is full, not after %d", flood.Flooded)
}

// briefStore forgets each nonce after a fixed time, whenever its message expires.
type briefStore struct{ until sync.Map }

func (s *briefStore) Use(_ context.Context, nonce string, now, _ time.Time) (bool, error) {
	until, seen := s.until.Swap(nonce, now.Add(500*time.Millisecond))
	return !seen || now.After(until.(time.Time)), nil
}

// runSampled runs one case of those that follow from GTP's samples alone, as they do for any suite.
func runSampled(t *testing.T, target core.Target, id string, life time.Duration, thorough bool) core.Result {
	t.Helper()
	defer func() { require.NoError(t, target.Close()) }()
	tested := gtpsuite.Suite()
	cases := slices.DeleteFunc(depth.OfGate(tested, life).Cases(), func(c suite.Case) bool { return c.ID != id })
	options := core.Options{Thorough: thorough, With: []string{"body"}, Without: []string{"clock"}, Linger: time.Millisecond}
	session, err := engine.Start(t.Context(), target, options)
	require.NoError(t, err)
	run, err := session.Prepare(t.Context(), tested)
	require.NoError(t, err)
	results, err := run.Cases(t.Context(), cases)
	require.NoError(t, err)
	return results[0]
}

func TestSamplesAloneGiveAGateItsSizes(t *testing.T) {
	for _, id := range []string{"gtp/size/gate-path", "gtp/size/gate-query", "gtp/aliases/gate-body"} {
		assert.Equal(t, core.Pass, runSampled(t, gateWith(nil, nil), id, 0, false).Outcome, id)
	}
	assert.True(t, runSampled(t, readingOnly(700), "gtp/size/gate-body", 0, false).LetThrough)
}

// A real window takes minutes, so here a message is said to last 11 seconds, and is replayed after one.
func TestAThoroughRunWaitsForTheEndOfAWindow(t *testing.T) {
	t.Parallel()
	const id, life = "gtp/history/gate-end-of-window", 11 * time.Second
	assert.Equal(t, core.Skipped, runSampled(t, gateWith(&briefStore{}, nil), id, life, false).Outcome)
	assert.True(t, runSampled(t, gateWith(&briefStore{}, nil), id, life, true).LetThrough)
}

func TestOtherCasesAddToAFlood(t *testing.T) {
	t.Parallel()
	// The store is emptied once, among the 110 turns of the first case.
	count := 0
	store := &listStore{add: func(seen []string, nonce string) ([]string, error) {
		if count++; count == 50 {
			seen = nil
		}
		return append(seen, nonce), nil
	}}
	flood := runOnly(t, gateWith(store, nil), "gtp/history/after-many-valid-ones", "gtp/history/flood").Cases[1]
	require.True(t, flood.LetThrough)
	assert.Contains(t, flood.Failure.Sent[len(flood.Failure.Sent)-1].Text, "before all other cases")
}

func TestTheFuzzerFindsFaultsInDepth(t *testing.T) {
	for name, target := range map[string]core.Target{
		"a store keeps only the last nonces": gateWith(keepingTheLast(8), nil),
		"a body is hashed up to a limit":     readingOnly(1024),
		"a store cuts a nonce short":         gateWith(cuttingNonces(255), nil),
		"a connection is trusted":            trusting(func(r *http.Request) string { return r.RemoteAddr }),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// One job, so that no other case's nonces come between.
			options := core.Options{With: []string{"body"}, Without: []string{"clock"}, Linger: time.Millisecond, Jobs: 1}
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			report, err := fuzz.Run(ctx, target, fuzz.Options{Options: options, Seed: 1, Cases: 6000, OnProgress: func(r *fuzz.Report) {
				if len(r.Findings) > 0 {
					stop()
				}
			}})
			require.NoError(t, err)
			require.NotEmpty(t, report.Findings)
		})
	}
}
