package httpsig

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// queryParam returns one parameter of a form-encoded query (section 2.2.8).
func (v *view) queryParam(name string) (string, error) {
	if v.query == nil {
		v.query = map[string][]string{}
		for pair := range strings.SplitSeq(strings.TrimPrefix(v.target.query, "?"), "&") {
			if pair != "" {
				name, value, _ := strings.Cut(pair, "=")
				name = formEncode(formDecode(name))
				v.query[name] = append(v.query[name], value)
			}
		}
	}
	values := v.query[name]
	if len(values) == 0 {
		return "", refuse(ErrMissingComponent, "the query has no parameter whose encoded name is that")
	}
	if len(values) > 1 {
		return "", refuse(ErrInvalidValue, "the query has that parameter %d times: cover @query instead", len(values))
	}
	// A form parser reads every bad sequence as U+FFFD, which would give different queries one base.
	value := formDecode(values[0])
	if !utf8.ValidString(value) || !utf8.ValidString(formDecode(name)) {
		return "", refuse(ErrInvalidValue, "the query parameter is not UTF-8")
	}
	return formEncode(value), nil
}

// formDecode decodes as the WHATWG URL standard does. Unlike net/url, it keeps a
// percent sign that starts no escape.
func formDecode(text string) string {
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '+' {
			c = ' '
		} else if c == '%' && i+2 < len(text) {
			if escaped, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				c, i = escaped[0], i+2
			}
		}
		decoded = append(decoded, c)
	}
	return string(decoded)
}

// formEncode escapes the application/x-www-form-urlencoded set, with a space as %20.
func formEncode(text string) string {
	const digits = "0123456789ABCDEF"
	encoded := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if isLower(c) || isUpper(c) || isDigit(c) || strings.IndexByte("*-._", c) >= 0 {
			encoded = append(encoded, c)
		} else {
			encoded = append(encoded, '%', digits[c>>4], digits[c&0xf])
		}
	}
	return string(encoded)
}
