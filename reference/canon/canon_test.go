package canon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reference/canon"
)

func Example() {
	canonical, _ := canon.JSON([]byte(`{"b": 1.50, "a": "\u20ac"}`))
	fmt.Println(string(canonical))
	_, err := canon.Lossless([]byte(`{"id": 9007199254740993}`))
	fmt.Println(err)
	// Output:
	// {"a":"€","b":1.5}
	// no canonical form: the number 9007199254740993 is outside the range that is kept exactly
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func descendingKeys(count int) string {
	members := make([]string, count)
	for i := range members {
		members[i] = fmt.Sprintf(`"%07d":0`, count-i)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestJSONWritesOneSpelling(t *testing.T) {
	brackets := `"\"` + nested(2*canon.MaxDepth) + `"`
	for text, want := range map[string]string{
		" 1.0\n":                        `1`,
		`-0`:                            `0`,
		`null`:                          `null`,
		`"\u003c\/\u001F"`:              `"</\u001f"`,
		`[1e21, 1e-7, 1e-999]`:          `[1e+21,1e-7,0]`,
		`9007199254740993`:              `9007199254740992`,
		`{"\uff5e":1,"\ud83d\ude00":2}`: `{"😀":2,"～":1}`,
		nested(canon.MaxDepth):          nested(canon.MaxDepth),
		brackets:                        brackets,
	} {
		got, err := canon.JSON([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, string(got))
	}
}

func TestJSONRepairsNothing(t *testing.T) {
	for _, text := range []string{
		``, ` `, `{`, `[1,]`, `[,1]`, `{"a":1,}`, `{"a"}`, `{a:1}`, `1 2`, `[1 2]`, `{}}`, `"a`, `"\`, `tru`, `NaN`,
		`01`, `+1`, `1.`, `.5`, `0x10`, `1_0`, `-`, `1e999`, `[-1e309]`, "1" + strings.Repeat("0", 309), `"\x41"`, `"\u+041"`, "\"\n\"", "\ufeff{}",
		`{"a":1,"\u0061":2}`, `[{"b":{"a":1,"a":1}}]`, "\"\xff\"", "\"\xed\xa0\x80\"",
		`"\ud800"`, `"\udc00\ud800"`, `"\ud800\u0041"`, `{"\udfff":1}`, nested(canon.MaxDepth + 1),
	} {
		_, err := canon.JSON([]byte(text))
		require.Error(t, err, "%.40q", text)
		_, err = canon.Lossless([]byte(text))
		require.Error(t, err, "%.40q", text)
	}
}

func TestLosslessKeepsEveryDigitOfAnInteger(t *testing.T) {
	for number, accepted := range map[string]bool{
		`9007199254740991`: true, `9007199254740992`: true, `-9007199254740994`: true, `1000000000000000000`: true,
		`1e21`: true, `1E30`: true, `1.7976931348623157e308`: true, `0.1`: true, `333333333.33333329`: true,
		`"9007199254740993"`: true,
		`9007199254740993`:   false, `-9007199254740993`: false, `9007199254740993.0`: false,
		`9.007199254740993e15`: false, `9223372036854775807`: false, `1000000000000000000000000000000`: false,
		`1152921504606846976`: false, // a double, but written 1152921504606847000
	} {
		_, err := canon.Lossless([]byte(`{"\\":[` + number + `]}`))
		assert.Equal(t, accepted, err == nil, number)
	}
}

func TestCorpusRFC8785(t *testing.T) {
	inputs, err := filepath.Glob(testenv.Corpus(t, "jcs", "input", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, inputs)
	for _, input := range inputs {
		text, err := os.ReadFile(input)
		require.NoError(t, err)
		want, err := os.ReadFile(testenv.Corpus(t, "jcs", "output", filepath.Base(input)))
		require.NoError(t, err)
		for _, canonical := range []func([]byte) ([]byte, error){canon.JSON, canon.Lossless} {
			got, err := canonical(text)
			require.NoError(t, err, input)
			assert.Equal(t, string(want), string(got), input)
		}
	}
}

// The throughput should hold as the input grows.
func BenchmarkJSON(b *testing.B) {
	for _, input := range []struct{ name, text string }{
		{"keys=1000", descendingKeys(1000)},
		{"keys=100000", descendingKeys(100_000)},
		{"depth=100", nested(100)},
		{"depth=1000", nested(1000)},
		{"reordered=1000", strings.Repeat(`{"b":`, 1000) + `"` + strings.Repeat("x", 1<<20) + `"` + strings.Repeat(`,"a":0}`, 1000)},
	} {
		b.Run(input.name, func(b *testing.B) {
			text := []byte(input.text)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := canon.JSON(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
