package forge

import (
	"bytes"
	"compress/gzip"
	"crypto"
	_ "crypto/md5" // to recognise a digest that was made with it
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Digest is a Content-Digest that is not that of its body.
type Digest struct {
	Field string
	// Body is as it was sent. Right is what should have been hashed: the same, or its canonical form.
	Body, Right []byte
	// Asked, if not nil, is the request that the signer's HTTP client was given.
	Asked *carrier.Request
	// Algorithms are those that the protocol takes, the usual one first.
	Algorithms []crypto.Hash
}

var digestMember = regexp.MustCompile(`(?:^|,)\s*(?:([A-Za-z][\w-]{1,11})[=:])?\s*([^,;\s]+)`)

// Blame adds to a failed check what the digest is of, if that can be proved, and says so if it cannot.
func (d Digest) Blame(check *suite.Check) {
	for _, member := range digestMember.FindAllStringSubmatch(d.Field, 8) {
		label, text := member[1], member[2]
		if slices.ContainsFunc(d.Algorithms, func(h crypto.Hash) bool { return label+"="+text == digestField(h, d.Right) }) {
			continue
		}
		for _, sum := range decodings(text) {
			if mistake, detail := d.prove(label, text, sum); mistake != nil {
				check.Mistake, check.Detail = mistake, check.Detail+"; "+detail
				return
			}
		}
	}
	check.Detail += "; it is the digest of no usual form of this body, so the body was probably changed after signing"
}

// IsDigestOf reports whether a Content-Digest is that of a body.
func IsDigestOf(field string, body []byte) bool {
	return httpsig.CheckContentDigest([]string{field}, body) == nil
}

func digestField(with crypto.Hash, body []byte) string {
	return strings.ToLower(with.String()) + "=:" + base64.StdEncoding.EncodeToString(hashed(with, body)) + ":"
}

// prove looks for the form of the body, and the algorithm, that give one sum.
func (d Digest) prove(label, text string, sum []byte) (_ *suite.Mistake, detail string) {
	known := []crypto.Hash{crypto.SHA256, crypto.SHA512, crypto.SHA384, crypto.SHA224, crypto.SHA1, crypto.MD5}
	at := slices.IndexFunc(known, func(h crypto.Hash) bool { return h.Size() == len(sum) })
	if at < 0 {
		return nil, ""
	}
	with := known[at]
	isOf := func(text []byte) bool { return bytes.Equal(hashed(with, text), sum) }

	var made Mistakes
	signed, detail := d.Right, "it is the right hash, misspelt"
	if !isOf(signed) {
		var mistake Mistake
		if signed, mistake, detail = d.formOf(isOf); mistake.Name == "" {
			return nil, ""
		}
		made = append(made, mistake)
	}
	right := digestField(with, signed)
	switch stated := strings.ReplaceAll(strings.ToUpper(label), "-", ""); {
	case !slices.Contains(d.Algorithms, with):
		detail = "the hash is " + with.String()
		made = append(made, Mistake{Name: "makes the digest with " + with.String(), Fix: "use " + d.Algorithms[0].String()})
	case label != "" && stated != strings.ReplaceAll(with.String(), "-", ""):
		detail = fmt.Sprintf("the hash is %s, but it is called %q", with, label)
		made = append(made, Mistake{Name: "names another algorithm in the digest than it uses", Fix: "the name is that of the hash in use"})
	case label+"="+text != right:
		name, _, _ := strings.Cut(right, "=")
		made = append(made, Mistake{Name: "misspells the digest", Fix: "the field is " + name + "=:BASE64:, of the hash's bytes in standard base64"})
	}
	cause := made.Cause()
	if !bytes.Equal(signed, d.Right) {
		cause.Signed, cause.Sent = signed, d.Right
	}
	return cause, detail
}

const hashAsSent = "serialise the body once, and hash the very bytes that are sent"

// formOf returns the other form of the body that was hashed, or no mistake.
func (d Digest) formOf(isOf func([]byte) bool) (signed []byte, _ Mistake, detail string) {
	fix := hashAsSent
	if !bytes.Equal(d.Body, d.Right) {
		fix = "hash its canonical form (RFC 8785)"
	}
	var asked []byte
	if d.Asked != nil {
		asked = d.Asked.Body
	}
	bare := bytes.TrimRight(d.Body, "\r\n")
	for _, form := range []struct {
		text []byte
		name string
	}{
		{nil, "an empty body"},
		{bare, "the body without its final newline"},
		{append(bytes.Clone(bare), '\n'), "the body with a final newline"},
		{append(bytes.Clone(bare), '\r', '\n'), "the body with a final CRLF"},
		{bytes.ReplaceAll(d.Body, []byte("\r\n"), []byte("\n")), "the body with LF for CRLF"},
		{bytes.ReplaceAll(d.Body, []byte("\n"), []byte("\r\n")), "the body with CRLF for LF"},
		{bytes.TrimPrefix(d.Body, []byte("\ufeff")), "the body without its byte-order mark"},
		{inLatin1(d.Body), "the body in Latin-1, not UTF-8"},
		{gunzipped(d.Body), "the body before it was compressed"},
		{[]byte(plainjson.Quote(string(d.Body))), "the body quoted as a JSON string"},
		{[]byte(base64.StdEncoding.EncodeToString(d.Body)), "the body in base64"},
		{[]byte("[object Object]"), `the text "[object Object]"`},
	} {
		if !bytes.Equal(form.text, d.Body) && isOf(form.text) {
			return form.text, Mistake{Name: "hashes " + form.name, Fix: fix}, "it is the digest of " + form.name
		}
	}
	for _, seed := range [][]byte{d.Body, asked} {
		if signed = serialisedAs(seed, isOf); signed == nil {
			continue
		}
		if ways, detail := differences(signed, d.Right); ways != nil {
			if bytes.Equal(signed, d.Body) {
				detail = "it is the digest of the JSON as it is written; " + detail
			}
			return signed, Mistake{Name: "hashes JSON that is serialised otherwise, with " + strings.Join(ways, " and "), Fix: fix}, detail
		}
	}
	if asked != nil && isOf(asked) {
		return asked, Mistake{Name: "hashed the body before the client changed it", Fix: fix}, "it is the digest of the body that was asked for"
	}
	return nil, Mistake{}, ""
}

func inLatin1(text []byte) (encoded []byte) {
	for _, c := range string(text) {
		encoded = append(encoded, byte(c))
	}
	return encoded
}

func gunzipped(body []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil
	}
	plain, _ := io.ReadAll(io.LimitReader(reader, maxHashed)) // what is cut short matches no digest
	return plain
}
