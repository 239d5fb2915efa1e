package rfc9421

import (
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// profiledDraft is such a recipe on its way to being a message.
type profiledDraft struct {
	profiled
	// seen is the request that is signed, and sent the one that is sent.
	seen, sent forge.Message
	key        namedKey
	values     forge.Values
	// covered names the components that come from the message, and params are those of the signature, not yet filled in.
	covered   []string
	params    forge.Params
	signature forge.Signature
}

// draft works out all but the signature's value.
func (r profiled) draft(c *suite.Context) (d *profiledDraft, err error) {
	p := r.of
	d = &profiledDraft{profiled: r}
	d.key = p.key(c.Env, cmp.Or(r.Signer, usualSigner), cmp.Or(r.Key, p.Algorithms[0]))
	d.values = d.valuesAt(c)
	if d.sent, err = d.validRequest(c); err != nil {
		return nil, err
	}
	d.values["method"], d.values["path"] = d.sent.Method, forge.WithoutQuery(d.sent.Target)
	for _, e := range r.Before {
		e.apply(&d.sent, d.values)
	}
	d.seen = d.sent
	for _, e := range r.Seen {
		e.apply(&d.seen, d.values)
	}

	for _, required := range p.coverage(&d.seen) {
		d.covered = append(d.covered, required.component)
	}
	d.values["demanded"] = strings.TrimSpace(identifiersFor(d.covered))
	d.covered = append(d.covered, slices.DeleteFunc(slices.Clone(r.Adds), func(name string) bool { return slices.Contains(d.covered, name) })...)
	if r.Sample > 0 && len(r.Drops) == 1 && r.Drops[0] != "*" && !slices.Contains(d.covered, r.Drops[0]) { // it is a user's route
		return nil, carrier.Cannot("valid request %d need not cover %s", r.Sample, r.Drops[0])
	}
	d.addCoveredHeaders(c)
	d.covered = slices.DeleteFunc(d.covered, func(name string) bool { return slices.Contains(r.Drops, name) || slices.Contains(r.Drops, "*") })
	for _, e := range r.After {
		e.apply(&d.sent, d.values)
	}
	for _, m := range []*forge.Message{&d.seen, &d.sent} {
		if len(m.Body) > 0 || slices.Contains(d.covered, "content-length") {
			m.Headers.Set("Content-Length", strconv.Itoa(len(m.Body)))
		}
	}

	d.params = p.params()
	for _, param := range r.Sets {
		name, value, _ := strings.Cut(param, "=")
		d.params.Set(name, value)
	}
	return d, d.writeSignature()
}

func (d *profiledDraft) valuesAt(c *suite.Context) forge.Values {
	nonce := c.Nonce("1")
	if d.Again {
		nonce = c.Nonce("again")
	}
	p, id := d.of, sha256.Sum256([]byte(nonce))
	id[6], id[8] = 0x40|id[6]&0x0f, 0x80|id[8]&0x3f // a UUID of version 4
	scheme, authority := originFor(c.Env)
	tag := strconv.Quote(cmp.Or(p.Tag, "test")) // printable ASCII is escaped as in a Structured Field
	return forge.Values{
		"now":     strconv.FormatInt(c.Now.Unix(), 10),
		"expires": strconv.FormatInt(c.Now.Add(cmp.Or(p.MaxLifetime, time.Minute)).Unix(), 10),
		"nonce":   nonce, "id": fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]),
		"scheme": scheme, "authority": authority, "alg": string(d.key.Alg), "tag": tag[1 : len(tag)-1],
		"label": cmp.Or(d.Label, p.Label, defaultLabel), "signer": p.documentURL(c.Env, cmp.Or(d.Signer, usualSigner), d.key.Alg),
		"keyid": d.key.id, "second-keyid": p.key(c.Env, secondSigner, p.Algorithms[0]).id,
	}
}

// addCoveredHeaders adds the headers that a signer makes in order to cover them.
func (d *profiledDraft) addCoveredHeaders(c *suite.Context) {
	sum256, sum512 := sha256.Sum256(d.seen.Body), sha512.Sum512(d.seen.Body)
	d.values["sha-256"], d.values["sha-512"] = base64.StdEncoding.EncodeToString(sum256[:]), base64.StdEncoding.EncodeToString(sum512[:])
	add := func(name, value string) {
		d.seen.Headers.Set(name, value)
		d.sent.Headers.Set(name, value)
	}
	if slices.Contains(d.covered, "date") && d.seen.Headers.Values("date") == nil {
		add("Date", c.Now.UTC().Format(http.TimeFormat))
	}
	algorithm := "sha-256"
	if len(d.of.Digests) > 0 {
		algorithm = d.of.Digests[0]
	} else if c.Has(takesSHA512) {
		algorithm = "sha-512"
	}
	if d.Digest != "" || slices.Contains(d.covered, contentDigest) {
		add(httpsig.FieldContentDigest, d.values.Fill(cmp.Or(d.Digest, digestBy(algorithm))))
	}
}

func digestBy(algorithm string) string { return algorithm + "=:{" + algorithm + "}:" }

func identifiersFor(names []string) (identifiers string) {
	for _, name := range names {
		identifiers += `"` + name + `" `
	}
	return identifiers
}

func (d *profiledDraft) writeSignature() error {
	var given []string
	for _, line := range d.Lines {
		identifier, _, _ := strings.Cut(line, ": ")
		given = append(given, identifier)
	}
	d.covered = slices.DeleteFunc(d.covered, func(name string) bool { return slices.Contains(given, `"`+name+`"`) })
	if slices.Contains(d.Reversed, "components") {
		slices.Reverse(d.covered)
	}
	if slices.Contains(d.Reversed, "parameters") {
		slices.Reverse(d.params)
	}
	d.values["others"] = identifiersFor(d.covered)
	lines, err := d.seen.Lines(d.values["others"])
	for _, line := range d.Lines {
		lines = append(lines, d.values.Fill(line))
	}
	d.signature = forge.Signature{
		Label: d.values["label"], Key: d.key.Key, Mistake: d.Mistake, Lines: lines,
		Covers: strings.TrimSpace(d.values["others"] + cmp.Or(d.Lists, strings.Join(given, " "))),
		Params: d.values.Fill(cmp.Or(d.Params, d.params.String())),
	}
	return err
}

// sign adds the signature fields to the request that is sent.
func (d *profiledDraft) sign(c *suite.Context) error {
	d.signature.Cut = c.Cut
	if d.Unsigned {
		return nil
	}
	fields, err := signInto(d.values, &d.signature, &d.seen, d.SentInput, d.Sent)
	if err == nil && d.Sent != nil {
		other, key := d.signature, d.of.key(c.Env, stranger, d.key.Alg)
		other.Key, other.Params = key.Key, strings.NewReplacer(d.key.id, key.id, d.values["nonce"], c.Nonce("2")).Replace(other.Params)
		err = other.Sign(&d.seen)
		d.values["second-input"], d.values["second-value"] = other.Input(), other.Value
	}
	for _, line := range fields {
		d.sent.Headers.Add(line.Name, d.values.Fill(line.Value))
	}
	if slices.Contains(d.Reversed, "headers") {
		slices.Reverse(d.sent.Headers)
	}
	return err
}
