package fuzz_test

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dunglas/httpsfv"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// goldenMessages returns the signed requests in the vectors.
func goldenMessages(f *testing.F) (messages []*httpsig.Message) {
	for _, input := range goldenInputs[rfc9421.Input](f, rfc9421.Name, rfc9421.OpVerify) {
		if input.Message.Status == 0 {
			messages = append(messages, input.Message.Parsed())
		}
	}
	return messages
}

func joined(m *httpsig.Message, name string) string { return strings.Join(m.Header.Values(name), ", ") }

func requireRefusal(t *testing.T, err error) {
	var refusal *httpsig.Error
	require.ErrorAs(t, err, &refusal, "every refusal is an *Error")
}

// FuzzSignatureFields: what parses is written again in a form that parses to the same, for each input and each component.
func FuzzSignatureFields(f *testing.F) {
	seed := seedOnce(f)
	for _, m := range goldenMessages(f) {
		if input := joined(m, httpsig.FieldSignatureInput); strings.HasPrefix(input, "sig1=") && !strings.Contains(input, ",") {
			seed(input, "sig1=:AQI=:")
		} else {
			seed(input, joined(m, httpsig.FieldSignature))
		}
	}
	f.Fuzz(func(t *testing.T, inputs, values string) {
		signatures, err := httpsig.Signatures(&httpsig.Message{Header: httpsig.Fields{
			{Name: httpsig.FieldSignatureInput, Value: inputs}, {Name: httpsig.FieldSignature, Value: values},
		}})
		if err != nil {
			requireRefusal(t, err)
			return
		}
		again := &httpsig.Message{}
		for i, s := range signatures {
			signatures[i].RepeatedParam = false
			again.Header.Add(httpsig.FieldSignatureInput, s.Label+"="+s.String())
			again.Header.Add(httpsig.FieldSignature, s.Label+"=:"+base64.StdEncoding.EncodeToString(s.Value)+":")
			for _, component := range s.Components {
				parsed, err := httpsig.ParseComponent(component.String())
				require.NoError(t, err)
				require.Equal(t, component, parsed)
			}
		}
		parsed, err := httpsig.Signatures(again)
		require.NoError(t, err)
		require.Equal(t, signatures, parsed)
	})
}

// FuzzSignatureBase: a base is ASCII with one line for each component, what is
// signed verifies, and a changed message verifies only if it has the same base.
func FuzzSignatureBase(f *testing.F) {
	seed := seedOnce(f)
	for _, m := range goldenMessages(f) {
		if signatures, err := httpsig.Signatures(m); err == nil {
			covered := httpsig.Input{Components: signatures[0].Components}
			seed(covered.String(), m.Target, joined(m, "host"), joined(m, "example"), "x")
		}
	}
	key, err := httpsig.NewKey(httpsig.HMACSHA256, suite.GoldenKeys.Seed("fuzz"))
	require.NoError(f, err)
	types := httpsig.FieldTypes{"example": httpsig.Dictionary}
	f.Fuzz(func(t *testing.T, covered, target, host, example, added string) {
		input, err := httpsig.ParseInput(covered)
		if err != nil {
			requireRefusal(t, err)
			return
		}
		m := &httpsig.Message{
			Method: "GET", Scheme: "https", Target: target,
			Header: httpsig.Fields{{Name: "Host", Value: host}, {Name: "Example", Value: example}},
		}
		base, err := httpsig.Base(m, input, types)
		if err != nil {
			requireRefusal(t, err)
			return
		}
		lines := strings.Split(string(base), "\n")
		require.Len(t, lines, len(input.Components)+1)
		require.Equal(t, `"@signature-params": `+input.String(), lines[len(lines)-1])
		for i, component := range input.Components {
			require.True(t, strings.HasPrefix(lines[i], component.String()+": "), lines[i])
		}
		require.False(t, slices.ContainsFunc(base, func(c byte) bool { return c > '~' || c < ' ' && c != '\t' && c != '\n' }), "%q", base)

		if _, err := httpsig.Sign(m, "sig1", input, key, types); err != nil {
			require.ErrorIs(t, err, httpsig.ErrAlgorithm)
			return
		}
		signatures, err := httpsig.Signatures(m)
		require.NoError(t, err)
		require.NoError(t, signatures[0].Verify(m, key, types))

		m.Target, m.Header[1].Value = target+added, example+added
		changed, _ := httpsig.Base(m, input, types)
		require.Equal(t, slices.Equal(base, changed), signatures[0].Verify(m, key, types) == nil)
		if added != "" && input.Covers("@request-target") {
			require.NotEqual(t, base, changed)
		}
	})
}

// FuzzContentDigest: a field vouches for a body only if it holds that body's digest, and then for no other body.
func FuzzContentDigest(f *testing.F) {
	seed := seedOnce(f)
	for _, m := range goldenMessages(f) {
		seed(joined(m, httpsig.FieldContentDigest), string(m.Body))
	}
	seed(httpsig.ContentDigest([]byte("tea")), "tea")
	f.Fuzz(func(t *testing.T, field, text string) {
		body := []byte(text)
		require.NoError(t, httpsig.CheckContentDigest([]string{httpsig.ContentDigest(body)}, body))
		if err := httpsig.CheckContentDigest([]string{field}, body); err != nil {
			require.ErrorIs(t, err, httpsig.ErrDigest)
			return
		}
		require.Error(t, httpsig.CheckContentDigest([]string{field}, append(slices.Clone(body), 0)))
		digests, err := httpsfv.UnmarshalDictionary([]string{field})
		if _, unpadded := errors.AsType[base64.CorruptInputError](err); unpadded {
			return // which RFC 9651 allows, and this parser does not
		}
		require.NoError(t, err)
		short, long := sha256.Sum256(body), sha512.Sum512(body)
		for name, sum := range map[string][]byte{"sha-256": short[:], "sha-512": long[:]} {
			if member, given := digests.Get(name); given {
				require.Equal(t, sum, member.(httpsfv.Item).Value)
			}
		}
	})
}
