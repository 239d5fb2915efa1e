package clients

import (
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/internal/text/secret"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Bounds on what a finding keeps of a request.
const (
	maxWire = 8 << 10
	maxLine = 300
)

// Finding sums up the faults of some requests, or is nil if they have none. It shows the
// one that says most, and names all, so that a known failure never hides a new one.
func Finding(requests ...Observation) *suite.Finding {
	type located struct {
		Fault
		in *Observation
	}
	var all []located
	for i := range requests {
		for _, fault := range requests[i].Faults {
			all = append(all, located{fault, &requests[i]})
		}
	}
	if all == nil {
		return nil
	}
	sort.SliceStable(all, func(i, j int) bool { return all[i].rank() < all[j].rank() })
	worst := all[0]
	var names []string
	for _, fault := range all {
		if fault.Warning == worst.Warning && !slices.Contains(names, fault.Name) {
			names = append(names, fault.Name)
		}
	}

	hide := Credentials(requests...).Hide
	wire, base := []byte(hide(string(carrier.Message{Request: worst.in.Request}.Wire()))), []byte(hide(string(worst.in.Base)))
	finding := &suite.Finding{Cause: worst.Name, Fix: worst.Fix, Warning: worst.Warning, Failure: core.Failure{
		Message: slices.IndexFunc(requests, func(r Observation) bool { return r.Number == worst.in.Number }) + 1, Messages: len(requests),
		Sent: worst.in.lines(hide), Wire: slices.Clone(wire[:min(len(wire), maxWire)]), Base: base[:min(len(base), maxWire)],
		Wanted: "every request signed as it is sent, and as the protocol demands", Got: strings.Join(names, "; "),
		Kind: core.WrongAnswer, Answer: worst.Name, Detail: clip.Text(hide(worst.Detail), maxLine),
	}}
	if worst.Signed != nil && worst.Sent != nil {
		finding.Diff = worst.diff(hide)
	}
	return finding
}

// credential matches the names of the headers and query parameters in which a client sends secrets of its own.
var credential = regexp.MustCompile(`(?i)authorization|auth$|cookie|token|secret|password|credential|(api|access|subscription)[-_]?key`)

// Credentials returns the secrets that a client has sent, which no report may hold.
func Credentials(requests ...Observation) secret.Set {
	var values []string
	for _, seen := range requests {
		if seen.Request == nil {
			continue
		}
		for _, h := range seen.Request.Headers {
			if credential.MatchString(h.Name) {
				values = append(values, h.Value)
			}
		}
		_, query, _ := strings.Cut(seen.Request.Target, "?")
		for pair := range strings.SplitSeq(query, "&") {
			if name, value, _ := strings.Cut(pair, "="); credential.MatchString(name) {
				values = append(values, value)
			}
		}
	}
	return secret.HeaderValues(values...)
}

// diff shows the end of a line only where that is all that differs.
func (f Fault) diff(hide func(string) string) *core.Diff {
	d := core.FirstDiff(f.Sent, f.Signed)
	if d == nil {
		return nil
	}
	if sent, signed := strings.TrimSuffix(d.Want, "\n"), strings.TrimSuffix(d.Got, "\n"); sent != signed {
		d.Want, d.Got = sent, signed
	}
	d.Want, d.Got, d.Signed = hide(d.Want), hide(d.Got), true
	return d
}

// rank is least for a proved mistake, and greatest for a warning.
func (f Fault) rank() int {
	switch {
	case f.Warning:
		return 2
	case !f.Proved:
		return 1
	}
	return 0
}

// lines shows the request.
func (seen Observation) lines(hide func(string) string) (lines []core.Line) {
	add := func(role core.LineRole, format string, args ...any) {
		lines = append(lines, core.Line{Text: clip.Text(hide(fmt.Sprintf(format, args...)), maxLine), Role: role})
	}
	switch {
	case seen.After != 0:
		add(core.Essential, "after a %d, for: %s", seen.After, seen.URL)
	case seen.URL != "":
		add(core.Essential, "asked for: %s", seen.URL)
	}
	switch {
	case seen.Call != nil:
		add(core.Essential, "tool: %s", seen.Call.Name)
		add(core.Essential, "arguments: %s", seen.Call.Arguments)
		add(core.Essential, "_meta: %s", seen.Call.Meta)
	case seen.Request != nil:
		add(core.Essential, "request: %s %s", seen.Request.Method, seen.Request.Target)
		for _, h := range seen.Request.Headers {
			if !slices.Contains(incidental, h.Name) {
				add("", "%s: %s", h.Name, h.Value)
			}
		}
		if len(seen.Request.Body) > 0 {
			add("", "body: %s", seen.Request.Body)
		}
	}
	return lines
}

// incidental lists the headers that HTTP libraries add by themselves.
var incidental = []string{"Accept", "Accept-Encoding", "Accept-Language", "Connection", "Referer", "Sec-Fetch-Mode", "User-Agent"}
