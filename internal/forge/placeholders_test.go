package forge_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/forge"
)

func TestPlaceholders(t *testing.T) {
	values := forge.Values{"now": "100", "second-keyid": "k", "a minute ago": "then", "value": "{now}"}
	for text, want := range map[string]string{
		"{now} {now+60} {now-160}":         "100 160 -60",
		"{second-keyid} {a minute ago}":    "k then",
		`{"at":{now}}`:                     `{"at":100}`,
		"{value}":                          "{now}",
		"{unknown} {value+1} {now+} {Now}": "{unknown} {value+1} {now+} {Now}",
	} {
		assert.Equal(t, want, values.Fill(text))
	}

	filled, err := values.FillWith("{now} {keyid:other} {pad 3}", func(name, argument string) (string, error) { return argument + name, nil })
	assert.Equal(t, "100 otherkeyid 3pad", filled)
	require.NoError(t, err)
	_, err = values.FillWith("{typo} {now}", func(string, string) (string, error) { return "", errors.New("no such placeholder") })
	assert.EqualError(t, err, "{typo}: no such placeholder")
}
