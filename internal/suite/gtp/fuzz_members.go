package gtp

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// rewrite is a way to change the text of any field that has members.
type rewrite struct {
	name string
	text func(gofuzz.Continue, string) string
	do   func(field string, c suite.Change) string
}

// unknownMember is one that every verifier ignores.
const unknownMember = "note"

var rewrites = []rewrite{
	{"insert text", grammar.Text, func(field string, c suite.Change) string { return c.Splice(field) }},
	{"add an unknown member", grammar.Text, func(field string, c suite.Change) string { return withMember(field, unknownMember, `"`+c.Text+`"`) }},
	{"add a member with an odd name", oddName, func(field string, c suite.Change) string { return c.Text + "=1; " + field }},
	{"add an empty piece", nil, onMember(func(name, value string, _ suite.Change) string { return name + "=" + value + ";" })},
	{"put spaces around an equals sign", nil, onMember(func(name, value string, _ suite.Change) string { return name + "  = " + value })},
	{"leave out the spaces", nil, func(field string, _ suite.Change) string { return strings.ReplaceAll(field, "; ", ";") }},
	{"swap bare and quoted", nil, onMember(func(name, value string, _ suite.Change) string {
		if bare := strings.Trim(value, `"`); bare != value {
			return name + "=" + bare
		}
		return name + `="` + value + `"`
	})},
	{"reverse the members", nil, func(field string, _ suite.Change) string {
		pieces := strings.Split(field, "; ")
		slices.Reverse(pieces)
		return strings.Join(pieces, "; ")
	}},
	{"drop a member", nil, func(field string, c suite.Change) string {
		pieces := strings.Split(field, "; ")
		at := c.N % len(pieces)
		return strings.Join(slices.Delete(pieces, at, at+1), "; ")
	}},
	{"drop a member's name", nil, onMember(func(_, value string, _ suite.Change) string { return value })},
	{"empty a member", nil, onMember(func(name, _ string, _ suite.Change) string { return name + "=" })},
	{"give a member twice", nil, onMember(func(name, value string, c suite.Change) string {
		other := value
		if known := values[name]; known != nil {
			other = known[c.N/8%len(known)]
		}
		return name + "=" + other + "; " + name + "=" + value
	})},
	{"escape a character of a value", nil, onMember(func(name, value string, c suite.Change) string {
		bare := strings.Trim(value, `"`)
		if bare == "" || bare[0] > unicode.MaxASCII {
			return name + "=" + value
		}
		return name + "=" + fmt.Sprintf([]string{`"%%%02X%s"`, `"\%c%s"`, `'%c%s'`}[c.N/8%3], bare[0], bare[1:])
	})},
	{"write a value in capitals", nil, onMember(func(name, value string, _ suite.Change) string { return name + "=" + strings.ToUpper(value) })},
	{"write a name in capitals", nil, onMember(func(name, value string, _ suite.Change) string { return strings.ToUpper(name) + "=" + value })},
}

// styles are ways to write a member that change nothing. A parser that trips over one reads no value, or another.
var styles = map[string]func(name, bare string) string{
	"quoted":               func(name, bare string) string { return name + `="` + bare + `"` },
	"bare":                 func(name, bare string) string { return name + "=" + bare },
	"spaced":               func(name, bare string) string { return name + " =  " + bare },
	"after an empty piece": func(name, bare string) string { return "; " + name + "=" + bare },
	"after a longer name":  func(name, bare string) string { return "x" + name + "=0; " + name + "=" + bare },
	"before a longer name": func(name, bare string) string { return name + "=" + bare + "; x" + name + "=0" },
}

// restyle writes each member of a field in a style.
func restyle(field, style string) string {
	pieces := strings.Split(field, "; ")
	for i, piece := range pieces {
		if name, value, isMember := strings.Cut(piece, "="); isMember {
			pieces[i] = styles[style](name, strings.Trim(value, `"`))
		}
	}
	return strings.Join(pieces, "; ")
}

func oddName(c gofuzz.Continue, _ string) string {
	return grammar.Pick(c, grammar.Pick(c, grammar.Inherited...), grammar.Pick(c, "trustMask", "sessionMask", "approved", "level"),
		grammar.Text(c, ""))
}

// onMember changes the one member that the change's number picks.
func onMember(change func(name, value string, c suite.Change) string) func(string, suite.Change) string {
	return func(field string, c suite.Change) string {
		pieces := strings.Split(field, "; ")
		at := c.N % len(pieces)
		name, value, _ := strings.Cut(pieces[at], "=")
		pieces[at] = change(name, value, c)
		return strings.Join(pieces, "; ")
	}
}

// withMember gives a member of a field a value.
func withMember(field, name, value string) string {
	pieces := slices.DeleteFunc(strings.Split(field, "; "), func(piece string) bool { return piece == "" || strings.HasPrefix(piece, name+"=") })
	return strings.Join(append(pieces, name+"="+value), "; ")
}

// readMembers returns the members of a field, or nil if verifiers may differ on what they are.
func readMembers(r *grammar.Ruling, field string) ref.Members {
	if hasControl(field) {
		return nil // noted with the rest of the signature base
	}
	if strings.ContainsFunc(field, func(c rune) bool { return c != ' ' && (unicode.IsSpace(c) || unicode.IsControl(c) || c == '\ufeff') }) {
		r.Add(grammar.Open, ruleSyntax, "a field holds white space that some trim and some do not")
		return nil
	}
	members := ref.Members{}
	for piece := range strings.SplitSeq(field, ";") {
		name, value, hasValue := strings.Cut(piece, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
			value = value[1 : len(value)-1]
		}
		_, repeated := members[name]
		force, problem := grammar.Hardening, ""
		switch {
		case name == "" && !hasValue:
			continue
		case strings.Contains(name, `"`) || strings.Contains(value, `"`):
			problem = "a field has a stray quote"
		case !hasValue:
			problem = `a field has a piece with no "="`
		case repeated:
			problem = "a member is given twice"
		case name == "":
			force, problem = grammar.Open, "a member has no name"
		case slices.Contains(grammar.Inherited, name) || slices.Contains(grammar.Inherited, value):
			r.Add(grammar.Soft, "", grammar.InheritedName)
		}
		if problem != "" {
			r.Add(force, ruleSyntax, problem)
			return nil
		}
		members[name] = value
	}
	return members
}

func hasControl(text string) bool {
	return strings.ContainsFunc(text, func(c rune) bool { return c < ' ' && c != '\t' || c == unicode.MaxASCII })
}
