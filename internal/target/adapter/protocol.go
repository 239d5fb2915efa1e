// Package adapter tests a library in any language, through a small program that
// speaks JSON lines: one request on stdin, one response with the same id on stdout.
//
//	{"id":1,"op":"hello","protocol":1}
//	{"id":1,"protocol":1,"name":"my-verifier 1.0","suites":{"gtp":["verify","clock"]}}
//	{"id":2,"op":"setup","suite":"gtp","setup":{"keyRegistry":{},"sessions":{},"catalog":{}}}
//	{"id":2}
//	{"id":3,"op":"verify","suite":"gtp","now":1798880400000,"input":{"envelope":{}}}
//	{"id":3,"output":{"verdict":{"status":"REFUSED","httpCode":428}}}
//
// A set-up replaces the one before it and everything remembered since.
package adapter

import "encoding/json"

// Protocol is the version of the adapter protocol.
const Protocol = 1

// Request is a line that the runner sends.
type Request struct {
	ID       int64           `json:"id"`
	Op       string          `json:"op"`
	Protocol int             `json:"protocol,omitempty"`
	Suite    string          `json:"suite,omitempty"`
	Setup    json.RawMessage `json:"setup,omitempty"`
	// Now is the time to act at, in Unix milliseconds. Only an adapter that declares "clock" is given it.
	Now   int64           `json:"now,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

// Response is a line that an adapter answers.
type Response struct {
	ID       int64               `json:"id"`
	Protocol int                 `json:"protocol,omitempty"`
	Name     string              `json:"name,omitempty"`
	Suites   map[string][]string `json:"suites,omitempty"`
	// Output is the answer to an operation, a refusal included.
	Output json.RawMessage `json:"output,omitempty"`
	// Unsupported names the capability that the request needs and the library lacks.
	Unsupported string `json:"unsupported,omitempty"`
	// Error says how the adapter or the library broke. It is never taken for a refusal.
	Error string `json:"error,omitempty"`
}
