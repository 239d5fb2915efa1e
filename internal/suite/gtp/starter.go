package gtp

import "github.com/gtp-conform/gtp-conform/internal/suite"

var turnStarter = suite.Starter{
	Docs:      "gtp.md",
	Trusts:    "{keyRegistry, sessions, catalog}",
	Input:     `"envelope", {method, path, fields}`,
	Output:    `{"verdict": {"status": "PASS" | "PAUSED" | "REFUSED", "httpCode", "code", "rule"}, "enforced"}`,
	More:      `Add "body" once verify checks the input's "body" and "json" against the digest.`,
	Refusal:   `the verdict, {"status": "PAUSED" | "REFUSED", "httpCode", "code", "rule"}, and over HTTP its httpCode`,
	Tools:     "catalog",
	Signature: "the fields in GTP_FIELDS, with signature-input, signature and, for a body, content-digest",
}

func callStarter() suite.Starter {
	s := turnStarter
	s.Docs, s.Input = "mcp.md", `"params", the JSON text of a tools/call's params`
	s.More = `Add "sign-call" and "canonicalize" once you answer them too.`
	s.Signature = `{"io.xshieldai/gtp": envelope}, signed over the fields in GTP_FIELDS and the arguments`
	return s
}
