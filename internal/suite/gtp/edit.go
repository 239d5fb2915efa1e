package gtp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Edit is a change made after signing.
type Edit struct {
	Do Change `json:"do"`
	// Part is a field's name, or one of the parts below.
	Part  string `json:"part,omitempty"`
	Value string `json:"value,omitempty"`
}

// The parts of a message that are not fields.
const (
	PartMethod = "method"
	PartPath   = "path"
	PartTool   = "tool"
	// PartBody is also the arguments of a call.
	PartBody = "body"
	// PartEvery stands for each field, where they are renamed or removed.
	PartEvery = "every field"
)

// Change is a kind of edit.
type Change string

// The kinds of edit.
const (
	// Set gives the part a value, in which {value} stands for the old one.
	Set    Change = "set"
	Remove Change = "remove"
	// Repeat adds a field with a value, even if there is one of that name.
	Repeat Change = "repeat"
	// Split makes two fields of one, at its first ", ".
	Split Change = "split"
	// Raw gives a field a JSON value that is not a string.
	Raw Change = "raw"
	// Upper writes a field's name in upper case.
	Upper Change = "upper"
	// Fold removes a field and appends its line of the signature base to the line before.
	Fold Change = "fold"
	// Reverse sends the fields in reverse order.
	Reverse Change = "reverse"
	// Rehash replaces content-digest with the digest of the body as it now is.
	Rehash Change = "rehash"
	// Mangle spoils the signature in the way that Value names: one of afterSigning.
	Mangle Change = "mangle"
)

func (e Edit) sets(part string) bool { return e.Do == Set && e.Part == part }

func (e Edit) apply(t Turn, d *draft) error {
	switch {
	case e.sets(PartMethod):
		d.method = d.expand(e.Value, d.method)
	case e.sets(PartPath):
		d.path = d.expand(e.Value, d.path)
	case e.sets(PartTool):
		d.tool = d.expand(e.Value, d.tool)
	case e.sets(PartBody):
		d.body = t.pad(d.expand(e.Value, string(d.body)))
	case e.Part == PartBody && e.Do == Remove:
		d.body = nil
	case e.Do == Rehash:
		d.set(ref.FieldDigest, func(string) string { return ref.Digest(d.body) })
	case e.Do == Reverse:
		slices.Reverse(d.fields)
	case e.Do == Mangle:
		mistake, err := afterSigning.Find(cmp.Or(e.Value, "nothing"))
		if err != nil {
			return err
		}
		d.set(ref.FieldSignature, func(text string) string { return mangled(text, mistake) })
	default:
		e.Value = string(t.pad(e.Value))
		return e.applyToField(d)
	}
	return nil
}

func (e Edit) applyToField(d *draft) error {
	named := func(f field) bool { return f.name == e.Part || e.Part == PartEvery }
	at := slices.IndexFunc(d.fields, named)
	if at < 0 && (e.Do == Split || e.Do == Fold) {
		return fmt.Errorf("the turn has no %s to %s", e.Part, e.Do)
	}
	switch e.Do {
	case Set:
		d.set(e.Part, func(old string) string { return d.expand(e.Value, old) })
	case Remove:
		d.fields = slices.DeleteFunc(d.fields, named)
	case Repeat:
		d.fields = append(d.fields, field{name: e.Part, value: d.expand(e.Value, d.get(strings.ToLower(e.Part)))})
	case Split:
		first, second, _ := strings.Cut(d.fields[at].value, ", ")
		d.fields = slices.Replace(d.fields, at, at+1, field{name: e.Part, value: first}, field{name: e.Part, value: second})
	case Raw:
		d.fields = append(slices.DeleteFunc(d.fields, named), field{name: e.Part, value: e.Value, raw: true})
	case Upper:
		for i, f := range d.fields {
			if named(f) {
				d.fields[i].name = strings.ToUpper(f.name)
			}
		}
	case Fold:
		before := &d.path
		if at > 0 {
			before = &d.fields[at-1].value
		}
		*before += "\n" + e.Part + ": " + d.fields[at].value
		d.fields = slices.Delete(d.fields, at, at+1)
	default:
		return fmt.Errorf("there is no edit %q", e.Do)
	}
	return nil
}

func (d *draft) get(name string) string {
	if at := slices.IndexFunc(d.fields, func(f field) bool { return f.name == name }); at >= 0 {
		return d.fields[at].value
	}
	return ""
}

func (d *draft) set(name string, change func(old string) string) {
	if at := slices.IndexFunc(d.fields, func(f field) bool { return f.name == name }); at >= 0 {
		d.fields[at].value = change(d.fields[at].value)
		return
	}
	d.fields = append(d.fields, field{name: name, value: change("")})
}
