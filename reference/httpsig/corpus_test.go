package httpsig_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dunglas/httpsfv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

type corpusFile struct {
	Keys  map[string]corpusKey
	Cases []corpusCase
}

type corpusKey struct {
	Alg     httpsig.Algorithm
	Public  string `json:"public_pem"`
	Private string `json:"private_pem"`
	Secret  []byte `json:"secret_base64"`
	JWK     json.RawMessage
}

type corpusCase struct {
	ID, Kind, Expect, Failure string
	Message                   *corpusMessage
	Types                     httpsig.FieldTypes `json:"sf_types"`

	Label, KeyID string
	Now          int64
	Base         string `json:"signature_base"`

	Component, Value string
	Line             string `json:"base_line"`

	Components []string
	Params     [][2]any

	Input, Output   string
	OutputSignature []byte `json:"output_signature"`
}

type corpusMessage struct {
	Method, Scheme, Target, Body string
	Status                       int
	Headers, Trailers            [][2]string
	Request                      *corpusMessage
}

func (c *corpusMessage) message() *httpsig.Message {
	if c == nil {
		return nil
	}
	m := &httpsig.Message{
		Method: c.Method, Scheme: c.Scheme, Target: c.Target,
		Status: c.Status, Request: c.Request.message(), Body: []byte(c.Body),
	}
	for _, line := range c.Headers {
		m.Header.Add(line[0], line[1])
	}
	for _, line := range c.Trailers {
		m.Trailer.Add(line[0], line[1])
	}
	return m
}

// eachFile decodes every JSON file under a folder of the corpus.
func eachFile[T any](t *testing.T, folder string, test func(*testing.T, T)) {
	paths, err := filepath.Glob(testenv.Corpus(t, folder, "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			var content T
			decoder := json.NewDecoder(strings.NewReader(string(text)))
			decoder.UseNumber()
			require.NoError(t, decoder.Decode(&content))
			test(t, content)
		})
	}
}

func TestCorpusRFC9421(t *testing.T) {
	eachFile(t, "rfc9421", func(t *testing.T, file corpusFile) {
		keys := httpsig.Keys{}
		for id, key := range file.Keys {
			keys[id] = key.load(t)
		}
		require.NotEmpty(t, file.Cases)
		for _, c := range file.Cases {
			t.Run(c.ID, func(t *testing.T) {
				switch c.Kind {
				case "signature":
					c.checkSignature(t, keys)
				case "component":
					c.checkComponent(t)
				case "signature-params":
					c.checkParams(t)
				case "jcs":
					c.checkCanonicalJSON(t, keys)
				default:
					t.Fatalf("unknown kind %q", c.Kind)
				}
			})
		}
	})
}

// load reads a key in every form given, and checks that they are one key.
func (c corpusKey) load(t *testing.T) httpsig.Key {
	if c.Secret != nil {
		return must(httpsig.NewKey(c.Alg, c.Secret))
	}
	public := must(httpsig.ParsePEM(c.Alg, []byte(c.Public)))
	private := must(httpsig.ParsePEM(c.Alg, []byte(c.Private)))
	for _, signer := range []httpsig.Key{private, must(httpsig.ParseJWK(c.Alg, c.JWK))} {
		assert.True(t, public.Verify([]byte("base"), must(signer.Sign([]byte("base")))))
	}
	return private
}

func (c corpusCase) checkSignature(t *testing.T, keys httpsig.Keys) {
	m := c.Message.message()
	verifier := httpsig.Verifier{
		Keys: httpsig.Keys{c.KeyID: keys[c.KeyID], "": keys[c.KeyID]}, Types: c.Types, Label: c.Label,
		AllowPartial: true, MaxAge: httpsig.AnyAge, Now: func() time.Time { return time.Unix(c.Now, 0) },
	}
	_, err := verifier.Verify(m)
	switch {
	case c.Expect == "valid":
		require.NoError(t, err)
	case c.Failure == "digest_mismatch":
		require.ErrorIs(t, err, httpsig.ErrDigest)
	case c.Failure == "signature_mismatch":
		require.ErrorIs(t, err, httpsig.ErrMismatch)
	default:
		require.Error(t, err)
		require.NotErrorIs(t, err, httpsig.ErrMismatch)
	}

	signatures, _ := httpsig.Signatures(m)
	var base []byte
	for _, signature := range signatures {
		if signature.Label == c.Label {
			base, _ = httpsig.Base(m, signature.Input, c.Types)
		}
	}
	assert.Equal(t, c.Base, string(base))
}

func (c corpusCase) checkComponent(t *testing.T) {
	base, err := baseOf(c.Message.message(), c.Component, c.Types)
	if c.Expect == "error" {
		require.Error(t, err)
		return
	}
	require.NoError(t, err)
	line, _, _ := strings.Cut(base, "\n")
	assert.Equal(t, c.Line, line)
}

func (c corpusCase) checkParams(t *testing.T) {
	var input httpsig.Input
	for _, identifier := range c.Components {
		input.Components = append(input.Components, must(httpsig.ParseComponent(identifier)))
	}
	for _, pair := range c.Params {
		input.Params = append(input.Params, httpsig.Param{Name: pair[0].(string), Value: bareItem(pair[1])})
	}
	assert.Equal(t, c.Value, input.String())
}

func (c corpusCase) checkCanonicalJSON(t *testing.T, keys httpsig.Keys) {
	output, err := canon.JSON([]byte(c.Input))
	if c.Expect == "error" {
		require.Error(t, err)
		return
	}
	require.NoError(t, err)
	assert.Equal(t, c.Output, string(output))
	if c.OutputSignature != nil {
		assert.True(t, keys[c.KeyID].Verify(output, c.OutputSignature))
	}
}

type fieldCase struct {
	Name           string
	Type           httpsig.FieldType `json:"header_type"`
	Raw, Canonical []string
	Expected       any
	MustFail       bool `json:"must_fail"`
}

// Each parsing test is sent as a field and covered with sf.
func TestCorpusStructuredFields(t *testing.T) {
	eachFile(t, "structured-fields", func(t *testing.T, cases []fieldCase) {
		require.NotEmpty(t, cases)
		for _, c := range cases {
			m, tabbed := request("/"), false
			for _, line := range c.Raw {
				m.Header.Add("Example", line)
				tabbed = tabbed || strings.Trim(line, " ") != strings.Trim(line, " \t")
			}
			value, err := valueOf(m, `"example";sf`, httpsig.FieldTypes{"example": c.Type})
			switch {
			case c.MustFail && tabbed: // HTTP strips the offending tab before a parser sees it.
			case c.MustFail:
				require.ErrorIs(t, err, httpsig.ErrInvalidValue, c.Name)
			default:
				require.NoError(t, err, c.Name)
				if c.Canonical == nil {
					c.Canonical = c.Raw
				}
				assert.Equal(t, strings.Join(c.Canonical, ", "), value, c.Name)
			}
		}
	})
}

// Each serialization test has one key or bare item of interest, which becomes a signature parameter.
func TestCorpusStructuredFieldSerialization(t *testing.T) {
	eachFile(t, "structured-fields/serialisation-tests", func(t *testing.T, cases []fieldCase) {
		require.NotEmpty(t, cases)
		for _, c := range cases {
			param := c.param()
			base, err := httpsig.Base(request("/"), httpsig.Input{Params: httpsig.Params{param}}, nil)
			if c.MustFail {
				assert.ErrorIs(t, err, httpsig.ErrMalformed, c.Name)
			} else {
				assert.Equal(t, `"@signature-params": ();p=`+c.Canonical[0], string(base), c.Name)
			}
		}
	})
}

func (c fieldCase) param() httpsig.Param {
	first := func(list any) any { return list.([]any)[0] }
	switch c.Type {
	case httpsig.Dictionary:
		return httpsig.Param{Name: first(first(c.Expected)).(string), Value: 1}
	case httpsig.List:
		params := first(c.Expected).([]any)[1]
		return httpsig.Param{Name: first(first(params)).(string), Value: 1}
	}
	return httpsig.Param{Name: "p", Value: bareItem(first(c.Expected))}
}

func bareItem(value any) any {
	switch value := value.(type) {
	case json.Number:
		if integer, err := value.Int64(); err == nil {
			return integer
		}
		return must(value.Float64())
	case map[string]any:
		return httpsfv.Token(value["value"].(string))
	}
	return value
}
