package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Issue writes a page of Markdown about one cause of a run, which can be filed with the makers of the target as it is.
// It leaves out the target's name, command and stderr, and its messages are signed with published test keys.
func Issue(w io.Writer, r *core.Report, c Cause) error {
	var m markdown
	first := c[0]
	f, again := first.Failure, reproductionOf(r, first)
	m.block("# %s", prose(capital(c.Summary())))
	m.block("## The requirement")
	m.block("> %s", prose(strings.TrimPrefix(first.Claim+": "+first.Title, ": ")))
	source := fmt.Sprintf("Rule %s. %s", prose(strings.Join(first.Rules, ", ")), bases[first.Basis])
	if again.Spec != "" {
		source += " See <" + again.Spec + ">."
	}
	m.block("%s", source)

	m.block("## What happens")
	m.block("%s", fenced(Screen{}.row("wanted", 0, f.Wanted)+Screen{}.row("got", 0, f.Got, f.Detail)+Screen{}.differs(f.Diff)+
		Screen{}.row("version", 0, strings.Join(f.Versions, ", "))))
	if first.Hint != "" {
		m.block("%s", prose(first.Hint))
	}
	if f.NeedsOthers {
		m.block("The message alone does not show this: it takes other traffic, before it or at the same time.")
	} else if first.Races {
		m.block("This is a race: send the messages at the same moment, and more than once.")
	}
	for i, message := range again.Messages {
		if i < len(again.Messages)-1 {
			m.section("Sent before it", message)
		} else {
			m.section("The message", message)
		}
	}
	m.section("Its signature base", again.Base)
	if again.Messages != nil {
		m.reproduction(r.Carrier, again)
	} else if _, weSigned := starts[r.Carrier]; !weSigned { // what we sent has the run's own keys
		m.section("The message", strings.Join(sentLines(f), "\n"))
	}
	m.block("---")
	m.block("Found by gtp-conform %s in the case %s%s.", prose(r.Tool), code(first.ID), strings.TrimSuffix(fmt.Sprint(" and ", len(c)-1, " alike"), " and 0 alike"))
	_, err := io.WriteString(w, strings.TrimSuffix(m.out.String(), "\n"))
	return err
}

// reproductionOf returns that of a result or else of its cause, which has only one even if some of its failures are known.
func reproductionOf(r *core.Report, result *core.Result) *core.Reproduction {
	again := result.Failure.Reproduction
	for _, other := range r.Cases {
		if other.Failure != nil && other.Cause != "" && other.Cause == result.Cause {
			again = cmp.Or(again, other.Failure.Reproduction)
		}
	}
	return cmp.Or(again, &core.Reproduction{})
}

var bases = map[core.Basis]string{
	core.Promised:    "The protocol's own documents say so.",
	core.Observed:    "The protocol's original implementation does so.",
	core.Hardening:   "This is advice: the protocol does not demand it.",
	core.Unconfirmed: "This is a reading of the protocol that could not be confirmed.",
}

// starts says how a script finds each kind of target.
var starts = map[core.Carrier]string{
	core.Adapter: "Give the library the message above, which is JSON, and the set-up if there is one.",
	core.Hook:    "Save the set-up as `setup.json`, set `COMMAND` to the hook's command, and run the script.",
	core.Gate:    "Start the server on the set-up, set `URL` to its origin, such as `http://127.0.0.1:8080`, and run the script.",
	core.MCP: "Save the set-up as `setup.json`. Set `COMMAND` to the server's command or, on HTTP, " +
		"start it on that set-up and set `URL` to its endpoint. Then run the script.",
}

func (m *markdown) reproduction(carrier core.Carrier, again *core.Reproduction) {
	m.block("## To reproduce it")
	m.block("%s The public keys are in the set-up or in the message, and are for tests only. The clock must read %d: "+
		"if the set-up does not see to that, use `TZ=UTC faketime '%s'`.", starts[carrier], again.Time, time.Unix(again.Time, 0).UTC().Format(time.DateTime))
	if again.Script != "" {
		m.block("%s", fenced(cleanLines(again.Script)))
	}
	if len(again.Setup) > len("null") {
		m.block("<details><summary>The set-up</summary>\n\n%s\n\n</details>", fenced(cleanLines(again.Setup)))
	}
}

func (m *markdown) section(heading, text string) {
	if text != "" {
		m.block("### %s\n\n%s", heading, fenced(cleanLines(strings.ReplaceAll(text, "\r\n", "\n"))))
	}
}
