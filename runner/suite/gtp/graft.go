package gtp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// canonical returns JSON in canonical form, and any other text as it is.
func canonical[T ~string | ~[]byte](text T) string {
	if form, err := canon.Lossless([]byte(text)); err == nil {
		return string(form)
	}
	return string(text)
}

// isAboutBody reports whether the turn says anything of its body or digest.
func (t Turn) isAboutBody() bool {
	_, hasDigest := t.Fields[ref.FieldDigest]
	return t.Body != nil || t.Hashed != nil || t.NoDigest || hasDigest || slices.ContainsFunc(t.After, func(e Edit) bool {
		return e.Part == PartBody || e.Do == Rehash || strings.EqualFold(e.Part, ref.FieldDigest)
	})
}

// graftBodies makes each body of the turn one that its action is likely to
// accept. It returns a [*core.Skip] if two that differed would then be the same.
func (t *Turn) graftBodies() (err error) {
	if _, literal := t.Fields[ref.FieldDigest]; literal {
		return nil // the digest that the case wrote is of the body that it wrote
	}
	origins := map[string]string{}
	move := func(text string) string {
		grafted := graft(text, t.action.sample)
		if origin, seen := origins[canonical(grafted)]; seen && origin != canonical(text) {
			err = core.Cannot("the sample of %s already has what it changes", t.action.name)
		}
		origins[canonical(grafted)] = canonical(text)
		return grafted
	}
	if t.Body == nil && t.Call && t.Hashed == nil {
		origins["{}"] = "{}" // what absent arguments hash as
	}
	for _, body := range []**core.Bytes{&t.Body, &t.Hashed} {
		if *body != nil {
			*body = new(core.Bytes(move(string(**body))))
		}
	}
	for i, e := range t.After {
		if e.Part == PartBody && e.Do == Set && !strings.Contains(e.Value, "{value}") {
			t.After[i].Value = move(e.Value)
		}
	}
	return err
}

// misfitArguments stands for arguments that a tool's schema is sure not to take, if it refuses anything.
const misfitArguments = `{"gtp-conform":[["misfit"]]}`

// graft joins a case's JSON object to a sample. The case's own members keep
// their spelling, so texts that differ still differ in the same way, and a
// canonical text stays canonical. The usual arguments become the sample itself,
// and an empty object stays empty.
func graft(text, sample string) string {
	if text == defaultArguments {
		return sample
	}
	var own, given map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &own) != nil || json.Unmarshal([]byte(sample), &given) != nil || len(own) == 0 || given == nil {
		return text
	}
	if text == misfitArguments {
		for name := range given {
			given[name] = own["gtp-conform"]
		}
	}
	form, err := canon.Lossless([]byte(text))
	isCanonical := err == nil && string(form) == text
	if sku := own["sku"]; err == nil && len(own) == 1 && isText(sku) {
		if varied, ok := vary(given, sku); ok && isCanonical {
			return varied
		} else if ok {
			return "{ " + varied[1:]
		}
	}
	maps.DeleteFunc(given, func(name string, _ json.RawMessage) bool { return own[name] != nil })
	if len(given) == 0 {
		return text
	}
	rest, _ := core.Marshal(given) // it was decoded from JSON
	joined := strings.Replace(text, "{", string(rest[:len(rest)-1])+",", 1)
	if isCanonical {
		return canonical(joined)
	}
	return joined
}

// vary returns the sample that stands for {"sku": value}: itself for the usual
// value, and otherwise with the value added to its first text, which keeps to most schemas.
func vary(sample map[string]json.RawMessage, value json.RawMessage) (text string, ok bool) {
	varied := maps.Clone(sample)
	if canonical(`{"sku":`+string(value)+`}`) != defaultArguments {
		names := slices.Sorted(maps.Keys(sample))
		at := slices.IndexFunc(names, func(name string) bool { return isText(sample[name]) })
		if at < 0 {
			return "", false
		}
		first := sample[names[at]]
		varied[names[at]] = slices.Concat(first[:len(first)-1], []byte("-"), value[1:])
	}
	encoded, err := core.Marshal(varied)
	return canonical(encoded), err == nil
}

func isText(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"`)) }

// isSample reports whether a body is, for an application, the sample.
func isSample(body []byte, sample core.Sample) bool {
	return canonical(body) == canonical(sample)
}

// contentType returns the media type of a request's body.
func (d *draft) contentType() string {
	usual := "application/octet-stream"
	if json.Valid(d.body) {
		usual = "application/json"
	}
	if route := d.action.route; route != nil && json.Valid(d.body) == json.Valid([]byte(route.Body)) {
		return cmp.Or(route.ContentType, usual)
	}
	return usual
}
