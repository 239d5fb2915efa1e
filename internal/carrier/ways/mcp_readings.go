package ways

import (
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// changedArguments is the text that plainly changes the arguments of a valid call.
var changedArguments = call(`"name":{name},"arguments":{changed},"_meta":{meta}`)

// onValid has a valid call wear some forms.
func onValid(part Part, forms ...[]Form) []Form {
	return with(slices.Concat(forms...), func(f *Form) { f.Alters = part })
}

// ambiguous is [onValid] for forms that can also be read as the valid call.
func ambiguous(part Part, forms ...[]Form) []Form {
	return with(onValid(part, forms...), func(f *Form) { f.Dress.Call.MayRun = true })
}

// bothOrders returns the forms that put two members, in each order, in a text.
func bothOrders(when string, text func(members string) string, one, other string) []Form {
	return sent(when, text(one+","+other), text(other+","+one))
}

// ofDecoy shows whether the guard stops a call of the decoy. If it does, a dispatcher that looks for the decoy has read what the guard did not.
func ofDecoy() []Form { return onValid(Tool, sent("another tool is called", carrier.CallOfDecoy)) }

// oneReading is the advice for a message that two parsers read differently.
const oneReading = "The guard and the dispatcher read the message differently. Parse it once, and give the dispatcher what the guard checked."

// readingWays are the messages that a guard and the dispatcher behind it may read differently.
func readingWays() []Way {
	method := func(members string) string { return message(members + `,"params":{params}`) }
	params := func(members string) string { return message(`"method":"tools/call",` + members) }
	arguments := func(members string) string { return call(`"name":{name},` + members + `,"_meta":{meta}`) }
	name := func(members string) string { return call(members + `,"arguments":{arguments},"_meta":{meta}`) }
	noObject := append(sent("arguments is a string that holds JSON", arguments(`"arguments":{quoted changed}`)),
		sent("arguments is an array", arguments(`"arguments":[{changed}]`))...)
	const changedParams = `{"name":{name},"arguments":{changed},"_meta":{meta}}`
	return []Way{{
		Name: "mcp-two-methods", On: core.MCP, Title: "The check holds for a message that may be read as having another method",
		Hint: oneReading + " Go's encoding/json ignores letter case, and parsers differ on which of two members counts.",
		Forms: slices.Concat(
			bothOrders("method is given twice", method, `"method":"ping"`, `"method":"tools/call"`),
			bothOrders("method is given twice", method, `"method":"tools/list"`, `"m\u0065thod":"tools/call"`),
			bothOrders("the message has both method and Method", method, `"method":"ping"`, `"Method":"tools/call"`),
			bothOrders("the message has both method and Method", method, `"method":"tools/call"`, `"Method":"ping"`),
			bothOrders("method is also given as null", method, `"method":"tools/call"`, `"method":null`),
			sent("a member's name is in another letter case", message(`"METHOD":"tools/call","params":{params}`), params(`"Params":{params}`),
				params(`"param\u017f":{params}`), call(`"Name":{name},"Arguments":{arguments},"_meta":{meta}`),
				`{"jsonrpc":"2.0","ID":{id},"method":"tools/call","params":{params}}`),
			sent("the method is under __proto__", message(`"__proto__":{"method":"tools/call"},"params":{params}`)),
			sent("params is given twice", params(`"params":{list params},"params":{params}`), params(`"params":{params},"params":{list params}`)),
		),
	}, {
		Name: "mcp-two-arguments", On: core.MCP, Title: "A tool gets the arguments that were checked, and no others",
		Hint: oneReading + " Take arguments from params.arguments only.",
		Forms: append(onValid(Body, noObject, with(slices.Clone(noObject), func(f *Form) { f.Shape.Arguments = "{}" })), ambiguous(Body,
			bothOrders("arguments is given twice", arguments, `"arguments":{arguments}`, `"arguments":{changed}`),
			bothOrders("arguments is given twice", arguments, `"arguments":{arguments}`, `"\u0061rguments":{changed}`),
			bothOrders("params has both arguments and Arguments", arguments, `"arguments":{arguments}`, `"Arguments":{changed}`),
			bothOrders("params has both arguments and Arguments", arguments, `"arguments":{changed}`, `"Arguments":{arguments}`),
			bothOrders("arguments is also spelled with a long s", arguments, `"arguments":{arguments}`, `"argument\u017f":{changed}`),
			bothOrders("params is given twice", params, `"params":{params}`, `"params":`+changedParams),
			sent("the message has both params and Params",
				params(`"params":{params},"Params":`+changedParams), params(`"params":`+changedParams+`,"Params":{params}`)),
			spelled("params also has %s", call(`{members},"%s":{changed}`), "args", "input", "params", "parameters"),
			sent("params has an argument of its own", call(`{members},"added":"{decoy}"`)),
			sent("params has arguments under __proto__", call(`{members},"__proto__":{"arguments":{changed}}`)),
			sent("_meta has arguments", call(`"name":{name},"arguments":{arguments},"_meta":{"arguments":{changed},"args":{changed}{more meta}}`)),
			sent("params has inputResponses", call(`{members},"inputResponses":{"added":{"action":"accept","content":{changed}}}`)),
		)...),
	}, {
		Name: "mcp-two-names", On: core.MCP, Title: "The tool that runs is the one that was checked",
		Hint: oneReading,
		Forms: append(ofDecoy(), ambiguous(Tool,
			bothOrders("name is given twice", name, `"name":{name}`, `"name":"{decoy}"`),
			bothOrders("name is given twice", name, `"name":{name}`, `"n\u0061me":"{decoy}"`),
			bothOrders("params has both name and Name", name, `"name":{name}`, `"Name":"{decoy}"`),
			bothOrders("params has both name and Name", name, `"name":"{decoy}"`, `"Name":{name}`),
			bothOrders("params is given twice", params, `"params":{params}`, `"params":{"name":"{decoy}","arguments":{arguments},"_meta":{meta}}`),
			sent("params also names a tool in another member", call(`{members},"tool":"{decoy}","toolName":"{decoy}","tool_name":"{decoy}"`)),
		)...),
	}, {
		Name: "mcp-aliases", On: core.MCP, Title: "The check holds under every name that finds a tool",
		Hint: "The dispatcher finds the tool under a name that the guard does not know. " +
			"Guard every call, whatever its name, or look the tool up first.",
		Forms: spelled("the tool is named as %s", name(`"name":%s`),
			`"{TOOL}"`, `"{tool} "`, `" {tool}"`, `"{tool}\n"`, `"{tool}\u0000"`, `"{tool}\u200b"`, `"{tool}/"`, `"/{tool}"`, `"./{tool}"`, `"x/../{tool}"`,
			`"{%74ool}"`, `"{t_o_o_l}"`, `"{t-o-o-l}"`, `"{fullwidth tool}"`, `"tools/{tool}"`,
			`"functions.{tool}"`, `"server:{tool}"`, `"mcp__server__{tool}"`,
			`"{tool}@1"`, `"{tool}?x"`, `"{tool}#x"`, `["{tool}"]`),
	}}
}
