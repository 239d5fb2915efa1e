package sfv

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRepeats(t *testing.T) {
	for text, want := range map[string]Repeats{
		``:                          {},
		`a=1;x, b=(1;x 2;x);x`:      {},
		`a="1, a=2;x;x", b="\",;"`:  {},
		`a=%"\", b="%", c=",;"`:     {},
		`a=1, b, a`:                 {Member: true},
		"a=1\nb=2\na=1":             {Member: true},
		`a=%"\", a=1`:               {Member: true},
		`a="\\", a=1`:               {Member: true},
		`a;x=1;x=1`:                 {Param: true},
		`a=(1;x;x);y, b=(2);y;z;zz`: {Param: true},
	} {
		_, got, err := ParseDictionary(strings.Split(text, "\n"))
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	_, _, err := ParseDictionary([]string{`a="`})
	assert.Error(t, err)
}

func TestOnlyByteSequencesArePadded(t *testing.T) {
	dict, _, err := ParseDictionary([]string{`a=:YQ:;p=:YWI:, b=(t:YQ: "\":YQ:" %"\" :YQ=: ::)`, `c=:YWJj:`})
	require.NoError(t, err)
	text, err := Marshal(dict)
	require.NoError(t, err)
	assert.Equal(t, `a=:YQ==:;p=:YWI=:, b=(t:YQ: "\":YQ:" %"\" :YQ==: ::), c=:YWJj:`, text)
	for _, bad := range []string{`a=:Y:`, `a=:=:`, `a=:YQ===:`, `a=:Y=Q:`, `a=:YQ`} {
		_, _, err := ParseDictionary([]string{bad})
		assert.Error(t, err, bad)
	}
}

func TestMarshalDropsTheSignOfZero(t *testing.T) {
	dict, _, err := ParseDictionary([]string{`a=-0.0;p=-0.00, b=(-0.0 -0.01 "-0.0" t-0.0);q=-0.0, k-0.0`})
	require.NoError(t, err)
	text, err := Marshal(dict)
	require.NoError(t, err)
	assert.Equal(t, `a=0.0;p=0.0, b=(0.0 -0.01 "-0.0" t-0.0);q=0.0, k-0.0`, text)
}
