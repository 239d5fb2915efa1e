package carrier

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/text/shell"
)

// Script returns shell commands that send messages to a target, one after another, with nothing but curl.
// The target's set-up is in setup.json. It is empty for a library, which has no address.
func (info Info) Script(messages []Message) string {
	var lines []string
	for _, m := range messages {
		switch {
		case m.Request != nil:
			lines = append(lines, m.Request.curl(`"$URL"`))
		case m.Hook != nil:
			lines = append(lines, m.Hook.commands()...)
		case m.Call != nil:
			return callScript(messages, !info.Stdio)
		}
	}
	return strings.Join(lines, "\n")
}

// curl returns the command that sends the request to a URL, which is a word of the shell.
func (r *Request) curl(url string, more ...string) string {
	words := []string{"curl -si " + url + " -X " + shell.Quote(r.Method)}
	if r.Method == http.MethodHead {
		words[0] = "curl -sI " + url
	}
	if r.HTTP10 {
		words[0] += " --http1.0"
	}
	switch host := r.Header("Host"); {
	case r.Absolute && host != "":
		words[0] += " --request-target " + shell.Word("http://"+host+r.Target)
	case r.Absolute:
		words[0] += " --request-target " + url + shell.Word(r.Target)
	case r.Target != "":
		words[0] += " --request-target " + shell.Word(r.Target)
	}
	for _, h := range r.Headers {
		if h.Value == "" {
			words = append(words, "-H "+shell.Quote(h.Name+";"))
		} else {
			words = append(words, "-H "+shell.Word(h.Name+": "+h.Value))
		}
	}
	if r.Chunked {
		words = append(words, "-H 'Transfer-Encoding: chunked'")
	}
	if words = append(words, more...); len(r.Body) > 0 && r.Method != http.MethodHead {
		words[0] = shell.Bytes(r.Body) + " |\n" + words[0]
		words = append(words, "--data-binary @-")
		if r.Header("Content-Type") == "" {
			words = append(words, "-H Content-Type:") // or curl would make one up
		}
	}
	return strings.Join(words, " \\\n  ")
}

func (h *HookRun) commands() (lines []string) {
	env := map[string]string{"GTP_SUBSTRATE": "setup.json", "GTP_NONCES": "nonces"}
	if h.Substrate != nil {
		lines, env["GTP_SUBSTRATE"] = append(lines, shell.Bytes(h.Substrate)+" > changed.json"), "changed.json"
	}
	if h.Nonces != nil {
		lines = append(lines, shell.Bytes(h.Nonces)+" > nonces")
	}
	maps.Copy(env, h.Env)
	words := []string{shell.Bytes(h.Stdin) + " |\n "}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words = append(words, name+"="+shell.Quote(env[name]))
	}
	return append(lines, strings.Join(words, " ")+` sh -c "$COMMAND"; echo "exit $?"`)
}

// callScript sends the calls after a handshake, unless their dress leaves that out.
func callScript(messages []Message, onHTTP bool) string {
	const initialize = `{"jsonrpc":"2.0","id":"a","method":"initialize","params":{"protocolVersion":%q,"capabilities":{},` +
		`"clientInfo":{"name":"shell","version":"1"}}}`
	post := func(text []byte) *Request {
		return &Request{Method: http.MethodPost, Body: text, Headers: []Header{
			{"Content-Type", "application/json"}, {"Accept", "application/json, text/event-stream"},
		}}
	}
	plain := &Dress{Call: &CallDress{}}
	last := cmp.Or(messages[len(messages)-1].Call.Dress, plain).Call
	sent := []*Request{
		post(fmt.Appendf(nil, initialize, cmp.Or(last.Version, "2025-11-25"))), post([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)),
	}
	sent = sent[:map[Opening]int{Initialized: 2, Another: 2, OldTransport: 2, Unconfirmed: 1}[last.Opening]]
	greets := len(sent) > 0
	for i, m := range messages {
		call, id := *m.Call, int64(3*i+1)
		dress := cmp.Or(call.Dress, plain)
		call.Dress = dress
		fill := call.Placeholders(Sending{ID: id, LastID: id - 3, Params: m.Call.Params(), ListParams: []byte("{}")})
		if dress.Call.Before != "" {
			sent = append(sent, post((&CallDress{Text: dress.Call.Before}).Write(fill)))
		}
		request := post(dress.Call.Write(fill))
		if dress.Request != nil {
			request.Target = "/mcp"
			if dressed, err := dress.Request.Apply(request); err == nil {
				request = dressed
			}
			request.Target = fill.Replace(request.Target)
			for i, h := range request.Headers {
				request.Headers[i] = Header{fill.Replace(h.Name), fill.Replace(h.Value)}
			}
		}
		sent = append(sent, request)
	}

	var lines []string
	for i, request := range sent {
		switch {
		case !onHTTP:
			lines = append(lines, "  "+shell.Bytes(request.Body)+"; echo; sleep 1")
		case i == 0 && greets:
			lines = append(lines, "session=$("+request.curl(`"$URL"`)+` | tr -d '\r' | grep -i '^mcp-session-id:')`)
		default:
			lines = append(lines, request.curl(`"$URL"`, `${session:+-H "$session"}`))
		}
	}
	if !onHTTP {
		return "{\n" + strings.Join(lines, "\n") + "\n} | GTP_SUBSTRATE=setup.json sh -c \"$COMMAND\""
	}
	return strings.Join(lines, "\n")
}
