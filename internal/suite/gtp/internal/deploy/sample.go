package deploy

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Two bodies that cases use and that have a meaning of their own on a deployment.
const (
	// UsualBody is that of a case that is not about its body. It stands for the sample.
	UsualBody = `{"sku":"A-1"}`
	// MisfitBody stands for one that a schema is sure to reject, if it rejects anything.
	MisfitBody = `{"gtp-conform":[["misfit"]]}`
)

// canonical returns JSON in canonical form, and any other text as it is.
func canonical[T ~string | ~[]byte](text T) string {
	if form, err := canon.Lossless([]byte(text)); err == nil {
		return string(form)
	}
	return string(text)
}

// IsSample reports whether an application would take a body for the sample.
func IsSample(body []byte, sample core.Sample) bool { return canonical(body) == canonical(sample) }

// Grafter makes each body of one turn a body that its action is likely to accept.
type Grafter struct {
	action Action
	// origins holds what each result was made from, both in canonical form.
	origins map[string]string
	merged  bool
}

// Grafter returns a grafter for a turn that goes to this action.
func (a Action) Grafter() *Grafter { return &Grafter{action: a, origins: map[string]string{}} }

// Graft joins a case's JSON object to the sample. The case's own members keep
// their spelling, so texts that differ still differ in the same way, and a
// canonical text stays canonical. An empty object, and any other text, stays as it is.
func (g *Grafter) Graft(body string) string {
	grafted := graft(body, g.action.Sample)
	if origin, seen := g.origins[canonical(grafted)]; seen && origin != canonical(body) {
		g.merged = true
	}
	g.origins[canonical(grafted)] = canonical(body)
	return grafted
}

// Err returns a [*carrier.Skip] if two bodies that differed have become the same.
func (g *Grafter) Err() error {
	if g.merged {
		return carrier.Cannot("the sample of %s already has what it changes", g.action.Name)
	}
	return nil
}

type object map[string]json.RawMessage

func graft(body, sample string) string {
	if body == UsualBody {
		return sample
	}
	var own, given object
	if json.Unmarshal([]byte(body), &own) != nil || json.Unmarshal([]byte(sample), &given) != nil || len(own) == 0 || given == nil {
		return body
	}
	if body == MisfitBody {
		for name := range given {
			given[name] = own["gtp-conform"]
		}
	}
	form, err := canon.Lossless([]byte(body))
	isCanonical := err == nil && string(form) == body

	if sku := own["sku"]; err == nil && len(own) == 1 && isText(sku) {
		varied, ok := vary(given, sku)
		switch {
		case ok && isCanonical:
			return varied
		case ok:
			return "{ " + varied[1:] // the space keeps it uncanonical
		}
	}

	maps.DeleteFunc(given, func(name string, _ json.RawMessage) bool { return own[name] != nil })
	if len(given) == 0 {
		return body
	}
	rest, _ := plainjson.Marshal(given) // it was decoded from JSON
	joined := strings.Replace(body, "{", strings.TrimSuffix(string(rest), "}")+",", 1)
	if isCanonical {
		return canonical(joined)
	}
	return joined
}

// vary returns the sample that stands for {"sku": value}: itself for the usual
// value, and otherwise with the value added to its first text, which keeps to most schemas.
func vary(sample object, value json.RawMessage) (text string, ok bool) {
	varied := maps.Clone(sample)
	if canonical(`{"sku":`+string(value)+`}`) != UsualBody {
		names := slices.Sorted(maps.Keys(sample))
		at := slices.IndexFunc(names, func(name string) bool { return isText(sample[name]) })
		if at < 0 {
			return "", false
		}
		first := sample[names[at]]
		varied[names[at]] = slices.Concat(first[:len(first)-1], []byte("-"), value[1:])
	}
	encoded, err := plainjson.Marshal(varied)
	return canonical(encoded), err == nil
}

func isText(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"`)) }
