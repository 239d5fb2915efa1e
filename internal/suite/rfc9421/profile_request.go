package rfc9421

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// profiled is the recipe of a request under a profile: a valid one, and what is done to it.
//
// Beside the placeholders of [Recipe], its texts may hold {method}, {scheme}, {authority} and {path} of the valid
// request, {id} and {signer} as in a profile's samples, and the valid {alg}, {tag} and {expires}.
// {second-input} and {second-value} are those of a signer that nobody trusts, and {demanded} is all that the profile wants covered.
type profiled struct {
	of demands
	// Profile is the name of the one that it was made for.
	Profile string `json:"profile"`

	// With chooses the first valid request that has "a body", "no body", "a query", "no query" or a header.
	// Sample chooses one by its number instead, and Shape changes it for a way in.
	With   string        `json:"with,omitempty"`
	Sample int           `json:"sample,omitempty"`
	Shape  carrier.Shape `json:"shape,omitzero"`

	// Before changes the request before it is signed, and After afterwards. Seen changes
	// only what the signer sees, so that what is sent is still a request that the application takes.
	Before []edit `json:"before,omitempty"`
	Seen   []edit `json:"seen,omitempty"`
	After  []edit `json:"after,omitempty"`
	// Digest is the Content-Digest, in which {sha-256} and {sha-512} are those of the signer's body.
	// If it is empty, the request has the profile's digest where that is covered.
	Digest string `json:"digest,omitempty"`

	// Drops names the components that are not covered, or is "*", and Adds names more that are.
	Drops []string `json:"drops,omitempty"`
	Adds  []string `json:"adds,omitempty"`
	// Lines end the base as they are, in place of any other line for their identifiers.
	// Lists replaces those identifiers in the signer's input.
	Lines []string `json:"lines,omitempty"`
	Lists string   `json:"lists,omitempty"`
	// Sets has parameters as name=value, where no value leaves one out. Params replaces them all.
	Sets   []string `json:"sets,omitempty"`
	Params string   `json:"params,omitempty"`
	// Reversed turns around the order of "components", "parameters" or "headers".
	Reversed []string `json:"reversed,omitempty"`

	// Key is an algorithm, or the profile's first if empty. Signer is [secondSigner] or [stranger], or else the usual one.
	Key     httpsig.Algorithm `json:"key,omitempty"`
	Signer  string            `json:"signer,omitempty"`
	Label   string            `json:"label,omitempty"`
	Mistake string            `json:"mistake,omitempty"`
	// SentInput and Sent are as in [Recipe]. {others} is the identifiers before those of Lines, and {label} the label.
	SentInput string       `json:"sentInput,omitempty"`
	Sent      forge.Fields `json:"sent,omitempty"`
	Unsigned  bool         `json:"unsigned,omitempty"`
	// Again gives it another nonce and id than the first request of its case.
	Again bool `json:"again,omitempty"`

	// Optional marks a valid request that uses what the profile does not need, so that a server may refuse it.
	Optional bool `json:"optional,omitempty"`
}

// edit changes the method, scheme, path, query or body of a request, or else a header.
type edit struct {
	Part string `json:"part"`
	// Value may hold {old}, {old-upper} or {old-lower}. With no value the part is removed, and with Again a header gains a line.
	Value *string `json:"value"`
	Again bool    `json:"again,omitempty"`
}

// The parts of a request that are not headers, and what a valid request may be chosen by.
const (
	partMethod, partScheme, partPath, partQuery, partBody = "method", "scheme", "path", "query", "body"
	withBody, withoutBody, withQuery, withoutQuery        = "a body", "no body", "a query", "no query"
)

func (p demands) valid() profiled { return profiled{of: p, Profile: p.Name} }

// with returns the recipe after some changes, which leave the original as it is.
func (r profiled) with(changes ...func(*profiled)) profiled {
	r.Before, r.Seen, r.After = slices.Clip(r.Before), slices.Clip(r.Seen), slices.Clip(r.After)
	r.Drops, r.Adds, r.Sets = slices.Clip(r.Drops), slices.Clip(r.Adds), slices.Clip(r.Sets)
	for _, change := range changes {
		change(&r)
	}
	return r
}

func having(with string) func(*profiled) { return func(r *profiled) { r.With = with } }

func dropping(components ...string) func(*profiled) {
	return func(r *profiled) { r.Drops = append(r.Drops, components...) }
}

func adding(components ...string) func(*profiled) {
	return func(r *profiled) { r.Adds = append(r.Adds, components...) }
}

func setting(params ...string) func(*profiled) {
	return func(r *profiled) { r.Sets = append(r.Sets, params...) }
}

// sending gives a parameter its usual value.
func sending(name string) func(*profiled) { return setting(name + "=" + usualParams.Get(name)) }

func before(part, value string) func(*profiled) {
	return func(r *profiled) { r.Before = append(r.Before, edit{Part: part, Value: &value}) }
}

func seenAs(part, value string) func(*profiled) {
	return func(r *profiled) { r.Seen = append(r.Seen, edit{Part: part, Value: &value}) }
}

func optional(r *profiled) { r.Optional = true }
func unsigned(r *profiled) { r.Unsigned = true }

// aged dates a signature so long ago. One that has a lifetime expires as much sooner.
func aged(age time.Duration) func(*profiled) {
	return func(r *profiled) {
		setting(fmt.Sprintf("created={now%+d}", -seconds(age)))(r)
		if r.of.MaxLifetime != 0 {
			setting(fmt.Sprintf("expires={now%+d}", seconds(r.of.MaxLifetime-age)))(r)
		}
	}
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

// apply changes a request.
func (e edit) apply(m *forge.Message, values forge.Values) {
	path, query, hasQuery := strings.Cut(m.Target, "?")
	to := func(old string) string {
		values := maps.Clone(values)
		values["old"], values["old-upper"], values["old-lower"] = old, strings.ToUpper(old), strings.ToLower(old)
		return values.Fill(*cmp.Or(e.Value, new("")))
	}
	switch {
	case e.Part == partMethod:
		m.Method = to(m.Method)
	case e.Part == partScheme:
		m.Scheme = to(m.Scheme)
	case e.Part == partPath:
		m.Target = to(path) + m.Target[len(path):]
	case e.Part == partQuery && e.Value == nil:
		m.Target = path
	case e.Part == partQuery && !hasQuery:
		m.Target = path + "?" + strings.TrimPrefix(to(""), "&")
	case e.Part == partQuery:
		m.Target = path + "?" + to(query)
	case e.Part == partBody:
		m.Body = core.Bytes(to(string(m.Body)))
	case e.Value == nil:
		m.Headers.Remove(e.Part)
	case e.Again:
		m.Headers.Add(e.Part, to(m.Headers.Get(e.Part)))
	default:
		m.Headers.Set(e.Part, to(m.Headers.Get(e.Part)))
	}
}
