package gtp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Dialect holds the details on which the protocol's documents are silent.
// Signer and verifier must agree on them. The zero Dialect is this package's reading.
type Dialect struct {
	// DigestAfter names the line of the signature base that content-digest
	// follows: one of [DigestPlaces]. The default is gtp-commit.
	DigestAfter string `json:"digestAfter,omitempty" yaml:"digest-after,omitempty"`
	// CallMethod is the signed method of an MCP call. The default is "MCP".
	CallMethod string `json:"callMethod,omitempty" yaml:"call-method,omitempty"`
	// CallPath is the signed path of an MCP call, with {tool} for the tool's
	// name. The default is "tools/call/{tool}".
	CallPath string `json:"callPath,omitempty" yaml:"call-path,omitempty"`
	// AbsentArguments says what a call with no arguments hashes: one of
	// [AbsentArgumentForms]. The default is "{}".
	AbsentArguments string `json:"absentArguments,omitempty" yaml:"absent-arguments,omitempty"`
}

// DigestPlaces lists the lines that content-digest may follow.
func DigestPlaces() []string {
	return slices.Concat([]string{"@method", "@path"}, turnFields, []string{"@created", "@nonce", "@keyid"})
}

// AbsentArgumentForms lists what absent arguments may hash as: an empty
// object, JSON null, no bytes, or "none" for a call with no digest at all.
func AbsentArgumentForms() []string { return []string{"{}", "null", "empty", "none"} }

// Validate reports a setting that has no meaning.
func (d Dialect) Validate() error {
	if d.DigestAfter != "" && !slices.Contains(DigestPlaces(), d.DigestAfter) {
		return fmt.Errorf("the digest cannot follow %q: choose from %s", d.DigestAfter, strings.Join(DigestPlaces(), ", "))
	}
	if d.CallPath != "" && !strings.Contains(d.CallPath, "{tool}") {
		return fmt.Errorf("the call path %q has no {tool} in it", d.CallPath)
	}
	if d.AbsentArguments != "" && !slices.Contains(AbsentArgumentForms(), d.AbsentArguments) {
		return fmt.Errorf("absent arguments cannot hash as %q: choose from %s", d.AbsentArguments, strings.Join(AbsentArgumentForms(), ", "))
	}
	return nil
}

// CallTarget returns the method and path that are signed for a call of tool.
func (d Dialect) CallTarget(tool string) (method, path string) {
	return cmp.Or(d.CallMethod, "MCP"), strings.ReplaceAll(cmp.Or(d.CallPath, "tools/call/{tool}"), "{tool}", tool)
}

// AbsentBody returns the body of a call that has no arguments, if it has one.
func (d Dialect) AbsentBody() (body []byte, ok bool) {
	switch d.AbsentArguments {
	case "none":
		return nil, false
	case "empty":
		return []byte{}, true
	default:
		return []byte(cmp.Or(d.AbsentArguments, "{}")), true
	}
}
