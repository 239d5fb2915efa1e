package gtp

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Mistake is a way in which implementations get the signature wrong. The zero Mistake is none.
type Mistake struct {
	// Name completes "signed with".
	Name string
	// Fix says what is right instead.
	Fix string
	// Milliseconds puts created in milliseconds.
	Milliseconds bool

	lines  func(ref.Base) ref.Base
	text   func([]byte) []byte
	encode func([]byte) string
}

// Signed returns the bytes that are signed, under this mistake, in place of a base.
func (m Mistake) Signed(base ref.Base) []byte {
	if m.lines != nil {
		base = m.lines(slices.Clone(base))
	}
	if m.text != nil {
		return m.text(base.Bytes())
	}
	return base.Bytes()
}

// Encode returns the signature field under this mistake.
func (m Mistake) Encode(signature []byte) string {
	if m.encode != nil {
		return m.encode(signature)
	}
	return base64.StdEncoding.EncodeToString(signature)
}

// Mistakes lists the usual ones.
var Mistakes = []Mistake{
	{Name: "the query left out", Fix: "@path is the request target as sent, query included", lines: changing("@path", func(v string) string {
		target, _, _ := strings.Cut(v, "?")
		return target
	})},
	{Name: "the path percent-decoded", Fix: "@path keeps its percent-escapes", lines: changing("@path", func(v string) string {
		if decoded, err := url.PathUnescape(v); err == nil {
			return decoded
		}
		return v
	})},
	{Name: "the path cleaned", Fix: "@path is not normalised", lines: changing("@path", path.Clean)},
	{Name: "the method in lower case", Fix: "@method is upper-cased", lines: changing("@method", strings.ToLower)},
	{
		Name: "no method or path", Fix: "the base starts with @method and @path",
		lines: without(func(l ref.Line) bool { return l.Name == "@method" || l.Name == "@path" }),
	},
	{
		Name: "the fields in alphabetical order", Fix: "fields are in the protocol's order, from gtp-version to gtp-commit",
		lines: func(b ref.Base) ref.Base {
			slices.SortFunc(b[2:len(b)-3], func(x, y ref.Line) int { return strings.Compare(x.Name, y.Name) })
			return b
		},
	},
	{Name: "the parameters before the fields", Fix: "@created, @nonce and @keyid come last", lines: func(b ref.Base) ref.Base {
		return slices.Concat(b[:2], b[len(b)-3:], b[2:len(b)-3])
	}},
	{Name: "the parameters in alphabetical order", Fix: "the last lines are @created, @nonce, @keyid", lines: func(b ref.Base) ref.Base {
		slices.Reverse(b[len(b)-2:])
		return b
	}},
	{Name: "no parameters", Fix: "the base ends with @created, @nonce and @keyid", lines: func(b ref.Base) ref.Base { return b[:len(b)-3] }},
	{Name: "quotes around the nonce and keyid", Fix: "@nonce and @keyid lose their quotes", lines: func(b ref.Base) ref.Base {
		quote := func(v string) string { return `"` + v + `"` }
		return changing("@keyid", quote)(changing("@nonce", quote)(b))
	}},
	{
		Name: "gtp-version left out", Fix: "every GTP field that is present is covered",
		lines: without(func(l ref.Line) bool { return l.Name == ref.FieldVersion }),
	},
	{Name: "the digest left out", Fix: "content-digest is covered", lines: without(func(l ref.Line) bool { return l.Name == ref.FieldDigest })},
	{
		Name: "empty fields left out", Fix: "a field that is present has a line, even if it is empty",
		lines: without(func(l ref.Line) bool { return l.Value == "" }),
	},
	{Name: "empty lines for absent fields", Fix: "only fields that are present have a line", lines: withEveryField},
	{Name: "a newline at the end", Fix: "the base has no final LF", text: func(b []byte) []byte { return append(b, '\n') }},
	{
		Name: "CRLF between lines", Fix: "lines are joined by a single LF",
		text: func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) },
	},
	{Name: "the base hashed first", Fix: "Ed25519 signs the base itself", text: func(b []byte) []byte { sum := sha256.Sum256(b); return sum[:] }},
	{Name: "URL-safe base64", Fix: "the signature is in standard base64", encode: base64.RawURLEncoding.EncodeToString},
	{Name: "padded URL-safe base64", Fix: "the signature is in standard base64", encode: base64.URLEncoding.EncodeToString},
	{Name: "hexadecimal", Fix: "the signature is in standard base64", encode: hex.EncodeToString},
	{
		Name: "colons around the signature", Fix: "the signature is bare base64",
		encode: func(s []byte) string { return ":" + base64.StdEncoding.EncodeToString(s) + ":" },
	},
	{Name: "created in milliseconds", Fix: "created is in seconds", Milliseconds: true},
}

// mistakeNamed returns one of [Mistakes], or none for no name.
func mistakeNamed(name string) (Mistake, error) {
	if name == "" {
		return Mistake{}, nil
	}
	var names []string
	for _, m := range Mistakes {
		if m.Name == name {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return Mistake{}, fmt.Errorf("a turn cannot be signed with %q: choose from %s", name, strings.Join(names, "; "))
}

func changing(name string, change func(string) string) func(ref.Base) ref.Base {
	return func(b ref.Base) ref.Base {
		for i := range b {
			if b[i].Name == name {
				b[i].Value = change(b[i].Value)
			}
		}
		return b
	}
}

func without(drop func(ref.Line) bool) func(ref.Base) ref.Base {
	return func(b ref.Base) ref.Base { return slices.DeleteFunc(b, drop) }
}

func withEveryField(b ref.Base) ref.Base {
	at := 2
	for _, name := range signingOrder[:slices.Index(signingOrder, ref.FieldDigest)] {
		if b[at].Name != name {
			b = slices.Insert(b, at, ref.Line{Name: name})
		}
		at++
	}
	return b
}
