package explain

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// digestCause says what a GTP digest was made of, if not of what it should be.
func (t *turn) digestCause() []string {
	body, isJSON := t.body, t.isJSON
	if t.call != nil {
		body, isJSON = t.arguments(), t.arguments() != nil
		if body == nil {
			body, _ = t.dialect.AbsentBody()
		}
	}
	right := body
	if isJSON {
		right, _ = canon.Lossless(body) // the check has said why there is none
	}
	digest, hasDigest := t.field(gtp.FieldDigest)
	if !hasDigest || right == nil || digest == gtp.Digest(right) {
		return nil
	}
	lines := []string{"It has    " + digest, "It needs  " + gtp.Digest(right), fmt.Sprintf("which is of the %d bytes %.200q", len(right), right)}
	if holdsDigest(digest, right) {
		return append(lines, "That is the right hash, misspelt. Fix that: the field is sha-256=:BASE64:, in standard base64.")
	}
	return append(lines, hashedInstead(digest, body))
}

// hashedInstead names the form of a body that a digest was made of.
func hashedInstead(digest string, body []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, body) // what is not JSON has no such form
	canonical, _ := canon.JSON(body) // likewise
	bare := bytes.TrimRight(body, "\r\n")
	for _, form := range []struct {
		text []byte
		name string
	}{
		{nil, "an empty body"},
		{body, "the JSON as it is written. Fix that: hash its canonical form (RFC 8785)"},
		{bare, "the body without its final newline, which an editor may have added"},
		{append(bytes.Clone(bare), '\n'), "the body with a final newline"},
		{canonical, "the body's canonical JSON. Fix that: send those very bytes"},
		{compact.Bytes(), "the JSON without blanks, and with its keys unsorted"},
		{bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n")), "the body with LF for CRLF"},
		{bytes.ReplaceAll(body, []byte("\n"), []byte("\r\n")), "the body with CRLF for LF"},
	} {
		if holdsDigest(digest, form.text) {
			return "It is the digest of " + form.name + "."
		}
	}
	return "It is the digest of no usual form of this body, so the body was probably changed after signing."
}

// holdsDigest reports whether a field has the SHA-256 of a body in it, in any usual encoding.
func holdsDigest(field string, body []byte) bool {
	sum := sha256.Sum256(body)
	return strings.Contains(field, base64.RawStdEncoding.EncodeToString(sum[:])) ||
		strings.Contains(field, base64.RawURLEncoding.EncodeToString(sum[:])) ||
		strings.Contains(strings.ToLower(field), hex.EncodeToString(sum[:]))
}
