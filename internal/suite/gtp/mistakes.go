package gtp

import (
	"crypto/ed25519"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Mistakes holds those that a turn can be signed with: the common ones, and those that only GTP's base allows.
var Mistakes = slices.Concat(forge.OfAnyRequest, forge.Mistakes{
	{
		Name: "leaves the query out of @path", Also: []string{"the query left out"}, Fix: "@path is the request target as sent, query included",
		Base: forge.OnValue("@path", forge.WithoutQuery),
	},
	{
		Name: "leaves out the method and the path", Also: []string{"no method or path"}, Fix: "the base starts with @method and @path",
		Base: without("@method", "@path"),
	},
	{
		Name: "sorts the fields", Also: []string{"the fields in alphabetical order"},
		Fix: "fields are in the protocol's order, from gtp-version to gtp-commit",
		Base: forge.OnLines(func(b []string) []string {
			slices.SortFunc(b[2:len(b)-3], func(x, y string) int { return strings.Compare(nameOf(x), nameOf(y)) })
			return b
		}),
	},
	{
		Name: "puts the parameters before the fields", Also: []string{"the parameters before the fields"},
		Fix:  "@created, @nonce and @keyid come last",
		Base: forge.OnLines(func(b []string) []string { return slices.Concat(b[:2], b[len(b)-3:], b[2:len(b)-3]) }),
	},
	{
		Name: "sorts the parameters", Also: []string{"the parameters in alphabetical order"}, Fix: "the last lines are @created, @nonce, @keyid",
		Base: forge.OnLines(func(b []string) []string {
			slices.Reverse(b[len(b)-2:])
			return b
		}),
	},
	{
		Name: "leaves out the parameters", Also: []string{"no parameters"}, Fix: "the base ends with @created, @nonce and @keyid",
		Base: without("@created", "@nonce", "@keyid"),
	},
	{
		Name: "quotes the nonce and the keyid", Also: []string{"quotes around the nonce and keyid"}, Fix: "@nonce and @keyid lose their quotes",
		Base: func(b forge.Base) string {
			quote := func(v string) string { return `"` + v + `"` }
			return b.With("@nonce", quote).With("@keyid", quote).String()
		},
	},
	{
		Name: "leaves out gtp-version", Also: []string{"gtp-version left out"}, Fix: "every GTP field that is present is covered",
		Base: without(ref.FieldVersion),
	},
	{Name: "leaves out the digest", Also: []string{"the digest left out"}, Fix: "content-digest is covered", Base: without(ref.FieldDigest)},
	{
		Name: "leaves out empty fields", Also: []string{"empty fields left out"}, Fix: "a field that is present has a line, even if it is empty",
		Base: forge.OnLines(func(b []string) []string {
			return slices.DeleteFunc(b, func(line string) bool { return line == nameOf(line)+": " })
		}),
	},
	{
		Name: "writes empty lines for absent fields", Also: []string{"empty lines for absent fields"},
		Fix: "only fields that are present have a line", Base: forge.OnLines(withEveryField),
	},
	{
		Name: "puts colons around the signature", Also: []string{"colons around the signature"}, Fix: "the signature is bare base64",
		Text: func(s string) string { return ":" + s + ":" },
	},
}, forge.InURL, forge.InEd25519)

// linesOf returns a base as a mistake takes it.
func linesOf(base ref.Base) forge.Base {
	lines := make([]string, len(base))
	for i, line := range base {
		lines[i] = line.Name + ": " + line.Value
	}
	return forge.Base{Lines: lines}
}

func nameOf(line string) string {
	name, _, _ := strings.Cut(line, ": ")
	return name
}

func without(names ...string) func(forge.Base) string {
	return forge.OnLines(func(b []string) []string {
		return slices.DeleteFunc(b, func(line string) bool { return slices.Contains(names, nameOf(line)) })
	})
}

func withEveryField(b []string) []string {
	for i, name := range turnFields {
		if at := 2 + i; nameOf(b[at]) != name {
			b = slices.Insert(b, at, name+": ")
		}
	}
	return b
}

// afterSigning holds the mistakes that can be made of a finished signature.
var afterSigning = Mistakes.Where(func(m forge.Mistake) bool { return m.Bytes != nil || m.Text != nil })

// mangled returns the text of a signature after one of those.
func mangled(text string, mistake forge.Mistake) string {
	if mistake.Bytes == nil {
		return mistake.Text(text)
	}
	signature, _ := base64.StdEncoding.DecodeString(text) // what an earlier edit spoiled is made up with zeros
	whole := make([]byte, ed25519.SignatureSize)
	copy(whole, signature)
	return mistake.Encode(mistake.Bytes(whole))
}
