package webbotauth

import (
	"cmp"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// misspellings are the wrong ways to write a thumbprint.
var misspellings = map[string]func(string) string{
	"padded":    func(id string) string { return id + "=" },
	"shortened": func(id string) string { return id[:len(id)-1] },
	"hex": func(id string) string {
		sum, _ := base64.RawURLEncoding.DecodeString(id)
		return hex.EncodeToString(sum)
	},
	"recased": func(id string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) {
				return r ^ ('a' - 'A')
			}
			return r
		}, id)
	},
	// The last character has two bits to spare, which a lax decoder ignores.
	"overlong": func(id string) string { return id[:len(id)-1] + string(id[len(id)-1]+1) },
}

// filler fills in the placeholders of a recipe's text:
//
//	{now}, {now+60}     seconds since the epoch
//	{keyid}             the thumbprint of the signing key; {keyid:other} that of a named key
//	{misspelt:padded}   the signing key's thumbprint, in one of the misspellings
//	{jwk:other}         the members of a key's JWK
//	{spares:63}         that many JWKs of keys that sign nothing, each with a comma after it
//	{nonce}             64 bytes in base64, as the drafts' own signers write
//	{pad:256}           that many letters
//	{agent}             the component that covers the signature's agent
//	{trap}              the port of the case's canary
type filler struct {
	*suite.Context
	request   verifyRecipe
	signature signatureRecipe
}

func (f filler) fill(text string) (string, error) {
	return forge.Values{"now": strconv.FormatInt(f.Start.Unix()+f.request.Offset, 10)}.FillWith(text, f.value)
}

func (f filler) value(name, argument string) (string, error) {
	switch name {
	case "keyid":
		return fixtureKey(f.Keys, cmp.Or(argument, f.signature.Key)).Thumbprint(), nil
	case "misspelt":
		if misspell := misspellings[argument]; misspell != nil {
			return misspell(fixtureKey(f.Keys, f.signature.Key).Thumbprint()), nil
		}
	case "jwk":
		text, err := plainjson.Marshal(fixtureKey(f.Keys, argument).JWK())
		return strings.Trim(string(text), "{}"), err
	case "spares":
		n, err := strconv.ParseUint(argument, 10, 8)
		var jwks strings.Builder
		for i := range n {
			members, _ := f.value("jwk", fmt.Sprint("spare-", i)) // strings always encode
			jwks.WriteString("{" + members + "},")
		}
		return jwks.String(), err
	case "nonce":
		sum := sha512.Sum512([]byte(f.Nonce(strconv.Itoa(f.request.Nonce) + f.signature.Label)))
		return base64.StdEncoding.EncodeToString(sum[:]), nil
	case "pad":
		n, err := strconv.ParseUint(argument, 10, 16)
		return strings.Repeat(f.Salt, int(n))[:n], err
	case "agent":
		if f.request.legacy(f.Env) {
			return `"signature-agent"`, nil
		}
		return `"signature-agent";key="` + f.signature.Label + `"`, nil
	case "trap":
		return canaryPort(f.Context)
	}
	return "", errors.New("no such placeholder")
}
