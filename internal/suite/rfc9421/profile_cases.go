package rfc9421

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// demandCases makes the cases that break each demand of a profile alone, and those that only just keep it.
type demandCases struct {
	demands
	// file is the profile's name or path.
	file  string
	cases []suite.Case
}

func (p demands) casesOfDemands(file string) []suite.Case {
	g := &demandCases{demands: p, file: file}
	g.ofComponents()
	g.ofParameters()
	g.ofKeys()
	g.ofTimes()
	return g.cases
}

// about starts the case of a demand. The first words of its name must be enough to tell it from the others.
func (g *demandCases) about(d profile.Demand, name, title string) suite.Case {
	c := suite.Case{About: core.About{
		ID: Name + "/" + string(d) + "/" + strings.ReplaceAll(name, "@", "at-"), Suite: Name, Rules: []string{ruleOf(d)},
		Level: core.Must, Basis: core.Promised, Title: title, Claim: g.claim(d), Source: g.file,
	}}
	if line := g.Line(d); line > 0 {
		c.Source += ":" + strconv.Itoa(line)
	}
	return c
}

func (p demands) claim(d profile.Demand) string {
	return demandTexts[d].says + " (" + p.SourceOf(d) + ")"
}

// keeps adds a valid request.
func (g *demandCases) keeps(d profile.Demand, name, title string, changes ...func(*profiled)) {
	c, r := g.about(d, name, title), g.valid().with(changes...)
	if c.Exchanges = []suite.Exchange{{Recipe: r, Want: accepted}}; r.Optional {
		c.Level = core.Should
	}
	g.cases = append(g.cases, c)
}

// breaks adds a request that must be refused, unless the profile leaves that open. It returns the case, to be completed.
func (g *demandCases) breaks(d profile.Demand, name, title, hint string, changes ...func(*profiled)) *suite.Case {
	c, r := g.about(d, name, title), g.valid().with(changes...)
	if c.Level = g.level(d); c.Level == "" {
		return &c
	}
	c.Hint, c.Exchanges, c.Control = hint, []suite.Exchange{{Recipe: r, Want: refused}}, r.control()
	g.cases = append(g.cases, c)
	return &g.cases[len(g.cases)-1]
}

// control is the valid request that a recipe was made from.
func (r profiled) control() *suite.Exchange {
	valid := r.of.valid()
	valid.With, valid.Sample = r.With, r.Sample
	return &suite.Exchange{Recipe: valid, Want: accepted}
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// casesOfRoutes shows for each of the user's routes that it is served, and guarded.
func (p demands) casesOfRoutes(to core.Deployment) (cases []suite.Case) {
	if len(to.Routes) == 0 {
		return nil
	}
	taken := map[string]int{}
	for i, route := range p.requestsTo(to) {
		named, valid := route.Method+" "+route.Path, p.valid()
		valid.Sample = i + 1
		slug := strings.Trim(notInID.ReplaceAllString(strings.ToLower(named), "-"), "-")
		if taken[slug]++; taken[slug] > 1 {
			slug += "." + strconv.Itoa(taken[slug])
		}
		add := func(name, title string, want []suite.Want, changes ...func(*profiled)) {
			cases = append(cases, suite.Case{
				About: core.About{
					ID: Name + "/routes/" + slug + "." + name, Suite: Name, Rules: []string{"RFC9421-3.2"}, Level: core.Must, Basis: core.Promised,
					Title: named + " " + title, Claim: "Each route is behind the check",
				},
				Control: valid.control(), Exchanges: []suite.Exchange{{Recipe: valid.with(changes...), Want: want}},
			})
		}
		add("valid", "takes a valid request", accepted)
		add("unsigned", "refuses a request that is not signed", refused, unsigned)
		add("forged", "refuses a forged signature", refused, func(r *profiled) { r.Mistake = forge.OtherBytes })
		if route.Body != "" && p.binds(p.demandFor(canDigest)) {
			add("body", "refuses another body than was signed", refused, seenAs(partBody, "{old} "))
		}
	}
	return cases
}

func (g *demandCases) ofComponents() {
	const hint = "Before verifying, compare the signature's list of components with the profile's, name by name."
	for i, request := range g.requests()[1:] {
		number := strconv.Itoa(i + 2)
		ofSample := func(r *profiled) { r.Sample = i + 2 }
		g.keeps(profile.Covers, "request-"+number, "Valid request "+number+" is accepted", ofSample)
		g.cases[len(g.cases)-1].Hint = "If the server has no such route, give its own with --route, or change the profile's requests."
		if len(g.Covers) > 0 {
			g.breaks(profile.Covers, "nothing-"+number, "A signature of request "+number+" that covers nothing is refused",
				hint, ofSample, dropping("*"))
		}
		m := forge.Message{Target: request.Path, Body: core.Bytes(request.Body)}
		for name, value := range request.Headers {
			m.Headers.Add(name, value)
		}
		for _, required := range g.coverage(&m) {
			name := required.component
			g.breaks(required.demand, "without-"+number+"."+name, "A signature of request "+number+" that does not cover "+name+" is refused",
				hint, ofSample, dropping(name))
		}
	}
	if len(g.Covers) > 0 {
		g.breaks(profile.Covers, "nothing", "A signature that covers nothing is refused", hint, dropping("*"))
		const good = "{input}"
		forged := "({demanded})" + strings.Replace(g.params().String(), "{nonce}", "{nonce}x", 1)
		const alike = "x{label}=%s, {label}x=%[1]s, {label}=%s" // a search of the text for the label finds another first
		for _, order := range []struct{ name, inputs, values string }{
			{"before", "x=" + forged + ", {label}=" + good, "x=:{bad-value}:, {label}=:{value}:"},
			{"after", "{label}=" + good + ", x=" + forged, "{label}=:{value}:, x=:{bad-value}:"},
			{"labelled-like", fmt.Sprintf(alike, forged, good), fmt.Sprintf(alike, ":{bad-value}:", ":{value}:")},
		} {
			g.breaks(profile.Covers, "by-a-forgery-"+order.name,
				"A signature does not cover what a forged one "+strings.ReplaceAll(order.name, "-", " ")+" it lists",
				"Run every check on one and the same signature.", dropping(g.Covers...),
				func(r *profiled) { r.Sent = signatureFields(order.inputs, order.values) })
		}
	}

	seen := map[string]bool{}
	each := func(d profile.Demand, components []string, with func(name string) string) {
		for _, name := range components {
			if !seen[name] {
				seen[name] = true
				g.ofComponent(d, name, hint, having(with(name)))
			}
		}
	}
	each(profile.Covers, g.Covers, func(string) string { return "" })
	each(profile.CoversWithBody, g.CoversWithBody, func(string) string { return withBody })
	each(profile.CoversWithQuery, g.CoversWithQuery, func(string) string { return withQuery })
	each(profile.CoversIfSent, g.CoversIfSent, func(name string) string { return name })

	for _, name := range g.CoversIfSent {
		if isMade(name) || g.covering(name) != "" {
			continue
		}
		for _, value := range []struct{ name, text string }{{"lower-case", "{old-lower}"}, {"other-value", "x {old}"}} {
			g.breaks(profile.CoversIfSent, value.name+"."+name, name+" must be covered whatever it says", "Go by its name, and not by its value.",
				having(name), before(name, value.text), dropping(name))
		}
		absent := []edit{{Part: name}}
		g.keeps(profile.CoversIfSent, "not-sent."+name, name+" need not be covered if it is not sent",
			optional, func(r *profiled) { r.Before = absent })
	}
	if d := g.covering("@query"); d == profile.CoversWithQuery {
		g.keeps(d, "signed", "A request whose query is signed is accepted", having(withQuery))
		g.breaks(d, "added", "A query that was added after signing is refused", hint, having(withQuery),
			func(r *profiled) { r.Seen = []edit{{Part: partQuery}} })
	}
	if d := g.covering(contentDigest); d != "" {
		g.ofBody(d)
	}
}

func (g *demandCases) ofComponent(d profile.Demand, name, hint string, chosen func(*profiled)) {
	without := []func(*profiled){chosen, dropping(name)}
	g.breaks(d, "without."+name, "A signature that does not cover "+name+" is refused", hint, without...)
	g.breaks(d, "in-parameter."+name, "It is not enough to mention "+name+" in a parameter",
		"Parse Signature-Input, and look in its list of components. Do not search its text.",
		append(without, setting(`nonce="{nonce} \"`+name+`\" `+name+`"`))...)
	if name[0] == '@' {
		return
	}
	g.breaks(d, "longer-name."+name, "A header whose name starts with "+name+" does not stand in for it", "Compare whole names.",
		append(without, before(name+"-copy", "1"), adding(name+"-copy"))...)
	if isMade(name) {
		return
	}
	const rebuild = "Build the base from the headers that arrived, with every line of each."
	g.breaks(d, "changed."+name, "A change of "+name+" is noticed", rebuild, chosen, seenAs(name, "{old}0"))
	g.breaks(d, "shortened."+name, "A part of "+name+" does not pass for the whole", rebuild, chosen, seenAs(name, ""))
}

func (g *demandCases) ofBody(d profile.Demand) {
	const hint = "If a request has a body, require that the signature covers content-digest, and compare that with the bytes of the body."
	uncovered := []func(*profiled){having(withBody), dropping(contentDigest)}
	noDigest := func(r *profiled) { r.After = []edit{{Part: contentDigest}} }
	g.breaks(d, "no-digest", "A body with no digest is refused", hint, append(uncovered, noDigest)...)
	g.breaks(d, "swapped-uncovered", "A body that was replaced under a digest that is not covered is refused", hint,
		append(uncovered, seenAs(partBody, "{old} "))...)
	g.breaks(d, "added", "A body that was added after signing is refused", hint, having(withBody), seenAs(partBody, ""))
	g.breaks(d, "other-member", "A digest that stands beside the covered member vouches for nothing", hint, append(uncovered, func(r *profiled) {
		r.Digest, r.Lines = "x-sum=:AQI=:, "+digestBy("sha-256")+", "+digestBy("sha-512"), []string{`"content-digest";key="x-sum": :AQI=:`}
	})...)
	g.breaks(d, "old-digest", "The Digest header of older drafts does not stand in for Content-Digest", hint,
		append(uncovered, before("Digest", "SHA-256=AAAA"), adding("digest"), noDigest)...)

	for i, algorithm := range []string{"sha-256", "sha-512"} {
		by := []func(*profiled){having(withBody), func(r *profiled) { r.Digest = digestBy(algorithm) }}
		switch listed := slices.Index(g.Digests, algorithm); {
		case listed > 0:
			g.keeps(profile.Digests, algorithm, "A digest by "+algorithm+" is accepted", by...)
		case listed == 0, g.Digests == nil && i == 0: // the valid request has it
		case g.Digests == nil || g.level(profile.Digests) == "":
			g.keeps(profile.Digests, algorithm, "A digest by "+algorithm+" may be accepted", append(by, optional)...)
		default:
			g.breaks(profile.Digests, algorithm, "A digest by "+algorithm+" alone is refused", "Require one of the profile's digests.", by...)
		}
	}
}

func (g *demandCases) ofParameters() {
	for _, param := range usualParams {
		name, _, _ := strings.Cut(param, "=")
		switch {
		case name == "tag" && g.Tag != "":
		case g.requires(name):
			g.breaks(profile.Requires, "without."+name, "A signature with no "+name+" is refused",
				"Refuse a signature that lacks it, rather than skip the check that reads it.", setting(name+"="))
		case g.forbids(name):
			g.breaks(profile.Forbids, "with."+name, "A signature with "+name+" is refused", "Refuse it even if its value is right.", sending(name))
		case name == "created" && g.MaxAge.Most != 0:
			c := g.breaks(profile.MaxAge, "ageless", "A signature with no created is refused", "It has no age to limit.", setting("created="))
			c.Level = core.Should
		case g.params().Get(name) != "" && name != "keyid":
			g.keeps(profile.Requires, "without."+name, "A signature with no "+name+" may be accepted", optional, setting(name+"="))
		case name != "keyid":
			g.keeps(profile.Forbids, "with."+name, "A signature with "+name+" may be accepted", optional, sending(name))
		}
	}
	if g.Tag != "" {
		const hint = "Require the tag parameter, and compare the whole of it."
		g.breaks(profile.Tag, "absent", "A signature with no tag is refused", hint, setting("tag="))
		g.breaks(profile.Tag, "other", "A signature with another tag is refused", hint, setting(`tag="another-protocol"`))
		g.breaks(profile.Tag, "longer", "A tag that only starts with the right one is refused", hint, setting(`tag="{tag}-2"`))
		g.breaks(profile.Tag, "empty", "An empty tag is refused", hint, setting(`tag=""`))
		g.breaks(profile.Tag, "other-parameter", "A parameter whose name ends in tag is not the tag", hint, setting("tag=", `x-tag="{tag}"`))
	}
	if g.Label != "" {
		g.breaks(profile.Label, "other", "A signature under another label is refused", "Verify only the signature with the profile's label.",
			func(r *profiled) { r.Label = g.Label + "2" })
		g.breaks(profile.Label, "ends-alike", "A signature whose label ends in the profile's is refused", "Compare the whole label.",
			func(r *profiled) { r.Label = "x" + g.Label })
	} else {
		g.keeps(profile.Label, "other", "A signature under another label may be accepted", optional, func(r *profiled) { r.Label = "payment" })
	}
}

func (g *demandCases) ofKeys() {
	for _, alg := range g.allAlgorithms()[1:] {
		by := func(r *profiled) { r.Key = alg }
		if slices.Contains(g.Algorithms, alg) {
			g.keeps(profile.Algorithms, "by."+string(alg), "A signature by "+string(alg)+" is accepted", by)
			continue
		}
		c := g.breaks(profile.Algorithms, "by."+string(alg), "A signature by "+string(alg)+" is refused, even from a trusted key",
			"Check the algorithm of the key against the profile's list.", by)
		// A server may as well refuse to start with such a key. One that the user started does not have it.
		c.Setup, c.Control, c.Level = foreignKeys, nil, core.Should
		c.Exchanges = []suite.Exchange{{Recipe: g.valid().with(by), Want: []suite.Want{{Verdict: suite.Refused}, {Verdict: suite.NoVerdict}}}}
	}

	const hint = "Look the key up by the whole keyid, and verify with no other."
	g.keeps(profile.KeyID, "second-signer", "Another trusted signer is accepted", optional, func(r *profiled) { r.Signer = secondSigner })
	g.breaks(profile.KeyID, "stranger", "A key that nobody has published is refused", hint, func(r *profiled) { r.Signer = stranger })
	g.breaks(profile.KeyID, "empty", "An empty keyid names no key", hint, setting(`keyid=""`))
	g.breaks(profile.KeyID, "inherited", "A name that every object has names no key", hint, setting(`keyid="constructor"`))
	if g.KeyID != profile.KeyIDURL { // where a longer fragment names the same document
		g.breaks(profile.KeyID, "longer", "A keyid that only starts with a trusted one is refused", hint, setting(`keyid="{keyid}-2"`))
	}
}

// margin keeps a case away from a limit on time, by more than a message takes to arrive.
const margin = 20 * time.Second

func (g *demandCases) ofTimes() {
	if age := g.MaxAge; age.Most != 0 {
		const hint = "Compare created with your clock, in seconds."
		young := min(age.Least, cmp.Or(g.MaxLifetime, age.Least))
		young -= min(margin, young)
		old := age.Most + margin
		g.keeps(profile.MaxAge, "young", fmt.Sprintf("A signature that is %v old is accepted", young), aged(young))
		g.breaks(profile.MaxAge, "old", fmt.Sprintf("A signature that is %v old is refused", old), hint, aged(old))
		g.breaks(profile.MaxAge, "old-unexpired", "An expires that is still ahead does not lift the limit", hint, aged(old), sending("expires"))
	}
	if lifetime := g.MaxLifetime; lifetime != 0 {
		lasting := func(d time.Duration) func(*profiled) { return setting(fmt.Sprintf("expires={now+%d}", seconds(d))) }
		const hint = "Compare the time from created to expires with the limit."
		g.breaks(profile.MaxLifetime, "longer", "A signature that lasts a second too long is refused", hint, lasting(lifetime+time.Second))
		g.breaks(profile.MaxLifetime, "for-ever", "A signature that lasts a century is refused", hint, lasting(100*365*24*time.Hour))
	}
	if g.Expires == profile.Enforced && !g.forbids("expires") {
		g.keeps(profile.Expires, "ahead", "A signature is accepted before it expires", sending("expires"))
		g.breaks(profile.Expires, "lately", "A signature that expired 200 seconds ago is refused", "Compare expires with your clock.",
			setting("expires={now-200}"), func(r *profiled) {
				if !g.forbids("created") {
					setting("created={now-210}")(r)
				}
			})
	}
}
