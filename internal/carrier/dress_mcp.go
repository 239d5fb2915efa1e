package carrier

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// StatelessMCP is the version of MCP that has no handshake: each request says who asks, in its _meta.
const StatelessMCP = "2026-07-28"

// CallDress changes how a tool call is sent. On HTTP, the [RequestDress] beside it changes the request that carries it.
type CallDress struct {
	// Text is the JSON-RPC text, if it is not {call}. It may hold these, as may the headers and target of the RequestDress:
	//
	//	{call}, {list}               the plain call, and a tools/list
	//	{id}, {other id}             their ids; {last id} is that of the case's last call
	//	{second id}, {same id}       the id of a second call: its own, or that of the first
	//	{params}, {list params}      their params; {members} is {params} without its braces
	//	{name}, {arguments}, {meta}  the JSON of the call's members; {more meta} is a comma and the members of _meta, if any
	//	{tool}                       the tool's name with no quotes; see toolSpellings for other spellings
	//	{each tool}                  in a header, the name of each tool that the server lists, in turn
	//	{decoy}                      a word that nobody signed, and no tool is named
	//	{changed}, {quoted changed}  the arguments with the decoy as the value of {argument}, and that as a string
	//	{param header}               the header that repeats an argument; {param value} is what it should hold
	//	{padding}, {invalid}         Padding spaces, and a byte that is not UTF-8
	Text string `json:"text,omitempty"`
	// Before is the text of a message that is sent first.
	Before  string `json:"before,omitempty"`
	Padding int    `json:"padding,omitempty"`
	// Charset is utf-16le, utf-16be or utf-32le, if the text is not sent in UTF-8.
	Charset string `json:"charset,omitempty"`
	// Version is the one to ask for on another connection, and Opening is how far that connection has got.
	Version string  `json:"version,omitempty"`
	Opening Opening `json:"opening,omitempty"`
	// OneEra is for a text that fails or not before any version is looked at. It is sent in one era only.
	OneEra bool `json:"oneEra,omitempty"`
	// MayRun is for a text that can also be read as the valid call. It has gone wrong only if the decoy
	// reaches the tool or the dispatcher, or if two calls run.
	MayRun bool `json:"mayRun,omitempty"`
	// Original marks a valid call that the next message replays, so both must reach one process.
	Original bool `json:"original,omitempty"`
}

// Opening is how far a connection has got when a call is sent on it.
type Opening string

// The openings.
const (
	Initialized Opening = ""
	// Another is initialized too, but is not the one that plain calls use.
	Another Opening = "another"
	// Unconfirmed has had its answer to initialize, and has not sent notifications/initialized.
	Unconfirmed Opening = "unconfirmed"
	Unopened    Opening = "unopened"
	// OldTransport is initialized on the HTTP+SSE transport of 2024-11-05, which a server may offer beside its endpoint.
	OldTransport Opening = "sse"
)

// CallOfDecoy is the text that plainly calls the decoy, with the proof that was made for another tool.
const CallOfDecoy = `{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{"name":"{decoy}","arguments":{arguments},"_meta":{meta}}}`

// Decoy returns the word that {decoy} stands for in the call with an id.
func Decoy(id int64) string { return "decoy" + strconv.FormatInt(id, 10) }

// NeedsHTTP reports whether a dressed call can only be sent on HTTP.
func (d *Dress) NeedsHTTP() bool {
	return d.Request != nil || d.Call.Charset != "" || d.Call.Opening == OldTransport
}

// applyToCall leaves the dressing to the target, which alone knows the id and the version.
func (d *Dress) applyToCall(m Message, to core.Deployment) (Message, error) {
	if m.Call == nil {
		return m, Cannot("only a tool call can be sent this way")
	}
	call := *m.Call
	call.Dress = d
	if len(to.Tools) > 0 && call.strays() {
		return m, Cannot("a server may take it for a call of a tool, or a request for a path, that is not listed")
	}
	if len(to.Tools) > 0 && call.changesServerFirst() {
		if err := PermitRole(to, core.Write, "the method that is sent first"); err != nil {
			return m, err
		}
	}
	m.Call, m.Lines = &call, append(m.Lines, d.describeCall()...)
	return m, nil
}

// strays reports whether a dressed call might reach anything but its own tool at the endpoint.
func (c ToolCall) strays() bool {
	d := c.Dress
	renames := strings.Contains(d.Call.Text, "{decoy}") || strings.NewReplacer(toolSpellings("x")...).Replace(d.Call.Text) != d.Call.Text
	if renames || d.Call.Opening == OldTransport || !json.Valid([]byte(c.showingPlaceholders().Replace(cmp.Or(d.Call.Text, "{call}")))) {
		return true
	}
	r := d.Request
	return r != nil && (r.Method != "" || r.Target != "" || r.Reroutes() || (&Request{Headers: r.Headers}).steers() ||
		slices.ContainsFunc(r.Headers, func(h Header) bool { return h.Is("Mcp-Name") }))
}

// changesServerFirst reports whether the message before a dressed call may have an effect beyond the call and its connection.
func (c ToolCall) changesServerFirst() bool {
	before := c.Dress.Call.Before
	method := gjson.Get(c.showingPlaceholders().Replace(before), "method").Str
	return before != "" && before != "{call}" && !slices.Contains([]string{"initialize", "tools/list", "notifications/cancelled"}, method)
}

func (d *Dress) describeCall() (lines []core.Line) {
	show := func(name, text string) {
		if text != "" {
			lines = append(lines, core.Line{Text: name + ": " + text})
		}
	}
	show("(sent first)", d.Call.Before)
	show("(sent as)", d.Call.Text)
	show("(charset)", d.Call.Charset)
	show("(version)", d.Call.Version)
	show("(connection)", string(d.Call.Opening))
	if r := d.Request; r != nil {
		show("(request)", strings.TrimSpace(r.Method+" "+r.Target))
		for _, h := range r.Headers {
			show(h.Name, cmp.Or(h.Value, "(left out)"))
		}
	}
	return lines
}

// showingPlaceholders returns those of a dressed call as a report shows it, with the id 1.
func (c ToolCall) showingPlaceholders() *strings.Replacer {
	return c.Placeholders(Sending{ID: 1, Params: c.Params(), ListParams: []byte("{}")})
}

// Sending is what only a connection knows of a dressed call.
type Sending struct {
	// ID is the first of three that the call may use.
	ID, LastID int64
	// Params and ListParams are those of the plain call and of a tools/list, as they would be sent.
	Params, ListParams []byte
	// Mirrored holds the headers that the tool wants its arguments repeated in.
	Mirrored []Header
}

// Placeholders returns what fills in the dress of a call.
func (c ToolCall) Placeholders(x Sending) *strings.Replacer {
	request := func(id int64, method string, params []byte) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
	}
	argument, value, changed := c.change(Decoy(x.ID))
	param := append(slices.Clip(x.Mirrored), Header{"Mcp-Param-" + argument, value})[0]
	meta, moreMeta := cmp.Or(string(c.Meta), "{}"), ""
	if len(meta) > len("{}") {
		moreMeta = "," + meta[1:len(meta)-1]
	}
	return strings.NewReplacer(append(toolSpellings(c.Name),
		"{call}", request(x.ID, "tools/call", x.Params), "{list}", request(x.ID+1, "tools/list", x.ListParams),
		"{id}", fmt.Sprint(x.ID), "{same id}", fmt.Sprint(x.ID),
		"{other id}", fmt.Sprint(x.ID+1), "{second id}", fmt.Sprint(x.ID+2), "{last id}", fmt.Sprint(x.LastID),
		"{params}", string(x.Params), "{members}", string(x.Params[1:len(x.Params)-1]), "{list params}", string(x.ListParams),
		"{name}", plainjson.Quote(c.Name), "{arguments}", cmp.Or(string(c.Arguments), "{}"), "{meta}", meta, "{more meta}", moreMeta,
		"{decoy}", Decoy(x.ID), "{argument}", argument, "{changed}", changed, "{quoted changed}", plainjson.Quote(changed),
		"{param header}", param.Name, "{param value}", param.Value,
		"{padding}", strings.Repeat(" ", min(max(0, c.Dress.Call.Padding), maxPadding)), "{invalid}", "\xff",
	)...)
}

// change returns the first argument that is a string, and the arguments with the decoy as its value. If there is none, it adds one.
func (c ToolCall) change(decoy string) (name, value, changed string) {
	text := string(c.Arguments)
	gjson.Parse(text).ForEach(func(key, v gjson.Result) bool {
		if v.Type == gjson.String {
			name, value, changed = key.Str, v.Str, text[:v.Index]+plainjson.Quote(decoy)+text[v.Index+len(v.Raw):]
		}
		return changed == ""
	})
	if changed == "" {
		added, _ := WithMembers(c.Arguments, `"added":`+plainjson.Quote(decoy))
		return "added", "", string(added)
	}
	return name, value, changed
}

// maxPadding is above every common limit on a message.
const maxPadding = 8 << 20

// toolSpellings pairs each placeholder for a tool's name with what it stands for.
func toolSpellings(name string) []string {
	head, tail := []byte(name + " ")[0], name[min(1, len(name)):]
	punctuated := func(mark string) string {
		return strings.NewReplacer(".", mark, "-", mark, "_", mark, "/", mark).Replace(name)
	}
	const toFullwidth = '\uFF41' - 'a'
	return []string{
		"{tool}", name, "{TOOL}", strings.ToUpper(name), "{t_o_o_l}", punctuated("_"), "{t-o-o-l}", punctuated("-"),
		"{%74ool}", fmt.Sprintf("%%%X%s", head, tail), `{\u0074ool}`, fmt.Sprintf(`\u%04x%s`, head, tail),
		"{fullwidth tool}", string(rune(head)+toFullwidth) + tail, "{base64 tool}", base64.StdEncoding.EncodeToString([]byte(name)),
	}
}

// WithMembers puts members at the start of the text of an object, or of none.
func WithMembers(object []byte, members string) (_ []byte, isObject bool) {
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(object), []byte("{"))
	if object == nil || isObject && bytes.HasPrefix(bytes.TrimSpace(rest), []byte("}")) {
		return []byte("{" + members + "}"), true
	}
	return append([]byte("{"+members+","), rest...), isObject
}

// Write returns the bytes of a call in this dress.
func (d *CallDress) Write(placeholders *strings.Replacer) (text []byte) {
	filled := placeholders.Replace(cmp.Or(d.Text, "{call}"))
	switch d.Charset {
	case "utf-16le":
		text, _ = binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(filled))) // of a fixed size
	case "utf-16be":
		text, _ = binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(filled)))
	case "utf-32le":
		text, _ = binary.Append(nil, binary.LittleEndian, []rune(filled))
	default:
		text = []byte(filled)
	}
	return text
}

// Carry returns the HTTP request that carries a dressed call, given the one that would carry it plainly.
func (d *Dress) Carry(plain *Request, placeholders *strings.Replacer) (*Request, error) {
	if d.Request == nil {
		return plain, nil
	}
	filled := *d.Request
	filled.Target, filled.Headers = placeholders.Replace(filled.Target), nil
	for _, h := range d.Request.Headers {
		filled.Headers = append(filled.Headers, Header{placeholders.Replace(h.Name), placeholders.Replace(h.Value)})
	}
	return filled.Apply(plain)
}
