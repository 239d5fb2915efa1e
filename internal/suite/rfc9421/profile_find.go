package rfc9421

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// foundName is the name of a profile that was found by trying.
const foundName = "found"

// keyForms returns a profile for each way in which a server may name and find keys.
func keyForms() (forms []demands) {
	for _, form := range [][2]string{
		{"", ""}, {profile.KeyIDURL, profile.KeysActor}, {profile.KeyIDThumbprint, ""}, {"", profile.KeysWallet}, {"", profile.KeysUCP},
	} {
		forms = append(forms, demands{&profile.Profile{Algorithms: publicAlgorithms, KeyID: form[0], Keys: form[1]}})
	}
	return forms
}

// unprofiled returns the suite for a gate whose profile is not known. Its set-up has a key of every kind, under each form of keyid.
func unprofiled() *suite.Suite {
	everyKey := func(env *suite.Env) site {
		s := keyForms()[0].site(env, publicAlgorithms)
		for _, form := range keyForms()[1:3] {
			s.Keys = append(s.Keys, form.site(env, publicAlgorithms).Keys...)
		}
		s.Profile = ""
		return s
	}
	documents := func(env *suite.Env) (files []suite.File) {
		for _, form := range keyForms()[1:] {
			files = append(files, form.documents(env, publicAlgorithms)...)
		}
		return files
	}
	s := &suite.Suite{Name: Name, Carriers: []core.Carrier{core.Gate}, Profiling: suite.Profiling{Find: find}}
	s.Plainest = suite.Exchange{Recipe: keyForms()[0].valid(), Want: accepted}
	s.Render = func(c *suite.Context) (json.RawMessage, error) { return plainjson.Marshal(everyKey(c.Env)) }
	s.Fixtures = func(env *suite.Env) []suite.File { return fixtureFiles(s.SetupName(), everyKey(env), documents(env)) }
	s.Publish = func(env *suite.Env) (func(), error) {
		return keyForms()[0].publish(env, func() []suite.File { return documents(env) })
	}
	return s
}

// finder tries requests on a server, and keeps the profile that they have shown so far.
type finder struct {
	demands
	env *suite.Env
	try suite.Try
}

// find returns the suite under the profile that a server is seen to have.
func find(env *suite.Env, try suite.Try) (*suite.Suite, error) {
	f := &finder{env: env, try: try}
	if !f.findValid() {
		return nil, &core.Unreachable{
			Err: errors.New("the server accepts none of the signed requests that were tried, so its profile cannot be found"),
			Hint: "It must trust the keys in its set-up. Give a request that it serves with --route, and any token with --header. If it " +
				"demands a tag or a header of its own, write a profile: `gtp-conform profile gnap` prints one to start from.",
		}
	}
	f.findComponents()
	f.findParameters()
	f.findAlgorithms()
	f.findTimes()
	f.findRequests()
	s := f.suite("the profile that was found")
	s.Found = f.YAML()
	return s, f.Validate()
}

// accepts reports whether the server accepts the valid request of the profile so far, after some changes.
func (f *finder) accepts(changes ...func(*profiled)) bool {
	answers := f.try(suite.Exchange{Recipe: f.valid().with(changes...)})
	return answers != nil && answers[0].Verdict == suite.Accepted
}

// trim drops from a list of the profile's, one at a time, the names that the server does without.
func (f *finder) trim(list *[]string, needed func(name string) bool) {
	for _, name := range *list {
		if !needed(name) {
			*list = slices.DeleteFunc(slices.Clone(*list), func(other string) bool { return other == name })
		}
	}
}

func (f *finder) findComponents() {
	neededWith := func(with string) func(string) bool {
		return func(name string) bool { return f.accepts(having(with)) && !f.accepts(having(with), dropping(name)) }
	}
	if slices.Contains(f.Covers, "@query") && f.accepts(having(withoutQuery), dropping("@query")) {
		f.CoversWithQuery = []string{"@query"}
		f.trim(&f.Covers, func(name string) bool { return name != "@query" })
	}
	// A component that is spare in one request may be all that covers the query of another.
	f.trim(&f.Covers, func(name string) bool { return !f.accepts(dropping(name)) || neededWith(withQuery)(name) })
	f.trim(&f.CoversWithBody, neededWith(withBody))
	f.trim(&f.CoversWithQuery, neededWith(withQuery))
	f.trim(&f.CoversIfSent, func(name string) bool { return neededWith(name)(name) })
}

func (f *finder) findParameters() {
	if f.Tag != "" && f.accepts(setting("tag=")) {
		f.Tag = ""
	}
	f.trim(&f.Requires, func(name string) bool { return !f.accepts(setting(name + "=")) })
	for _, name := range []string{"expires", "alg", "nonce"} {
		if !f.requires(name) && !f.accepts(sending(name)) {
			f.Forbids = append(f.Forbids, name)
		}
	}
	if f.Label = cmp.Or(f.Label, defaultLabel); f.accepts(func(r *profiled) { r.Label = f.Label + "2" }) {
		f.Label = ""
	}

	once := suite.Exchange{Recipe: f.valid().with(sending("nonce"))}
	if answers := f.try(once, once); answers != nil && answers[0].Verdict == suite.Accepted && answers[1].Verdict != suite.Accepted {
		f.Nonce = profile.Once
	}
	beside := func(inputs, values string) bool {
		return f.accepts(func(r *profiled) { r.Sent = signatureFields(inputs, values) })
	}
	if beside("{label}={input}, proxy={second-input}", "{label}=:{value}:, proxy=:{second-value}:") &&
		beside("proxy={second-input}, {label}={input}", "proxy=:{second-value}:, {label}=:{value}:") {
		f.Signatures = profile.Any
	}
}

func (f *finder) findAlgorithms() {
	f.Algorithms = slices.DeleteFunc(f.allAlgorithms(), func(alg httpsig.Algorithm) bool {
		return alg != f.Algorithms[0] && !f.accepts(func(r *profiled) { r.Key = alg })
	})
	if f.covering(contentDigest) == "" {
		return
	}
	for _, algorithm := range []string{"sha-256", "sha-512"} {
		if f.accepts(having(withBody), func(r *profiled) { r.Digest = digestBy(algorithm) }) {
			f.Digests = append(f.Digests, algorithm)
		}
	}
}

// commonLimits are the times that servers tend to choose.
var commonLimits = []time.Duration{
	30 * time.Second, time.Minute, 2 * time.Minute, 3 * time.Minute, 5 * time.Minute, 8 * time.Minute, 10 * time.Minute, 15 * time.Minute,
	30 * time.Minute, time.Hour, 2 * time.Hour, 12 * time.Hour, 24 * time.Hour, 7 * 24 * time.Hour, 30 * 24 * time.Hour, 365 * 24 * time.Hour,
}

// limitOf returns the limit past which times are refused: a common one, or the two that it lies between. slack allows for a clock.
func limitOf(accepts func(time.Duration) bool, slack time.Duration) profile.Limit {
	at := slices.IndexFunc(commonLimits, func(limit time.Duration) bool { return !accepts(limit + max(slack, time.Second)) })
	switch {
	case at < 0:
		return profile.Limit{}
	case accepts(commonLimits[at] - slack):
		return profile.Limit{Least: commonLimits[at], Most: commonLimits[at]}
	case at == 0:
		return profile.Limit{Least: time.Second, Most: commonLimits[0]}
	}
	return profile.Limit{Least: commonLimits[at-1], Most: commonLimits[at]}
}

func (f *finder) findTimes() {
	if f.requires("expires") && f.requires("created") {
		lasts := func(d time.Duration) bool { return f.accepts(setting(fmt.Sprintf("expires={now+%d}", seconds(d)))) }
		if limit := limitOf(lasts, 0); limit.Least == limit.Most {
			f.MaxLifetime = limit.Most
		}
	}
	if !f.forbids("expires") && !f.accepts(setting("created={now-210}", "expires={now-200}")) && !f.accepts(setting("expires={now-200}")) {
		f.Expires = profile.Enforced
	}
	if f.MaxLifetime == 0 || f.Expires == "" { // or else an old signature has expired
		f.MaxAge = limitOf(func(age time.Duration) bool { return f.accepts(aged(age)) }, margin/2)
	}
}

// findRequests keeps the samples that the server accepts with a signature and not without. The user's routes take their place.
func (f *finder) findRequests() {
	var kept []profile.Request
	for i, request := range f.requestsTo(f.env.Settings.Deployment) {
		sample := func(r *profiled) { r.Sample = i + 1 }
		if i == 0 || f.accepts(sample) && !f.accepts(sample, unsigned) {
			kept = append(kept, request)
		}
	}
	f.Requests = kept
}
