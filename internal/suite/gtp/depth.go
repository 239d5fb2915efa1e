package gtp

import (
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// turnsInDepth describes the suite "gtp" to package depth.
func turnsInDepth() depth.Subject {
	plain := samples(carrier.Shape{})
	valid := plain.Valid.(Turn)
	notCalls := depth.Rule{On: []core.Carrier{core.Adapter, core.Hook, core.Gate}}
	body := depth.Rule{
		ID: ruleSyntax, On: []core.Carrier{core.Adapter, core.Gate}, Needs: []string{capabilityBody}, MustWith: capabilityBody,
	}
	untrusted := valid.Clone()
	untrusted.Fields[ref.FieldSession] = `cred="trusts-nobody"`
	plain.Stopped = append(plain.Stopped, suite.Sample{Fault: "a driver that is not trusted is let in", Recipe: untrusted})
	value := valid.Clone()
	value.JSON = true

	return depth.Subject{
		Suite: Name, Valid: valid, Stopped: plain.Stopped, Signed: depth.Rule{ID: ruleIdentity},
		Parts: slices.Concat([]depth.Part{
			{Name: "path", Noun: "the path", Holds: depth.URLText, Rule: notCalls, Make: valid.changing(PartPath, deploy.UsualPath+"/", "")},
			{Name: "query", Noun: "the query", Holds: depth.URLText, Rule: notCalls, Make: valid.changing(PartPath, deploy.UsualPath+"?q=", "")},
			depth.ManyParameters(notCalls, valid.changing(PartPath, deploy.UsualPath+"?", "")),
			{Name: "field", Noun: "a field", Holds: depth.AnyText, Make: valid.changing(ref.FieldPrincipal, `sub="`, `"`)},
			{Name: "body", Noun: "the body", Rule: body, Most: depth.Large, Holds: depth.AnyText, Make: valid.changing(PartBody, "", "")},
		}, depth.JSONParts(body, value.changing(PartBody, "", ""))),
		Replays: &depth.Replays{
			Rule: depth.Rule{ID: ruleFresh},
			WithNonce: func(suffix string) suite.Recipe {
				t := valid.Clone()
				t.Nonce = new("{nonce}" + suffix)
				return t
			},
			Lasting: []depth.Lasting{{Recipe: valid, For: 300 * time.Second}},
		},
	}
}

// callsInDepth describes "gtp-mcp". Its nonces are kept with those of other turns, which "gtp" floods.
func callsInDepth() depth.Subject {
	plain := callSamples(carrier.Shape{})
	valid := plain.Valid.(Turn)
	return depth.Subject{
		Suite: CallsName, Valid: valid, Stopped: plain.Stopped, Signed: depth.Rule{ID: ruleIdentity},
		Parts: depth.JSONParts(depth.Rule{ID: ruleSyntax}, valid.changing(PartBody, "", "")),
	}
}

// changing returns the Make of a [depth.Part] whose text stands between two others in the path, the body or a field.
func (t Turn) changing(part, before, after string) func(signed, sent string) suite.Recipe {
	return func(signed, sent string) suite.Recipe {
		made := t.Clone()
		switch value := before + signed + after; part {
		case PartPath:
			made.Path = value
		case PartBody:
			made.Body = new(core.Bytes(value))
		default:
			made.Fields[part] = value
		}
		if sent == signed {
			return made
		}
		return made.after(Edit{Do: Set, Part: part, Value: before + sent + after})
	}
}
