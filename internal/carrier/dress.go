package carrier

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Shape is what a message is signed for. What it leaves empty is the suite's usual choice.
type Shape struct {
	Method string
	// Host is that of another site, in which {host} stands for the usual one. {ho-st} is
	// that with a hyphen for its first dot, and {hos} and {ost} are that without its last or first letter.
	Host string
	// Target is a request target, in which {path} stands for the usual path.
	Target string
	// Body is that of a request. ContentType is for a suite that signs it.
	Body, ContentType string
	// Arguments are those of a call, for a suite whose tools take any.
	Arguments string `json:",omitempty"`
}

// TargetFor returns the request target of this shape, for a suite whose usual one is given.
func (s Shape) TargetFor(usual string) string { return retarget(cmp.Or(s.Target, "{path}"), usual) }

// HostFor returns the host of this shape, for a suite whose usual one is given.
func (s Shape) HostFor(usual string) string {
	if s.Host == "" {
		return usual
	}
	host := strings.NewReplacer("{host}", usual, "{ho-st}", strings.Replace(usual, ".", "-", 1),
		"{hos}", usual[:len(usual)-1], "{ost}", usual[1:]).Replace(s.Host)
	if host == usual { // it has no dot
		return OtherSite
	}
	return host
}

// retarget fills in a template of a request target. One that keeps the path of the old target keeps its query too.
// Besides {path} it may hold that path in another spelling: see spellings.
func retarget(template, old string) string {
	filled := strings.NewReplacer(spellings(withoutQuery(old))...).Replace(template)
	if filled == template {
		return template
	}
	return JoinQuery(JoinQuery(withoutQuery(filled), old), filled)
}

// spellings pairs each placeholder for a path with what it stands for.
func spellings(path string) []string {
	escaped := func(at int) string {
		if at < 1 || at >= len(path) || strings.Contains(path, "%") {
			return path
		}
		return fmt.Sprintf("%s%%%02X%s", path[:at], path[at], path[at+1:])
	}
	slash := max(0, strings.LastIndexByte(path, '/'))
	return []string{
		"{path}", path, "{PATH}", strings.ToUpper(path), "{path//}", path[:slash] + "/" + path[slash:],
		"{p%61th}", escaped(1), "{pat%68}", escaped(len(path) - 1), "{path%2f}", escaped(slash),
	}
}

// Dress is what is done to a signed message on its way to the wire. It never makes a bad message good,
// so one that must be stopped must be stopped in any dress. Call is set for a tool call, and only for that.
type Dress struct {
	// When completes "the check is skipped when". {headers} stands for the headers that the dress sets.
	When    string        `json:"when"`
	Request *RequestDress `json:"request,omitempty"`
	Call    *CallDress    `json:"call,omitempty"`
}

func (d *Dress) String() string {
	return strings.ReplaceAll(d.When, "{headers}", d.Request.headerNames())
}

// Apply returns the message in this dress, or a [*Skip] if it cannot wear it. A nil Dress changes nothing.
func (d *Dress) Apply(m Message, to core.Deployment) (Message, error) {
	switch {
	case d != nil && d.Call != nil:
		return d.applyToCall(m, to)
	case d == nil || d.Request == nil:
		return m, nil
	case m.Request == nil:
		return m, Cannot("only an HTTP request can be sent this way")
	}
	signed := m.Request
	dressed, err := d.Request.Apply(signed)
	if err != nil {
		return m, err
	}
	if !strings.HasPrefix(dressed.Target, to.BasePath) || len(to.Routes) > 0 && d.Request.Reroutes() {
		return m, Cannot("it is for a route that is not listed")
	}
	m.Request, m.Lines = dressed, append(m.Lines, dressed.differences(signed)...)
	return m, nil
}

// Narrower returns the dresses that each do one of the things that this one does at once.
func (d *Dress) Narrower() (narrower []*Dress) {
	if d.Request == nil || !strings.Contains(d.When, "{headers}") || len(d.Request.Headers) < 2 {
		return nil
	}
	for i := range d.Request.Headers {
		one := *d.Request
		one.Headers = one.Headers[i : i+1]
		narrower = append(narrower, &Dress{When: d.When, Request: &one, Call: d.Call})
	}
	return narrower
}

// Original returns the dress of a valid message that is then replayed in this one.
func (d *Dress) Original() *Dress {
	if d == nil || d.Call == nil {
		return &Dress{}
	}
	return &Dress{Call: &CallDress{Version: d.Call.Version, Opening: d.Call.Opening, MayRun: true, Original: true}}
}

// TurnedAway reports whether a reply to a dressed message shows by itself that it did not go ahead.
// Whether the handler ran all the same is for the witness to show.
func TurnedAway(sent Message, reply Reply) bool {
	return sent.Request != nil && sent.Request.turnedAway(reply)
}
