package rfc9421

import (
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// toSign heads the line that shows what a target was asked to sign.
const toSign = "to sign"

// show returns the lines by which a failure presents the message.
func (d *draft) show() []core.Line {
	var lines []core.Line
	add := func(role core.LineRole, format string, args ...any) {
		lines = append(lines, core.Line{Text: fmt.Sprintf(format, args...), Role: role})
	}
	for _, m := range []*forge.Message{d.Message.Request, &d.Message} {
		switch {
		case m == nil:
			continue
		case m.Status != 0:
			add("", "response: %d", m.Status)
		default:
			add("", "request: %s %s over %s", m.Method, m.Target, m.Scheme)
		}
		for _, line := range m.Headers {
			add(d.roleOf(line), "%s: %s", line.Name, line.Value)
		}
		for _, line := range m.Trailers {
			add(d.roleOf(line), "trailer %s: %s", line.Name, line.Value)
		}
		if len(m.Body) > 0 {
			add("", "body: %s", m.Body)
		}
	}
	switch {
	case d.Operation == OpSign:
		add(core.Essential, "%s: %s, by %s", toSign, d.signature.Input(), d.key.Alg)
	case !d.Signed:
		for _, line := range d.signature.Lines {
			add(core.Essential, "signed: %s", line)
		}
	}
	if d.Mistake != "" {
		add("", "signer: %s, with %s", d.Mistake, d.key.Alg)
	}
	if d.Policy.needs() != nil {
		policy, _ := plainjson.Marshal(d.Policy) // it holds only text and numbers
		add("", "policy: %s", policy)
	}
	return lines
}

func (d *draft) roleOf(line forge.Field) core.LineRole {
	if d.Sent == nil && strings.EqualFold(line.Name, httpsig.FieldSignature) {
		return core.Noise
	}
	return ""
}

// rightBase returns the base that a target's is compared with to explain a failure,
// or nil if there is none. No verdict depends on it.
func (d *draft) rightBase(input Input) []byte {
	if d.Operation != OpSign {
		base, _ := referenceBase(input)
		return base
	}
	if d.Lists != "" {
		return nil
	}
	return []byte(d.signature.Base().String())
}
