package httpsig_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

var exampleTypes = httpsig.FieldTypes{"dict": httpsig.Dictionary, "list": httpsig.List, "item": httpsig.Item}

func with(m *httpsig.Message, change func(*httpsig.Message)) *httpsig.Message {
	change(m)
	return m
}

func response(to *httpsig.Message) *httpsig.Message {
	return &httpsig.Message{Status: 200, Request: to, Header: httpsig.Fields{{Name: "X", Value: "response"}}}
}

func TestComponentValues(t *testing.T) {
	connect := with(request("Proxy.example:443"), func(m *httpsig.Message) { m.Method = "CONNECT" })
	trailed := with(request("/", "X: head"), func(m *httpsig.Message) { m.Trailer.Add("x", "tail") })
	for _, c := range []struct {
		message         *httpsig.Message
		component, want string
	}{
		{request("/", "X: a \t b\t", "Y: -", "x:c"), `"x"`, "a \t b, c"},
		{request("/", "X: a \r\n\t b"), `"x"`, "a b"},
		{request("/", "X:", "X: a"), `"x"`, ", a"},
		{request("/", "X: caf\xe9", "X:"), `"x";bs`, ":Y2Fm6Q==:, ::"},
		{request("/", "Dict: a=2.0,b=?1", "Dict: a=-0.0"), `"dict";sf`, "a=0.0, b"},
		{request("/", "Other: a=( 1  2 );p"), `"other";key="a"`, "(1 2);p"},
		{request("/", "Priority: u=1,i"), `"priority";sf`, "u=1, i"},
		{trailed, `"x"`, "head"},
		{trailed, `"x";tr`, "tail"},
		{response(trailed), `"x";req;tr`, "tail"},
		{response(trailed), `"x"`, "response"},
		{with(request("/", "@method: PUT"), func(m *httpsig.Message) { m.Method = "patch" }), `"@method"`, "patch"},
		{request("/", "Host: EXAMPLE.com:443"), `"@authority"`, "example.com"},
		{request("/", "Host: example.com:80"), `"@authority"`, "example.com:80"},
		{request("/", "Host: example.com:"), `"@authority"`, "example.com"},
		{request("/", "Host: [::443]:443"), `"@authority"`, "[::443]"},
		{request("HTTP://Other.example:80?a"), `"@authority"`, "other.example"},
		{request("HTTP://other.example?a"), `"@scheme"`, "http"},
		{request("http://other.example?a"), `"@path"`, "/"},
		{request("http://other.example?a"), `"@target-uri"`, "http://other.example?a"},
		{request("//a/../%2f?x=http://b?"), `"@path"`, "//a/../%2f"},
		{request("/a?x='?"), `"@query"`, "?x='?"},
		{request("/a?"), `"@target-uri"`, "https://example.com/a?"},
		{request("*"), `"@target-uri"`, "https://example.com"},
		{connect, `"@authority"`, "proxy.example"},
		{connect, `"@request-target"`, "Proxy.example:443"},
		{request("/?a=~!'()*-._;%2b+%zz%4"), `"@query-param";name="a"`, "%7E%21%27%28%29*-._%3B%2B%20%25zz%254"},
		{request("/?&%61+b=%41&&c"), `"@query-param";name="a%20b"`, "A"},
		{request("/?&c"), `"@query-param";name="c"`, ""},
	} {
		got, err := valueOf(c.message, c.component, exampleTypes)
		require.NoError(t, err, c.component)
		assert.Equal(t, c.want, got, c.component)
	}
}

// A header is searched one way for a few components, and another for many.
func TestFieldsAreFoundAlikeAmongMany(t *testing.T) {
	m, others := request("/", "X: a ", "\u212a: 1", "x: b\r\n c"), ""
	for i := range 20 {
		m.Header.Add(fmt.Sprint("Y", i), "1")
		others += fmt.Sprintf(`"y%d" `, i)
	}
	assert.Contains(t, must(baseOf(m, others+`"x"`, nil)), "\n\"x\": a, b c\n")
	_, err := baseOf(m, others+`"k"`, nil)
	assert.ErrorIs(t, err, httpsig.ErrMissingComponent)
}

func TestBaseErrors(t *testing.T) {
	plain := request("/?a=1&%61=2&b=%ff", "X: 1", "Dict: a=1", "List: a", "Item: 1, 2", "Bad: =")
	for _, c := range []struct {
		message    *httpsig.Message
		components string
		want       httpsig.Reason
	}{
		{plain, `"x" "@path" "x"`, httpsig.ErrRepeatedComponent},
		{response(plain), `"x";req;bs "x";bs;req`, httpsig.ErrRepeatedComponent},
		{plain, `"dict";key="a" "dict";sf;key="a"`, httpsig.ErrRepeatedComponent},
		{plain, `"@other"`, httpsig.ErrUnknownComponent},
		{plain, `"x";other`, httpsig.ErrUnknownComponent},
		{plain, `"x";sf`, httpsig.ErrUnknownFieldType},
		{plain, `"X"`, httpsig.ErrInvalidComponent},
		{plain, `""`, httpsig.ErrInvalidComponent},
		{plain, `"@signature-params"`, httpsig.ErrInvalidComponent},
		{plain, `"@status"`, httpsig.ErrInvalidComponent},
		{plain, `"@method";req`, httpsig.ErrInvalidComponent},
		{plain, `"@method";sf`, httpsig.ErrInvalidComponent},
		{plain, `"@query-param"`, httpsig.ErrInvalidComponent},
		{plain, `"@query-param";key="a"`, httpsig.ErrInvalidComponent},
		{plain, `"x";name="a"`, httpsig.ErrInvalidComponent},
		{plain, `"x";bs=?0`, httpsig.ErrInvalidComponent},
		{plain, `"dict";key=a`, httpsig.ErrInvalidComponent},
		{plain, `"dict";bs;sf`, httpsig.ErrInvalidComponent},
		{plain, `"dict";key="a";bs`, httpsig.ErrInvalidComponent},
		{plain, `"list";key="a"`, httpsig.ErrInvalidComponent},
		{response(plain), `"@method"`, httpsig.ErrInvalidComponent},
		{response(plain), `"@status";req`, httpsig.ErrInvalidComponent},
		{response(nil), `"@method";req`, httpsig.ErrMissingComponent},
		{plain, `"y"`, httpsig.ErrMissingComponent},
		{plain, `"x";tr`, httpsig.ErrMissingComponent},
		{plain, `"dict";key="b"`, httpsig.ErrMissingComponent},
		{plain, `"@query-param";name="c"`, httpsig.ErrMissingComponent},
		{request("/", "\u212a: 1"), `"k"`, httpsig.ErrMissingComponent},
		{request("/", "Host:"), `"@authority"`, httpsig.ErrMissingComponent},
		{plain, `"@query-param";name="a"`, httpsig.ErrInvalidValue},
		{plain, `"@query-param";name="b"`, httpsig.ErrInvalidValue},
		{plain, `"item";sf`, httpsig.ErrInvalidValue},
		{plain, `"bad";key="a"`, httpsig.ErrInvalidValue},
		{request("/", "X: a\nb"), `"x"`, httpsig.ErrInvalidValue},
		{request("/", "X: a\r\nb"), `"x"`, httpsig.ErrInvalidValue},
		{request("/", "X: é"), `"x"`, httpsig.ErrInvalidValue},
		{request("/a b"), `"@path"`, httpsig.ErrInvalidValue},
		{request("/a#b"), `"@path"`, httpsig.ErrInvalidValue},
		{request("a"), `"@path"`, httpsig.ErrInvalidValue},
		{request("/", "Host: a", "Host: b"), `"@authority"`, httpsig.ErrInvalidValue},
		{request("/", "Host: \u212a.example"), `"@authority"`, httpsig.ErrInvalidValue},
		{request("/b", "Host: example.com/a"), `"@target-uri"`, httpsig.ErrInvalidValue},
		{&httpsig.Message{Status: 99}, `"@status"`, httpsig.ErrInvalidValue},
	} {
		base, err := baseOf(c.message, c.components, exampleTypes)
		require.ErrorIs(t, err, c.want, c.components)
		assert.Empty(t, base)
		var refusal *httpsig.Error
		require.ErrorAs(t, err, &refusal)
		assert.True(t, strings.HasSuffix(c.components, refusal.Component) && refusal.Component != "", err)
	}
}

func TestBaseRefusesParametersThatCannotBeWritten(t *testing.T) {
	for _, params := range []httpsig.Params{
		{{"nonce", "a\nb"}}, {{"Upper", 1}}, {{"a", struct{}{}}}, {{"a", 1}, {"a", 2}}, {{"created", "now"}},
	} {
		_, err := httpsig.Base(request("/"), httpsig.Input{Params: params}, nil)
		assert.ErrorIs(t, err, httpsig.ErrMalformed, params)
	}
}

func TestLimits(t *testing.T) {
	covering := func(n int) error {
		m, components := request("/"), ""
		for i := range n {
			m.Header.Add(fmt.Sprint("x", i), "1")
			components += fmt.Sprintf(`"x%d" `, i)
		}
		_, err := baseOf(m, components, nil)
		return err
	}
	require.NoError(t, covering(httpsig.MaxComponents))
	require.ErrorIs(t, covering(httpsig.MaxComponents+1), httpsig.ErrTooLarge)

	m := request("/")
	for i := range httpsig.MaxSignatures {
		must(httpsig.Sign(m, fmt.Sprint("s", i), httpsig.Input{}, testKey, nil))
	}
	_, err := httpsig.Sign(m, "last", httpsig.Input{}, testKey, nil)
	require.ErrorIs(t, err, httpsig.ErrTooLarge)

	huge := request("/", "X:"+strings.Repeat("a", httpsig.MaxHeadBytes))
	_, err = httpsig.Signatures(huge)
	require.ErrorIs(t, err, httpsig.ErrTooLarge)
	_, err = baseOf(response(huge), `"x";req`, nil)
	require.ErrorIs(t, err, httpsig.ErrTooLarge)
}
