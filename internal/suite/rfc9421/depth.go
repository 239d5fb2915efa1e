package rfc9421

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// placing puts one text in a recipe's base, and another in its message.
type placing func(r *Recipe, signed, sent string)

// libraryInDepth describes to package depth what a library is sent.
func libraryInDepth() depth.Subject {
	library := []core.Carrier{core.Adapter}
	part := func(name, noun, section string, most int, holds depth.Alphabet, placings ...placing) depth.Part {
		made := func(signed, sent string) suite.Recipe {
			r := plainest
			for _, place := range placings {
				place(&r, signed, sent)
			}
			return r
		}
		rule := depth.Rule{ID: "RFC9421-" + section, On: library, Needs: made("x", "x").(Recipe).Policy.needs()}
		return depth.Part{Name: name, Noun: noun, Rule: rule, Most: most, Holds: holds, Make: made}
	}
	parts := []depth.Part{
		part("path", "the path", "2.2.6", 0, depth.URLText, inTarget("/", `"@path": /`)),
		part("query", "the query", "2.2.7", 0, depth.URLText, inTarget("/stock?q=", `"@query": ?q=`)),
		part("query-param", "a query parameter", "2.2.8", 0, depth.Letters, inTarget("/stock?q=", `"@query-param";name="q": `)),
		part("target-uri", "the target URI", "2.2.2", 0, depth.URLText, inTarget("/", `"@target-uri": https://shop.example/`)),
		part("field", "a field", "2.1", depth.Large, depth.HeaderText, inField),
		part("field-lines", "one of a field's many lines", "2.1", 300, depth.Letters, inLines),
		part("member", "a member of a Dictionary", "2.1.2", 0, depth.HeaderText, inMember),
		part("trailer", "a trailer", "2.1.4", 0, depth.Letters, inTrailer),
		part("components", "one of many covered fields", "2.5", 300, depth.Letters, inComponents),
		part("parameter", "a parameter", "2.3", 0, depth.HeaderText, inParameter),
		part("body", "the body", "7.2.8", depth.Large, depth.AnyText, inBody),
		part("response-field", "a response's field", "2.1", 0, depth.HeaderText, asResponse, inField),
		part("response-body", "a response's body", "7.2.8", 0, depth.AnyText, asResponse, inBody),
		part("request-field", "a field of a response's request", "2.4", 0, depth.Letters, inField, asResponse),
	}
	for _, alg := range httpsig.Algorithms() {
		if alg != httpsig.Ed25519 {
			by := func(r *Recipe, _, _ string) { r.Key = string(alg) }
			parts = append(parts, part("field-by-"+string(alg), "a field that is signed by "+string(alg), "3.3", 0, depth.Letters, by, inField))
		}
	}

	unsigned, forged := plainest, plainest
	unsigned.Sent, forged.Mistake = forge.Fields{{Name: "Other", Value: "1"}}, forge.OtherBytes
	return depth.Subject{
		Suite: Name, Valid: plainest, Signed: depth.Rule{ID: "RFC9421-3.2", On: library}, Parts: parts,
		Stopped: []suite.Sample{{Fault: "the check is skipped", Recipe: unsigned}, {Fault: "a forged signature is accepted", Recipe: forged}},
	}
}

func inTarget(target, line string) placing {
	return func(r *Recipe, signed, sent string) {
		r.Message.Target, r.Covers = target+sent, []string{line + signed}
	}
}

func inField(r *Recipe, signed, sent string) {
	r.Message.Headers.Add("Note", sent)
	r.Covers = []string{`"note": ` + signed}
}

func inLines(r *Recipe, signed, sent string) {
	for letter := range strings.SplitSeq(sent, "") {
		r.Message.Headers.Add("Note", letter)
	}
	r.Covers = []string{`"note": ` + strings.Join(strings.Split(signed, ""), ", ")}
}

func inMember(r *Recipe, signed, sent string) {
	r.FieldTypes = httpsig.FieldTypes{"note": "dictionary"}
	r.Message.Headers.Add("Note", `a="`+sent+`"`)
	r.Covers = []string{`"note";key="a": "` + signed + `"`}
}

func inTrailer(r *Recipe, signed, sent string) {
	r.Message.Trailers.Add("Note", sent)
	r.Covers = []string{`"note";tr: ` + signed}
}

// inComponents has a field for each letter.
func inComponents(r *Recipe, signed, sent string) {
	for _, line := range depth.Each(sent, "f%d: %c") {
		name, value, _ := strings.Cut(line, ": ")
		r.Message.Headers.Add(name, value)
	}
	r.Covers = depth.Each(signed, `"f%d": %c`)
	if len(sent) > len(signed) {
		r.SentInput = "(" + strings.Join(depth.Each(sent, `"f%[1]d"`), " ") + ")" + defaultParams
	}
}

func inParameter(r *Recipe, signed, sent string) {
	r.Params = defaultParams + `;nonce="` + signed + `"`
	r.SentInput = `("@method")` + defaultParams + `;nonce="` + sent + `"`
}

func inBody(r *Recipe, signed, sent string) {
	digest := forge.ContentDigest([]byte(signed))
	if r.Message.Status == 0 {
		r.Message.Method = http.MethodPost
	}
	r.Message.Body, r.Policy.Digest, r.Covers = core.Bytes(sent), true, []string{`"content-digest": ` + digest}
	r.Message.Headers.Add(httpsig.FieldContentDigest, digest)
}

// asResponse makes the message the request of a response, which covers what the request did.
func asResponse(r *Recipe, _, _ string) {
	r.Message, r.Covers = forge.Message{Status: http.StatusOK, Request: new(r.Message)}, slices.Clone(r.Covers)
	for i, line := range r.Covers {
		r.Covers[i] = strings.Replace(line, `": `, `";req: `, 1)
	}
}

// inDepth describes the suite under a profile to package depth: what follows from its samples, and the headers that a signer may add.
func (p demands) inDepth(s *suite.Suite) depth.Subject {
	subject := depth.OfGate(s, cmp.Or(p.MaxAge.Least, time.Minute))
	covering := func(name, signed, sent string) []func(*profiled) {
		return []func(*profiled){before(name, sent), seenAs(name, signed), adding(name)}
	}
	field := func(signed, sent string) suite.Recipe { return p.valid().with(covering("x-note", signed, sent)...) }
	fields := func(signed, sent string) suite.Recipe {
		r := p.valid()
		for i := range min(len(signed), len(sent)) {
			r = r.with(covering(fmt.Sprint("f", i), signed[i:i+1], sent[i:i+1])...)
		}
		if len(sent) > len(signed) { // it is listed, but was not signed
			r = r.with(before("more", "1"))
			r.SentInput = `({others}"more")` + p.params().String()
		}
		return r
	}
	late := func(signed, sent string) suite.Recipe {
		r := p.valid().with(covering("x-note", "1", "1")...)
		for i := range len(signed) {
			r.After = append(r.After, edit{Part: fmt.Sprint("f", i), Value: new("1")})
		}
		if sent != signed {
			r.After = append(r.After, edit{Part: "x-note", Value: new("2"), Again: true})
		}
		return r
	}
	parameter := func(name, start string) func(signed, sent string) suite.Recipe {
		return func(signed, sent string) suite.Recipe {
			r, params := p.valid().with(setting(name+`="`+start+signed+`"`)), p.params()
			params.Set(name, `"`+start+sent+`"`)
			r.SentInput = "({demanded})" + params.String()
			return r
		}
	}
	subject.Parts = append(subject.Parts,
		depth.Part{Name: "nonce", Noun: "the nonce", Rule: subject.Signed, Make: parameter("nonce", "{nonce}")},
		depth.Part{Name: "parameter", Noun: "a parameter", Rule: subject.Signed, Holds: depth.HeaderText, Make: parameter("note", "")},
		depth.Part{Name: "field", Noun: "a covered field", Rule: subject.Signed, Holds: depth.HeaderText, Make: field},
		depth.Part{Name: "components", Noun: "one of many covered fields", Rule: subject.Signed, Most: depth.ManyHeaders, Make: fields},
		depth.Part{Name: "headers", Noun: "a covered field's last line, after many headers", Rule: subject.Signed, Most: depth.ManyHeaders, Make: late},
	)
	return subject
}
