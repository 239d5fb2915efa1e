package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/text/shell"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// shown returns the settings that the capture shows, and leaves the others empty.
func (t *turn) shown(found finding) (d gtp.Dialect) {
	if found.allows(t.dialect.DigestAfter) {
		d.DigestAfter = cmp.Or(t.dialect.DigestAfter, gtp.FieldCommit)
	} else if found.places != nil {
		d.DigestAfter = found.places[0]
	}
	// An envelope for another capability was moved from another call, and shows nothing about this one.
	if claims, _ := gtp.ParseTurn(t.envelope); t.call == nil || claims.Slug == "" || claims.Slug != t.call.Tool {
		return d
	}
	d.CallMethod = t.envelope.Method
	if at := strings.LastIndex(t.envelope.Path, t.call.Tool); at >= 0 {
		d.CallPath = t.envelope.Path[:at] + "{tool}" + t.envelope.Path[at+len(t.call.Tool):]
	}
	digest, hasDigest := t.field(gtp.FieldDigest)
	for _, form := range gtp.AbsentArgumentForms() {
		body, hashed := gtp.Dialect{AbsentArguments: form}.AbsentBody()
		if t.arguments() == nil && hashed == hasDigest && (!hashed || digest == gtp.Digest(body)) {
			d.AbsentArguments = form
		}
	}
	return d
}

// arguments returns those of a call, or nil if it has none.
func (t *turn) arguments() []byte {
	if string(t.call.Arguments) == "null" {
		return nil
	}
	return t.call.Arguments
}

// derive completes the settings that the user gave with those that the capture shows.
func (t *turn) derive(found finding) gtp.Dialect {
	given, shown := t.dialect, t.shown(found)
	return gtp.Dialect{
		DigestAfter:     cmp.Or(given.DigestAfter, shown.DigestAfter),
		CallMethod:      cmp.Or(given.CallMethod, shown.CallMethod),
		CallPath:        cmp.Or(given.CallPath, shown.CallPath),
		AbsentArguments: cmp.Or(given.AbsentArguments, shown.AbsentArguments),
	}
}

// settings lists the signer's settings, and returns the flags for those in use that are not the defaults.
func (e *Explanation) settings(t *turn, found finding) string {
	// What fails its signature may have been changed since, and shows nothing of its signer.
	untrusted := t.envelope.Fields == nil || t.keyKnown() && !found.verifies
	// Outside an MCP call, the only setting is where the digest goes.
	nothingOdd := t.call == nil && (found.places == nil || found.allows(gtp.FieldCommit))
	if untrusted || nothingOdd {
		return ""
	}
	shown := t.shown(found)
	usualMethod, usualPath := gtp.Dialect{}.CallTarget("{tool}")
	usualAbsent, _ := gtp.Dialect{}.AbsentBody()
	list := []struct{ flag, shown, used, usual, lacking string }{
		{"--digest-after", shown.DigestAfter, t.dialect.DigestAfter, gtp.FieldCommit, "it takes a digest, and a key that verifies the signature"},
		{"--call-method", shown.CallMethod, t.dialect.CallMethod, usualMethod, "it takes a call whose capability is its tool"},
		{"--call-path", shown.CallPath, t.dialect.CallPath, usualPath, "it takes a signed path with the tool's name in it"},
		{"--absent-arguments", shown.AbsentArguments, t.dialect.AbsentArguments, string(usualAbsent), "it takes a call signed with no arguments"},
	}
	if t.call == nil {
		list = list[:1]
	}

	e.heading("The signer's settings, where the protocol leaves them open")
	var flags []string
	for _, s := range list {
		switch s.shown {
		case "":
			e.line("%-18s  not shown: %s", s.flag, s.lacking)
		case s.usual:
			e.line("%-18s  %s (the default)", s.flag, s.shown)
		default:
			e.line("%-18s  %s", s.flag, s.shown)
		}
		if s.used != "" && s.used != s.usual {
			flags = append(flags, s.flag, shell.Quote(s.used))
		}
	}
	if others := slices.DeleteFunc(slices.Clone(found.places), func(place string) bool { return place == shown.DigestAfter }); len(others) > 0 {
		e.line("The digest could as well follow %s; a turn with all ten fields would tell.", strings.Join(others, " or "))
	}
	if flags != nil {
		e.line("To test it: gtp-conform run %s ...", strings.Join(flags, " "))
	}
	return strings.Join(flags, " ")
}
