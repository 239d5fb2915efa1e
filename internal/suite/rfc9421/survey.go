package rfc9421

import (
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The things that a verifier may be seen not to enforce.
const (
	acceptsNothing   = "accepts a signature that covers nothing"
	acceptsBody      = "accepts a body that is not signed"
	acceptsSwap      = "does not compare the body with a covered Content-Digest"
	acceptsUndated   = "accepts a signature with no created"
	acceptsOld       = "accepts a signature that is a year old"
	acceptsFuture    = "accepts a signature from next year"
	ignoresExpires   = "ignores expires"
	acceptsReplay    = "accepts a nonce twice"
	acceptsAnyOrigin = "accepts a request that was signed for another host"
)

const year = 367 * 24 * time.Hour

func notEnforced(how string, gaps []string) string {
	if gaps == nil {
		return ""
	}
	return how + ": the target " + strings.Join(gaps, "; ") + "."
}

// survey finds the checks that a server makes, and says which it was seen not to, whatever the profile demands.
func (p demands) survey(env *suite.Env, passes func(*suite.Case) bool) (found []string, note string) {
	var gaps []string
	accepts := func(gap string, recipes ...suite.Recipe) {
		if passes(forge.Probe(suite.Accepted, recipes...)) {
			gaps = append(gaps, gap)
		}
	}
	// A check is there if the request that keeps it is accepted, and the one that breaks it is not.
	checks := func(capability, gap string, kept, broken profiled) {
		switch {
		case passes(forge.Probe(suite.Refused, kept, broken)):
			found = append(found, capability)
		case capability == canReplay:
			accepts(gap, kept, broken)
		default:
			accepts(gap, broken)
		}
	}
	valid := p.valid()
	digested, once := valid.with(having(withBody), adding(contentDigest)), valid.with(sending("nonce"))
	accepts(acceptsNothing, valid.with(dropping("*")))
	checks(canCoverage, acceptsBody, digested, valid.with(having(withBody), dropping(contentDigest), again))
	checks(canDigest, acceptsSwap, digested, digested.with(seenAs(partBody, "{old} "), again))
	accepts(acceptsUndated, valid.with(setting("created=")))
	checks(canAge, acceptsOld, valid.with(sending("created")), valid.with(aged(year), again))
	accepts(acceptsFuture, valid.with(aged(-year)))
	checks(canExpiry, ignoresExpires, valid.with(sending("expires")), valid.with(setting("expires={now-86400}"), again))
	checks(canReplay, acceptsReplay, once, once)
	if env.Carrier == core.Gate {
		checks(canOrigin, acceptsAnyOrigin, valid, valid.with(before("Host", carrier.OtherSite), again))
	}
	if passes(forge.Probe(suite.Accepted, valid.with(before(partQuery, "{old}&x=1")))) {
		found = append(found, takesQueries)
	}
	return found, notEnforced("not enforced", gaps)
}

// again gives a request a nonce and an id of its own, so that it is no replay of the one before.
func again(r *profiled) { r.Again = true }

// onlyKey names the variant of a library that lacks Ed25519, and is given a key of this algorithm instead.
func onlyKey(alg httpsig.Algorithm) string { return "by-" + string(alg) }

// usualKey returns the algorithm of the key for a case that is not about keys.
func usualKey(env *suite.Env) httpsig.Algorithm {
	at := slices.IndexFunc(httpsig.Algorithms(), func(alg httpsig.Algorithm) bool { return env.Has(onlyKey(alg)) })
	if at < 0 {
		return httpsig.Ed25519
	}
	return httpsig.Algorithms()[at]
}

// surveyLibrary finds an algorithm that a library has, and says what it accepts of all that it declares no policy for.
func surveyLibrary(env *suite.Env, passes func(*suite.Case) bool) (variants []string, note string) {
	plain := plainest
	if !env.Has(OpVerify) {
		plain.Operation = OpSign
	}
	all := append(slices.Clone(publicAlgorithms), httpsig.HMACSHA256)
	at := slices.IndexFunc(all, func(alg httpsig.Algorithm) bool {
		plain.Key = string(alg)
		return passes(forge.Probe(suite.Accepted, plain))
	})
	if at > 0 {
		variants, note = []string{onlyKey(all[at])}, "the target has no ed25519, so it was tested with "+plain.Key+". "
	}
	if at < 0 || !env.Has(OpVerify) {
		return variants, strings.TrimSpace(note)
	}

	var gaps []string
	accepts := func(policy, gap string, change func(*Recipe)) {
		r := plain
		if change(&r); !env.Has(policy) && passes(forge.Probe(suite.Accepted, r)) {
			gaps = append(gaps, gap)
		}
	}
	timed := func(times string) func(*Recipe) { return func(r *Recipe) { r.Params = times + `;keyid="{keyid}"` } }
	posted := func(r *Recipe) {
		r.Message.Method, r.Message.Body = "POST", core.Bytes("tea")
		r.Message.Headers.Add(httpsig.FieldContentDigest, forge.ContentDigest([]byte("coffee")))
	}
	accepts(canCoverage, acceptsNothing, func(r *Recipe) { r.Covers = []string{} })
	accepts(canCoverage, acceptsBody, posted)
	accepts(canDigest, acceptsSwap, func(r *Recipe) {
		posted(r)
		r.Covers = []string{`"content-digest": ` + r.Message.Headers.Get(contentDigest)}
	})
	accepts(canAge, acceptsOld, timed(";created={now-31708800}"))
	accepts(canExpiry, ignoresExpires, timed(";created={now};expires={now-86400}"))
	return variants, strings.TrimSpace(note + notEnforced("not enforced, and no policy is declared", gaps))
}
