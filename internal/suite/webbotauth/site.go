package webbotauth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strconv"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/configjson"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/middleware"
)

// ParseSite reads a set-up.
func ParseSite(text []byte) (Site, error) {
	var site Site
	err := configjson.Format{Closed: true}.Decode(text, &site)
	switch {
	case err != nil:
		return site, fmt.Errorf("not a %s set-up: %w", Name, err)
	case site.Policy != "" && site.Policy != isAgentsig:
		return site, fmt.Errorf("the policy %q is not %q; leave it out for the draft's", site.Policy, isAgentsig)
	}
	for url, set := range site.Agents {
		if err := configjson.Decode(set, new(keySet)); err != nil {
			return site, fmt.Errorf("agent %q: %w", url, err)
		}
	}
	return site, nil
}

// Config returns the reference verifier's configuration for the site. A site
// with discovery fetches as fetching says, from any agent that it does not know.
func (s Site) Config(fetching discovery.Config) (config ref.Config, err error) {
	config.Policy = ref.DraftPolicy()
	if s.Policy == isAgentsig {
		config.Policy = ref.AgentsigPolicy()
	}
	config.Policy.Revision = cmp.Or(ref.Revision(s.Revision), config.Policy.Revision)
	sets, listed := map[string]*ref.KeySet{}, map[string]bool{}
	for url, text := range s.Agents {
		if sets[url], err = ref.ParseKeySet(text, ref.JWKS); err != nil {
			return config, fmt.Errorf("agent %q: %w", url, err)
		}
		agent, _ := ref.ParseAgent(strconv.Quote(url), "", ref.Draft01) // NewAgents names a bad URL
		listed[agent.URL] = true
	}
	config.Keys, err = ref.NewAgents(sets)
	if err != nil || !s.Discovery {
		return config, err
	}
	fetching.Open, fetching.RequireProof = true, s.Proof
	fetched, err := discovery.New(fetching)
	config.Keys = knownOrFetched{listed, config.Keys, fetched}
	return config, err
}

// knownOrFetched never fetches for an agent that the site lists.
type knownOrFetched struct {
	listed         map[string]bool
	known, fetched ref.KeySource
}

func (k knownOrFetched) Key(ctx context.Context, agent ref.Agent, thumbprint string) (ref.Key, error) {
	if k.listed[agent.URL] || k.listed[agent.KeysURL] {
		return k.known.Key(ctx, agent, thumbprint)
	}
	return k.fetched.Key(ctx, agent, thumbprint)
}

// Gate returns the reference gate. It stands behind a proxy on loopback that has
// ended TLS, calls ran for each request that it admits, and answers with its verdict.
func (s Site) Gate(config ref.Config, ran func()) (http.Handler, error) {
	if config.Nonces == nil { // As a test target, it must accept what was signed just before it started.
		config.Nonces = replay.NewMemory(0)
	}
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

// hasGoldenKey reports whether the site trusts a key of the golden vectors, whose secret is published.
func (s Site) hasGoldenKey() bool {
	for _, text := range s.Agents {
		set, err := ref.ParseKeySet(text, ref.JWKS)
		if err == nil && slices.ContainsFunc(slices.Concat(agentKeys, otherKeys, []string{keyECDSA, keyRSA}), func(name string) bool {
			_, err := set.Key(context.Background(), ref.Agent{}, fixtureKey(suite.GoldenKeys, name).Thumbprint())
			return err == nil
		}) {
			return true
		}
	}
	return false
}
