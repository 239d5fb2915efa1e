package webbotauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/middleware"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// ParseSite reads a set-up.
func ParseSite(text []byte) (Site, error) {
	site, err := core.Decode[Site](text)
	switch {
	case err != nil:
		return site, fmt.Errorf("not a %s set-up: %w", Name, err)
	case site.Policy != "" && site.Policy != isAgentsig:
		return site, fmt.Errorf("the policy %q is not %q; leave it out for the draft's", site.Policy, isAgentsig)
	}
	return site, nil
}

// Config returns the reference verifier's configuration for the site. A site
// with discovery fetches as fetching says, from any agent that it does not know.
func (s Site) Config(fetching discovery.Config) (config ref.Config, err error) {
	if config.Policy = ref.DraftPolicy(); s.Policy == isAgentsig {
		config.Policy = ref.AgentsigPolicy()
	}
	config.Policy.Revision = cmp.Or(ref.Revision(s.Revision), ref.Draft00)
	sets := make(map[string]*ref.KeySet, len(s.Agents))
	for url, text := range s.Agents {
		if sets[url], err = ref.ParseKeySet(text, ref.JWKS); err != nil {
			return config, fmt.Errorf("agent %q: %w", url, err)
		}
	}
	if config.Keys, err = ref.NewAgents(sets); err != nil || !s.Discovery {
		return config, err
	}
	fetching.Open, fetching.RequireProof = true, s.Proof
	fetched, err := discovery.New(fetching)
	config.Keys = knownOrFetched{sets, config.Keys, fetched}
	return config, err
}

type knownOrFetched struct {
	sets           map[string]*ref.KeySet
	known, fetched ref.KeySource
}

func (k knownOrFetched) Key(ctx context.Context, agent ref.Agent, thumbprint string) (ref.Key, error) {
	if k.sets[agent.URL] != nil {
		return k.known.Key(ctx, agent, thumbprint)
	}
	return k.fetched.Key(ctx, agent, thumbprint)
}

// Gate returns the reference gate. It stands behind a proxy on loopback that has
// ended TLS, calls ran for each request that it admits, and answers with its verdict.
func (s Site) Gate(config ref.Config, ran func()) (http.Handler, error) {
	verifier, err := ref.NewVerifier(config)
	if err != nil {
		return nil, err
	}
	ingress := &middleware.Ingress{
		Family: middleware.XForwarded,
		Peers:  []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")},
	}
	refuse := func(w http.ResponseWriter, status int, outcome middleware.Outcome) {
		out := outputOf(outcome.Result)
		if outcome.Rejection != "" || out.Status == ref.Verified {
			out = verifyOutput{Status: statusRefused, Reason: cmp.Or(string(outcome.Rejection), "unsigned-body")}
		}
		answer(w, status, out)
	}
	return middleware.Enforce(middleware.Config{Verifier: verifier, Origins: s.Origins, Ingress: ingress}, middleware.Enforcement{Refuse: refuse},
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ran()
			outcome, _ := middleware.FromContext(r.Context())
			answer(w, http.StatusOK, outputOf(outcome.Result))
		}))
}

func answer(w http.ResponseWriter, status int, out verifyOutput) {
	out.Detail = "" // it is for the operator
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(out) // it fails only if the client has gone
}

func outputOf(result ref.Result) verifyOutput {
	out := verifyOutput{Status: result.Status, Reason: string(result.Reason), Detail: result.Detail}
	for _, candidate := range result.Verified() {
		out.Agents = append(out.Agents, candidate.Identity.Agent)
	}
	return out
}

// HasGoldenKey reports whether the site trusts a key of the golden vectors, whose secret is published.
func (s Site) HasGoldenKey() bool {
	for _, text := range s.Agents {
		set, err := ref.ParseKeySet(text, ref.JWKS)
		if err == nil && slices.ContainsFunc(slices.Concat(agentKeys, otherKeys, []string{keyECDSA}), func(name string) bool {
			_, err := set.Key(context.Background(), ref.Agent{}, thumbprint(fixtureKey(core.GoldenKeys, name).public))
			return err == nil
		}) {
			return true
		}
	}
	return false
}

func openReference(text json.RawMessage) (func() core.Handler, error) {
	site, err := ParseSite(text)
	if err != nil {
		return nil, err
	}
	known, err := site.Config(discovery.Config{})
	if err == nil {
		_, err = ref.NewVerifier(known)
	}
	return func() core.Handler {
		l, config := &library{site: site}, known
		if site.Discovery { // Each case has a cache of its own.
			config, _ = site.Config(discovery.Config{Transport: l, Now: l.clock})
		}
		config.Now = l.clock
		l.verifier, _ = ref.NewVerifier(config) // both have just succeeded
		return l.handle
	}, err
}

// library is the reference in one case, with the time and the web of the current operation.
type library struct {
	site     Site
	verifier *ref.Verifier
	now      atomic.Int64
	web      atomic.Pointer[[]Response]
}

func (l *library) clock() time.Time { return time.UnixMilli(l.now.Load()) }

func (l *library) handle(ctx context.Context, op core.Operation) (any, error) {
	l.now.Store(op.Clock().UnixMilli())
	switch op.Op {
	case opVerify:
		return core.DecodeAnd(op, func(in verifyInput) (any, error) { return l.verify(ctx, in), nil })
	case opSign:
		return core.DecodeAnd(op, func(in signInput) (any, error) { return l.sign(in), nil })
	}
	return nil, &core.Unsupported{Capability: op.Op}
}

func (l *library) verify(ctx context.Context, in verifyInput) verifyOutput {
	l.web.Store(&in.Web)
	return outputOf(l.verifier.Verify(ctx, in.message()))
}

func (l *library) sign(in signInput) (out signOutput) {
	m := in.message()
	key, err := in.Key.Key("")
	var signer *ref.Signer
	if err == nil {
		signer, err = ref.NewSigner(ref.SignerConfig{Key: key, Agent: in.Agent, Revision: ref.Revision(l.site.Revision), Now: l.clock})
	}
	if err == nil {
		err = signer.Sign(m)
	}
	if err != nil {
		return signOutput{Refused: err.Error()}
	}
	for _, field := range m.Header[len(in.Headers):] {
		out.Headers = append(out.Headers, [2]string{field.Name, field.Value})
	}
	return out
}

// RoundTrip answers a fetch from the responses that the operation was handed.
func (l *library) RoundTrip(r *http.Request) (*http.Response, error) {
	for _, served := range *l.web.Load() {
		if served.URL == r.URL.Scheme+"://"+r.URL.Host+r.URL.RequestURI() {
			return &http.Response{
				StatusCode: served.Status, Header: fields(served.Headers).AddTo(nil), Body: io.NopCloser(strings.NewReader(served.Body)),
			}, nil
		}
	}
	return nil, errors.New("nothing is served there")
}
