package gtp

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxShownBody is as much of a body as a failure shows.
const maxShownBody = 400

// describe starts a message with all that is for people rather than for the target.
func (t Turn) describe(d *draft, base []byte) carrier.Message {
	m := carrier.Message{Lines: t.lines(d), Base: base}
	if t.Call || t.JSON {
		m.Hashed = d.hashed
	}
	return m
}

// lines shows the envelope, and then in brackets how it was made and sent.
func (t Turn) lines(d *draft) []core.Line {
	lines := []core.Line{{Text: "@method: " + d.method}, {Text: "@path: " + d.path}}
	for _, f := range d.fields {
		lines = append(lines, core.Line{Text: f.name + ": " + f.value, Role: t.lineRole(f.name)})
	}
	if d.action.Name != "" {
		lines = append(lines, d.action.Line())
	}
	note := func(label, text string) { lines = append(lines, core.Line{Text: "(" + label + "): " + text}) }
	if d.tool != "" {
		note("tool", d.tool)
	}
	if d.body != nil {
		note("body", string(d.body[:min(len(d.body), maxShownBody)]))
	}
	if d.hashed != nil && !bytes.Equal(d.hashed, d.body) {
		note("digest is of", string(d.hashed[:min(len(d.hashed), maxShownBody)]))
	}
	if t.Mistake != "" {
		note("signed by", t.Key+", with the mistake: "+t.Mistake)
	} else {
		note("signed by", t.Key)
	}
	if t.Offset != 0 {
		note("created", strconv.FormatInt(t.Offset, 10)+" s from the start of the case")
	}
	for _, e := range t.After {
		note("after signing", strings.TrimSpace(string(e.Do)+" "+cmp.Or(e.Part, e.Value)))
	}
	if carry, _ := plainjson.Marshal(t.Carry); string(carry) != "{}" {
		note("carried with", string(carry))
	}
	return lines
}

// lineRole marks as noise a field that signing made and that the case left alone.
func (t Turn) lineRole(name string) core.LineRole {
	var madeBySigning bool
	switch name {
	case ref.FieldCapability:
		return core.Essential
	case ref.FieldSignature:
		madeBySigning = true
	case ref.FieldSignatureInput:
		madeBySigning = t.Created == nil && t.Nonce == nil && t.KeyID == nil && t.Layout == ""
	case ref.FieldDigest:
		madeBySigning = t.Fields[ref.FieldDigest] == ""
	}
	if madeBySigning && !slices.ContainsFunc(t.After, func(e Edit) bool { return e.Part == name }) {
		return core.Noise
	}
	return ""
}
