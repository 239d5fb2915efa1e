// Package explain shows why a signed message is accepted or refused.
//
// [Capture] takes what an implementer has in hand: a GTP envelope, an MCP call,
// or a raw HTTP message signed by GTP or RFC 9421. [Case] takes a case of any
// suite. Both show the signature base and the checks in order. The reference
// verifiers decide; this package only searches for the cause when they refuse.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
)

// Options say what a capture is judged against. With none, only its base is shown.
type Options struct {
	Substrate *gtp.Substrate
	// Keys are tried as well as the substrate's, whatever keyid the message names.
	Keys []Key
	// Dialect holds the settings that are known. The others are derived from the capture.
	Dialect gtp.Dialect
	// Body, if not nil, is the body of an envelope that was captured without it.
	Body []byte
	// At is when to judge. If zero, it is the substrate's time or the present.
	At time.Time
	// Scheme is that of the connection, which a raw request does not show.
	Scheme string
}

// Outcome sums up an explanation.
type Outcome int

// The outcomes, which are also the command's exit codes.
const (
	// Sound means that the signature verifies, and that every check which could be made holds.
	Sound Outcome = iota
	// Stopped means that the message is refused or held.
	Stopped
	// Unjudged means that no key was given to check the signature with.
	Unjudged
)

// Explanation is text for a terminal, in which nothing from the message can act.
type Explanation struct {
	Outcome Outcome
	// Base is the exact signature base, or nil if there is none. Of several, it is the first.
	Base []byte

	text strings.Builder
}

// Capture explains a message. An error means that the text is no message at all.
func Capture(ctx context.Context, text []byte, o Options) (*Explanation, error) {
	if err := o.Dialect.Validate(); err != nil {
		return nil, err
	}
	c, err := parse(text)
	if err != nil {
		return nil, err
	}
	e := new(Explanation)
	if c.message != nil {
		o.Scheme = cmp.Or(o.Scheme, c.scheme, "https")
		e.httpsig(c, o)
		return e, nil
	}
	return e, e.gtp(ctx, c, o)
}

func (e *Explanation) String() string { return strings.TrimPrefix(e.text.String(), "\n") }

// maxLineBytes shows any real header or envelope whole, and not a padded body.
const maxLineBytes = 4000

func (e *Explanation) heading(format string, args ...any) {
	e.text.WriteString("\n" + clean(fmt.Sprintf(format, args...)) + "\n")
}

func (e *Explanation) line(format string, args ...any) {
	if text := clean(fmt.Sprintf(format, args...)); text != "" {
		e.text.WriteString("  " + text)
	}
	e.text.WriteByte('\n')
}

// section writes a heading and its lines, unless there are none.
func (e *Explanation) section(heading string, lines ...string) {
	if strings.Join(lines, "") != "" {
		e.heading("%s", heading)
		for _, line := range lines {
			e.line("%s", line)
		}
	}
}

func clean(text string) string { return reports.Clean(clip.Text(text, maxLineBytes)) }

// base shows a signature base. Its lines are given apart, so that a line break inside one is seen.
func (e *Explanation) base(base []byte, lines []string) {
	if e.Base == nil {
		e.Base = base
	}
	form := ""
	if len(lines) > 1 {
		form = ": lines joined by LF, none at the end"
	}
	e.section(fmt.Sprintf("Signature base (%d bytes%s)", len(base), form), lines...)
}

// mark says how a check went.
type mark string

const (
	holds     mark = "ok"
	fails     mark = "FAIL"
	held      mark = "HELD"
	unchecked mark = "?"
	// advised marks what a verifier may refuse, though the protocol does not say that it must.
	advised mark = "note"
)

// Sentences that the checks of both protocols give.
const (
	createdInMilliseconds = "created is in milliseconds, and should be in seconds"
	compareBases          = "Have the signer print its base, and compare that with the one above; --base prints the exact bytes."
	noBody                = "it has a digest, but no body was given to check it against: see --body"
)

func (e *Explanation) check(m mark, demand, detail string) {
	if m == fails || m == held {
		e.Outcome = Stopped
	}
	e.line("%-5s %s", m, demand)
	if detail != "" {
		e.line("      -> %s", detail)
	}
}

// age says how far from now a message was created.
func age(created, now time.Time) string {
	gap := now.Sub(created).Round(time.Second)
	span := gap.Abs().String()
	if days := max(now.Unix()-created.Unix(), created.Unix()-now.Unix()) / (24 * 60 * 60); days > 1 {
		span = fmt.Sprintf("%d days", days)
	}
	if gap < 0 {
		return "it is dated " + span + " in the future"
	}
	return "it is stale, created " + span + " ago"
}

// inMilliseconds reports whether a Unix time is of this era only when read as milliseconds.
func inMilliseconds(created int64) bool { return created >= 1e12 && created < 1e13 }
