package webbotauth

import "github.com/gtp-conform/gtp-conform/internal/suite"

var starter = suite.Starter{
	Docs:         "web-bot-auth.md",
	Trusts:       "{origins, agents}",
	ServerTrusts: `{origins, agents}, for the target URI "https://" + Host + target,`,
	Input:        `"method", "url" and "headers", which are [name, value] pairs`,
	Output:       `{"status": "verified" | "invalid" | "unverified" | "unsigned", "agents"}`,
	More:         "Add what else the library has: gtp-conform list capabilities --suite " + Name,
	Refusal:      "a 4xx status and any body",
	Signature:    "Signature-Agent, for the agent in GTP_AGENT, Signature-Input and Signature",
}
