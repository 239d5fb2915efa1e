package gtp

import (
	"maps"
	"slices"
	"strings"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Signs implements [core.Signing]. A nonce that is always the same would be a replay from the second signer on.
func (t Turn) Signs() bool {
	return t.Ask == opSign && (t.Nonce == nil || strings.Contains(*t.Nonce, "{nonce}") || strings.Contains(*t.Nonce, "{value}"))
}

// Relay implements [core.Signing].
func (t Turn) Relay(_ *core.Context, reply core.Reply) (core.Recipe, error) {
	a, err := readValue(reply)
	if err != nil {
		return nil, err
	}
	signed, err := ref.ParseJSON(a.Value)
	t.Ask, t.relayed = "", &signed
	return t, err
}

// relay puts the envelope that a target signed in place of the turn's own.
func (t Turn) relay(c *core.Context, d *draft) (*draft, error) {
	if t.placed || d.tool != "" && !t.Call {
		return nil, core.Cannot("it was signed for another route or tool")
	}
	if t.JSON && c.Carrier == core.Gate {
		d.body = d.hashed // a gate may hash the bytes
	}
	d.method, d.path, d.fields = t.relayed.Method, t.relayed.Path, nil
	for _, name := range slices.Sorted(maps.Keys(t.relayed.Fields)) {
		d.fields = append(d.fields, field{name: name, value: t.relayed.Fields[name]})
	}
	return d, nil
}
