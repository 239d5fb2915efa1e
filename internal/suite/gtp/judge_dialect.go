package gtp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/shell"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// shown returns the settings that the capture shows, and leaves the others empty.
func (t *judged) shown() (d ref.Dialect) {
	if t.allows(t.dialect.DigestAfter) {
		d.DigestAfter = cmp.Or(t.dialect.DigestAfter, ref.FieldCommit)
	} else if t.places != nil {
		d.DigestAfter = t.places[0]
	}
	// An envelope for another capability was moved from another call, and shows nothing about this one.
	if claims, _ := ref.ParseTurn(t.envelope); t.call == nil || claims.Slug == "" || claims.Slug != t.call.Tool {
		return d
	}
	d.CallMethod = t.envelope.Method
	if at := strings.LastIndex(t.envelope.Path, t.call.Tool); at >= 0 {
		d.CallPath = t.envelope.Path[:at] + "{tool}" + t.envelope.Path[at+len(t.call.Tool):]
	}
	digest, hasDigest := t.field(ref.FieldDigest), t.hasDigest()
	for _, form := range ref.AbsentArgumentForms() {
		body, hashed := ref.Dialect{AbsentArguments: form}.AbsentBody()
		if t.arguments() == nil && hashed == hasDigest && (!hashed || digest == ref.Digest(body)) {
			d.AbsentArguments = form
		}
	}
	return d
}

// allows reports whether the signature verifies with the digest in a place.
func (t *judged) allows(place string) bool {
	return slices.Contains(t.places, cmp.Or(place, ref.FieldCommit))
}

// derive completes the settings that the user gave with those that the capture shows.
func (t *judged) derive() ref.Dialect {
	given, shown := t.dialect, t.shown()
	return ref.Dialect{
		DigestAfter:     cmp.Or(given.DigestAfter, shown.DigestAfter),
		CallMethod:      cmp.Or(given.CallMethod, shown.CallMethod),
		CallPath:        cmp.Or(given.CallPath, shown.CallPath),
		AbsentArguments: cmp.Or(given.AbsentArguments, shown.AbsentArguments),
	}
}

// settings lists the signer's settings, and returns the flags for those in use that are not the defaults.
func (t *judged) settings(j *suite.Judgement) string {
	// What fails its signature may have been changed since, and shows nothing of its signer.
	untrusted := t.envelope.Fields == nil || t.keyKnown() && t.proof == nil
	// Outside an MCP call, the only setting is where the digest goes.
	nothingOdd := t.call == nil && (t.places == nil || t.allows(ref.FieldCommit))
	if untrusted || nothingOdd {
		return ""
	}
	shown := t.shown()
	usualMethod, usualPath := ref.Dialect{}.CallTarget("{tool}")
	usualAbsent, _ := ref.Dialect{}.AbsentBody()
	list := []struct{ flag, shown, used, usual, lacking string }{
		{"--digest-after", shown.DigestAfter, t.dialect.DigestAfter, ref.FieldCommit, "it takes a digest, and a key that verifies the signature"},
		{"--call-method", shown.CallMethod, t.dialect.CallMethod, usualMethod, "it takes a call whose capability is its tool"},
		{"--call-path", shown.CallPath, t.dialect.CallPath, usualPath, "it takes a signed path with the tool's name in it"},
		{"--absent-arguments", shown.AbsentArguments, t.dialect.AbsentArguments, string(usualAbsent), "it takes a call signed with no arguments"},
	}
	if t.call == nil {
		list = list[:1]
	}

	var lines, flags []string
	for _, s := range list {
		switch s.shown {
		case "":
			lines = append(lines, fmt.Sprintf("%-18s  not shown: %s", s.flag, s.lacking))
		case s.usual:
			lines = append(lines, fmt.Sprintf("%-18s  %s (the default)", s.flag, s.shown))
		default:
			lines = append(lines, fmt.Sprintf("%-18s  %s", s.flag, s.shown))
		}
		if s.used != "" && s.used != s.usual {
			flags = append(flags, s.flag, shell.Quote(s.used))
		}
	}
	if others := slices.DeleteFunc(slices.Clone(t.places), func(place string) bool { return place == shown.DigestAfter }); len(others) > 0 {
		lines = append(lines, fmt.Sprintf("The digest could as well follow %s; a turn with all ten fields would tell.", strings.Join(others, " or ")))
	}
	if flags != nil {
		lines = append(lines, fmt.Sprintf("To test it: gtp-conform run %s ...", strings.Join(flags, " ")))
	}
	j.Remarks = append(j.Remarks, suite.Remark{Heading: "The signer's settings, where the protocol leaves them open", Lines: lines})
	return strings.Join(flags, " ")
}
