package webbotauth

import (
	"fmt"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// inDepth describes the suite to package depth.
func inDepth() depth.Subject {
	plain := samples(carrier.Shape{})
	body := depth.Rule{ID: "WBA-BODY", Needs: []string{canBody}, MustWith: canBody}
	lasting := valid("", 1)
	lasting.Signatures[0].Params.Set("expires", "{now+295}")

	return depth.Subject{
		Suite: Name, Valid: plain.Valid, Stopped: plain.Stopped, Signed: depth.Rule{ID: plain.Rule},
		Parts: []depth.Part{
			{Name: "path", Noun: "the path", Holds: depth.URLText, Make: changing(partURL, "/pad-%s?", func(r *verifyRecipe, text string) {
				r.URL = strings.Replace(r.URL, "?", text, 1)
			})},
			{Name: "query", Noun: "the query", Holds: depth.URLText, Make: changing(partURL, "&pad=%s", func(r *verifyRecipe, text string) { r.URL += text })},
			depth.ManyParameters(depth.Rule{}, changing(partURL, "&%s", func(r *verifyRecipe, text string) { r.URL += text })),
			{Name: "field", Noun: "a covered field", Holds: depth.HeaderText, Make: changing("X-Note", "%s", func(r *verifyRecipe, text string) {
				r.cover("X-Note", text)
			})},
			{Name: "components", Noun: "one of many covered fields", Most: 300, Make: manyFields},
			{Name: "headers", Noun: "a covered field's last line, after many headers", Most: depth.ManyHeaders, Make: lineAfterHeaders},
			{Name: "parameter", Noun: "a parameter", Holds: depth.HeaderText, Make: changing(httpsig.FieldSignatureInput, `note="%s"`,
				func(r *verifyRecipe, text string) { r.Signatures[0].Params = append(r.Signatures[0].Params, text) })},
			{Name: "nonce", Noun: "the nonce", Make: changing(httpsig.FieldSignatureInput, `-%s"`,
				func(r *verifyRecipe, text string) { r.Signatures[0].Params.Set("nonce", `"{nonce}`+text) })},
			{Name: "body", Noun: "the body", Rule: body, Most: depth.Large, Holds: depth.AnyText, Make: changing(partBody, "%s",
				func(r *verifyRecipe, text string) {
					r.setBody(text)
					r.Headers.Set("Content-Type", "text/plain")
				})},
			{Name: "string", Noun: "a JSON body", Rule: body, Most: depth.Large, Make: changing(partBody, `{"note":"%s"}`, (*verifyRecipe).setBody)},
		},
		Own: []depth.Own{{Name: "freshness/digest-demanded", Rule: body, Rest: demandsARealDigest, About: core.About{
			Title: "A target that demands a digest demands one that protects the body", Claim: "Half a check is a fault",
			Hint: "Require that the signature covers Content-Digest, and that a digest in it is of an algorithm that you check.",
		}}},
		Replays: &depth.Replays{
			Rule: depth.Rule{ID: ruleReplay, Needs: []string{canReplay}, MustWith: canReplay},
			WithNonce: func(suffix string) suite.Recipe {
				r := valid("", 1)
				r.Signatures[0].Params.Set("nonce", `"{nonce}`+suffix+`"`)
				return r
			},
			// A policy may refuse the second, as it lasts too long.
			Lasting: []depth.Lasting{{Recipe: plain.Valid, For: 55 * time.Second}, {Recipe: lasting, For: 295 * time.Second}},
		},
	}
}

// changing returns the Make of a [depth.Part]. Its text is written in a format, and put in a part of the request.
func changing(part, format string, put func(r *verifyRecipe, text string)) func(signed, sent string) suite.Recipe {
	return func(signed, sent string) suite.Recipe {
		r, old := valid("", 1), fmt.Sprintf(format, signed)
		put(&r, old)
		if sent != signed {
			r.After = []requestEdit{{Part: part, Old: old, Value: new(fmt.Sprintf(format, sent))}}
		}
		return r
	}
}

func (r *verifyRecipe) cover(name, value string) {
	r.Headers.Add(name, value)
	r.Signatures[0].Covers += ` "` + strings.ToLower(name) + `"`
}

// lineAfterHeaders has an uncovered header for each letter. A change is one more line of a covered field, after them all.
func lineAfterHeaders(signed, sent string) suite.Recipe {
	r := valid("", 1)
	r.cover("X-Note", "1")
	for i := range len(signed) {
		r.After = append(r.After, requestEdit{Part: fmt.Sprint("F", i), Value: new("1")})
	}
	if sent != signed {
		r.After = append(r.After, requestEdit{Part: "X-Note", Value: new("2"), Again: true})
	}
	return r
}

// manyFields has a field for each letter.
func manyFields(signed, sent string) suite.Recipe {
	r := valid("", 1)
	for i := range min(len(signed), len(sent)) {
		name := fmt.Sprint("F", i)
		r.cover(name, signed[i:i+1])
		if sent[i] != signed[i] {
			r.After = append(r.After, requestEdit{Part: name, Value: new(sent[i : i+1])})
		}
	}
	if len(sent) > len(signed) { // it is listed, but was not signed
		r.After = []requestEdit{{Part: "More", Value: new("1")}, {Part: httpsig.FieldSignatureInput, Old: ");", Value: new(` "more");`)}}
	}
	return r
}
