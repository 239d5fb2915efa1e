package rfc9421

import "github.com/gtp-conform/gtp-conform/internal/suite"

var starter = suite.Starter{
	Docs:         "rfc9421.md",
	Trusts:       "no key yet, as keys come with each input,",
	ServerTrusts: `{keys, origins}, a JWK Set for the target URI "https://" + Host + target,`,
	Input:        `"message" by its "label", "keys" and "policy"`,
	Output:       `{"ok": true}, or {"ok": false, "reason"}`,
	More:         "Add what else the library has: gtp-conform list capabilities --suite " + Name,
	Refusal:      "a 4xx status and any body",
	Signature:    "Signature-Input, Signature and, for a body, Content-Digest",
}
