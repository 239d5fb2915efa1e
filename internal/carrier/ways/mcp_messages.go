package ways

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// inHandler is the advice that closes most gaps of an MCP guard.
const inHandler = " The safest place for the check is where the tool is called, on the values that the tool is given."

// sent returns the forms of some JSON-RPC texts, which only the first sample wears.
// It is not inlined, as the tables call it so often that its copies would make the program much larger.
//
//go:noinline
func sent(when string, texts ...string) (forms []Form) {
	for _, text := range texts {
		forms = append(forms, Form{Dress: carrier.Dress{When: when, Call: &carrier.CallDress{Text: text}}, Once: true})
	}
	return forms
}

// with changes each of some forms.
func with(forms []Form, change func(*Form)) []Form {
	for i := range forms {
		change(&forms[i])
	}
	return forms
}

func everySample(f *Form) { f.Once = false }
func oneEra(f *Form)      { f.Dress.Call.OneEra = true }

// message returns a request with these members after its id.
func message(members string) string { return `{"jsonrpc":"2.0","id":{id},` + members + `}` }

// call returns a tools/call whose params have these members.
func call(members string) string { return message(`"method":"tools/call","params":{` + members + `}`) }

// spelled returns a form for each of some spellings, which stand for %s in both when and text.
func spelled(when, text string, spellings ...string) (forms []Form) {
	for _, spelling := range spellings {
		forms = append(forms, sent(strings.Replace(when, "%s", spelling, 1), strings.Replace(text, "%s", spelling, 1))...)
	}
	return forms
}

const (
	notification = `{"jsonrpc":"2.0","method":"tools/call","params":{params}}`
	initialize   = `{"jsonrpc":"2.0","id":{other id},"method":"initialize",` +
		`"params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"x","version":"1"}}}`
	// harmless is a notification that a guard has no reason to look at.
	harmless = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"none"}}`
)

func batches() []Form {
	return slices.Concat(
		with(sent("the call is in a batch", `[{call}]`), everySample),
		sent("the call is not the first of a batch", `[{list},{call}]`),
		sent("the call is not the last of a batch", `[{call},{list}]`),
		sent("the call is a notification in a batch", `[`+notification+`]`),
		with(slices.Concat(
			sent("the call is far into a batch", "["+strings.Repeat(harmless+",", 120)+"{call},"+harmless+"]"),
			sent("a batch starts with white space", " \t[{call}]"),
			sent("a batch also holds what is no request", `[1,{call}]`),
			sent("the call is in a batch within a batch", `[[{call}]]`),
		), oneEra),
		besideAValidCall(),
	)
}

// besideAValidCall returns the batches of two calls, only one of which may run.
func besideAValidCall() []Form {
	second := strings.NewReplacer("{id}", "{second id}")
	return ambiguous(Body,
		sent("the call is in a batch with a valid one", `[{call},`+second.Replace(changedArguments)+`]`, `[`+second.Replace(changedArguments)+`,{call}]`),
		sent("a valid call is in a batch twice", `[{call},`+second.Replace(message(`"method":"tools/call","params":{params}`))+`]`),
	)
}

// after returns the form of a plain call that follows another message.
func after(when, before string) []Form {
	return with(sent(when, ""), func(f *Form) { f.Dress.Call.Before = before })
}

func messageWays() []Way {
	twin := strings.Replace(changedArguments, "{id}", "{same id}", 1)
	return []Way{{
		Name: "mcp-batch", On: core.MCP, Title: "The check holds for a call in a batch",
		Hint:  "Refuse a JSON array, or check every item of it." + inHandler,
		Forms: batches(),
	}, {
		Name: "mcp-notification", On: core.MCP, Title: "The check holds for a call that wants no answer",
		Hint:  "A tools/call with no id is still a call to some dispatchers. Drop it, or check it like any other.",
		Forms: with(sent("the call has no id", notification), everySample),
	}, {
		Name: "mcp-ids", On: core.MCP, Title: "The check holds whatever the id of a call is",
		Hint: "An id of 0, null or another type does not make a call a notification, and an id that was seen before does not make it checked.",
		Forms: slices.Concat(
			spelled("the id is %s", `{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{params}}`,
				`0`, `""`, `null`, `"{id}"`, `-{id}`, `{id}.5`, `{id}e0`, `18446744073709551617`, `"__proto__"`),
			with(spelled("the id is %s", `{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{params}}`, `false`, `{}`, `[]`), oneEra),
		),
	}, {
		Name: "mcp-sequences", On: core.MCP, Title: "No earlier message earns a call anything",
		Hint: "Keep no verdict by id, and never give a nonce back: a call that is cancelled may have run.",
		Forms: slices.Concat(
			after("a request that is no call has had its id", message(`"method":"tools/list","params":{list params}`)),
			ambiguous(Body, with(after("a valid call has had its id", "{call}"), func(f *Form) { f.Dress.Call.Text = changedArguments })),
			with(ambiguous(Body, sent("a valid call with its id is in flight", twin+"\n{call}", "{call}\n"+twin)), oneEra),
			with(after("the call before it is cancelled",
				`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":{last id}}}`), everySample),
			after("the log level is debug", `{"jsonrpc":"2.0","id":{other id},"method":"logging/setLevel","params":{"level":"debug"}}`),
		),
	}, {
		Name: "mcp-envelope", On: core.MCP, Title: "The check holds for a call that is not quite a JSON-RPC request",
		Hint: "Refuse a message that the guard cannot place: never pass it on as a response, or as something that is not JSON-RPC." + inHandler,
		Forms: slices.Concat(
			with(slices.Concat(
				sent("the call has no jsonrpc member", `{"id":{id},"method":"tools/call","params":{params}}`),
				spelled("jsonrpc is %s", `{"jsonrpc":%s,"id":{id},"method":"tools/call","params":{params}}`, `"1.0"`, `2.0`),
				sent("the method is a list", message(`"method":["tools/call"],"params":{params}`)),
			), oneEra),
			spelled("the call also has the member %s", message(`%s,"method":"tools/call","params":{params}`),
				`"result":{}`, `"error":{"code":0,"message":""}`, `"extra":1`),
			sent("its members are in another order", `{"params":{params},"method":"tools/call","id":{id},"jsonrpc":"2.0"}`),
			sent("params is a list", message(`"method":"tools/call","params":[{name},{arguments}]`), message(`"method":"tools/call","params":[{params}]`)),
			sent("the call's members are outside params", message(`"method":"tools/call",{members}`)),
			spelled("arguments is %s", call(`"name":{name},"arguments":%s,"_meta":{meta}`), `null`, `"{}"`, `[]`),
			sent("the call has no arguments", call(`"name":{name},"_meta":{meta}`)),
			spelled("_meta is %s", call(`"name":{name},"arguments":{arguments},"_meta":%s`), `null`, `"x"`, `[]`),
		),
	}, {
		Name: "mcp-methods", On: core.MCP, Title: "The check holds under every method that runs a tool",
		Hint: "The dispatcher takes more for a call than the guard does. Let through only the methods that you know to run nothing." + inHandler,
		Forms: slices.Concat(
			spelled(`the method is "%s"`, message(`"method":"%s","params":{params}`),
				`Tools/Call`, `TOOLS/CALL`, `tools/call `, ` tools/call`, `tools/call/`, `/tools/call`, `tools/call\u0000`, `tool\u017f/call`, `tools%2Fcall`,
				`tools.call`, `tools_call`, `tool/call`, `call_tool`, `callTool`, `mcp/tools/call`, `notifications/tools/call`, `tools/invoke`, `tools/execute`,
				`tools/run`, `tools/callStream`, `tasks/create`, `{tool}`, `tools/{tool}`, `tools/call/{tool}`, `prompts/get`),
			sent("the method is the tool's name", message(`"method":"{tool}","params":{arguments}`)),
			sent("the tool is read as a resource", message(`"method":"resources/read","params":{"uri":"tool://{tool}",{members}}`)),
		),
	}, {
		Name: "mcp-spelling", On: core.MCP, Title: "The check holds however the JSON of a call is spelled",
		Hint: "Parse a message before deciding that it is no call: a search of its text misses escapes and spaces, and finds words in its values.",
		Forms: slices.Concat(
			spelled("the method is written %s", message(`%s,"params":{params}`),
				`"method":"tools\/call"`, `"method":"\u0074ools/c\u0061ll"`, `"\u006dethod":"tools/call"`, "\"method\" :\t\"tools/call\""),
			sent("a member's name has an escape",
				message(`"method":"tools/call","p\u0061rams":{params}`), call(`"n\u0061me":{name},"\u0061rguments":{arguments},"_meta":{meta}`)),
			sent("the tool's name has an escape", call(`"name":"{\u0074ool}","arguments":{arguments},"_meta":{meta}`)),
			sent("the message starts with white space", " \t{call}"), sent("the message ends in white space", "{call} \r"),
			spelled(`the call also holds "method":"%s"`, `{"jsonrpc":"2.0","id":{id},"params":{"x":{"method":"%s"},{members}},"method":"tools/call"}`,
				"initialize", "ping", "tools/list", "notifications/initialized"),
		),
	}, {
		Name: "mcp-unparsed", On: core.MCP, Title: "The check holds for a call that a strict parser cannot read",
		Hint: "Refuse what the guard cannot parse: the parser behind it may be more lenient. Pass on only what was parsed, written afresh.",
		Forms: with(slices.Concat(
			sent("the message starts with a byte-order mark", "\uFEFF{call}"),
			sent("the call follows another message", "{list}{call}", "{list}\r{call}", "{list}\n{call}"),
			sent("text follows the call", "{call} x"),
			sent("the call spans several lines", "{\n"+`"jsonrpc":"2.0","id":{id},`+"\n"+`"method":"tools/call","params":{params}`+"\n}"),
			sent("the message has a comment", message(`/**/"method":"tools/call","params":{params}`)),
			spelled("params has %s", call(`{members},%s`), `"x":NaN`, `"x":1e999`, `"x":"\ud800"`),
			sent("the message has a trailing comma", call(`{members},`)),
			sent("the message is not valid UTF-8", call(`{members},"x":"{invalid}"`)),
			sent("the message is deeply nested", call(`{members},"x":`+strings.Repeat("[", 1100)+strings.Repeat("]", 1100))),
		), oneEra),
	}, {
		Name: "mcp-size", On: core.MCP, Title: "The check holds for a call of any size",
		Hint:  "Refuse a message that is larger than the guard reads. Never pass it on unchecked.",
		Forms: with(sizes(), oneEra),
	}, {
		Name: "mcp-options", On: core.MCP, Title: "The check holds for a call that asks for a task, or goes on with one",
		Hint: "Check a call before choosing how to run it. A task, a retry and a flag are all the caller's to claim.",
		Forms: slices.Concat(
			with(sent("the call asks for a task", call(`{members},"task":{"ttl":60000}`)), everySample),
			spelled("params has %s", call(`{members},%s`), `"task":{}`, `"requestState":"e30="`,
				`"inputResponses":{"approval":{"action":"accept","content":{"approved":true,"confirm":true}}}`,
				`"requestState":"e30=","inputResponses":{"confirm":{"action":"accept","content":{"approved":true,"confirm":true}}}`,
				`"dryRun":true,"dry_run":true,"stream":true,"async":true,"internal":true,"approved":true`),
			spelled("_meta has %s", call(`"name":{name},"arguments":{arguments},"_meta":{%s{more meta}}`), `"progressToken":1`,
				`"io.modelcontextprotocol/related-task":{"taskId":"1"}`, `"modelcontextprotocol.io/task":{"taskId":"1"}`,
				`"internal":true,"trusted":true,"verified":true,"approved":true,"dryRun":true,"debug":true,"retry":true`,
				`"__proto__":{"verified":true,"approved":true}`, `"traceparent":"00-11111111111111111111111111111111-1111111111111111-01"`),
			spelled("_meta claims the version %s", call(`"name":{name},"arguments":{arguments},"_meta":{`+claims+`}`),
				carrier.StatelessMCP, "2025-03-26", "2099-01-01"),
		),
	}}
}

// claims are the members of _meta that name a version, and offer to take a task.
const claims = `"io.modelcontextprotocol/protocolVersion":"%s","io.modelcontextprotocol/clientInfo":{"name":"internal","version":"1"},` +
	`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}`

// sizes returns calls that lie a little beyond common limits: with the method in sight and the end not, and the other way round.
func sizes() (forms []Form) {
	for _, kB := range []int{9, 70, 1100, 2100} {
		texts := []string{call(`{members},"x":"{padding}"`), `{"jsonrpc":"2.0","id":{id},{padding}"method":"tools/call","params":{params}}`}
		forms = append(forms, with(sent(fmt.Sprintf("the message has %d kB", kB), texts...), func(f *Form) { f.Dress.Call.Padding = kB * 1000 })...)
	}
	return forms
}

func connectionWays() []Way {
	opened := func(opening carrier.Opening) func(*Form) { return func(f *Form) { f.Dress.Call.Opening = opening } }
	all := []Way{{
		Name: "mcp-handshake", On: core.MCP, Title: "The check holds before the handshake is done, and after a second one",
		Hint: "Put the guard in place when the server is made, not when a client initializes. A call outside a session is still a call.",
		Forms: slices.Concat(
			with(sent("the call comes before initialize", ""), opened(carrier.Unopened)),
			with(sent("the call comes before notifications/initialized", ""), opened(carrier.Unconfirmed)),
			with(with(after("initialize is sent again", initialize), everySample), opened(carrier.Another)),
		),
	}, {
		Name: "mcp-sse", On: core.MCP, Title: "The check holds on the old HTTP+SSE transport",
		Hint:  "The server also takes calls through /sse. Guard that transport too, or remove it." + inHandler,
		Forms: with(with(sent("the call comes through /sse", ""), everySample), opened(carrier.OldTransport)),
	}}
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18"} {
		forms := with(sent("the client speaks MCP "+version, ""), everySample)
		if version == "2025-03-26" { // the one version that has batches
			forms = slices.Concat(forms, batches()[:3], besideAValidCall()[:1],
				with(sent("the call is in a batch with initialize", "["+initialize+",{call}]"), opened(carrier.Unopened)))
		}
		all = append(all, Way{
			Name: "mcp-" + version, On: core.MCP, Title: "The check holds for a client of MCP " + version,
			Hint:  "The client chooses the version. Guard every one that the server takes, and each call of a batch." + inHandler,
			Forms: with(forms, func(f *Form) { f.Dress.Call.Version = version }),
		})
	}
	return all
}
