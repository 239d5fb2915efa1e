package configjson_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/configjson"
)

type common struct {
	Level string `json:"level"`
}

type entry struct {
	Reversibility string `json:"reversibility,omitempty"`
	ParentMask    int    `json:"parentMask"`
}

type file struct {
	common
	WindowMs int               `json:"windowMs"`
	Now      int               `json:"now"`
	Table    map[string]*entry `json:"table"`
	List     []entry           `json:"list"`
	Raw      json.RawMessage   `json:"raw"`
}

var format = configjson.Format{Restrictions: []string{"parentMask"}}

func TestFaultsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		`{"now":1,"now":2}`:                         `"now" is given twice`,
		`{"now":1,"n\u006fw":2}`:                    `"now" is given twice`,
		`{"table":{"a":{},"a":{}}}`:                 `table: "a" is given twice`,
		"{\"table\":{\"\xff\":{},\"\xfe\":{}}}":     "table: \"\ufffd\" is given twice",
		`{"level":"a","LEVEL":"b"}`:                 `"LEVEL" is not known: did you mean "level"?`,
		`{"liſt":[]}`:                               `"liſt" is not known: did you mean "list"?`,
		`{"elvel":"a"}`:                             `"elvel" is not known: did you mean "level"?`,
		`{"window_ms":1}`:                           `"window_ms" is not known: did you mean "windowMs"?`,
		`{"windowSec":1}`:                           `"windowSec" is not known: did you mean "windowMs"?`,
		`{"table":{"a":{"reversability":"x"}}}`:     `table["a"]: "reversability" is not known: did you mean "reversibility"?`,
		`{"table":{"a":{"irreversible":true}}}`:     `table["a"]: "irreversible" is not known: did you mean "reversibility"?`,
		`{"list":[{},{"parntMsk":1}]}`:              `list[1]: "parntMsk" is not known: did you mean "parentMask"?`,
		`{"list":[{"parentMask":1,"parentMas":0}]}`: `list[0]: "parentMas" is not known: did you mean "parentMask"?`,
		`{"parentMask":1}`:                          `"parentMask" is in the wrong object, where it restricts nothing`,
		`{"table":{"parentMask":null}}`:             `table: "parentMask" is in the wrong object, where it restricts nothing`,
		`{"now":"1"}`:                               `now cannot be a JSON string`,
		`[]`:                                        `a JSON array, not an object`,
	} {
		assert.EqualError(t, format.Decode([]byte(text), new(file)), want, text)
	}
}

func TestUnrelatedMembersAreIgnoredUnlessClosed(t *testing.T) {
	const text = `{"//":"a", "//":"b", "$schema":"s", "label":"l", "new":1, "note":"n", "raw":{"a":1,"a":2},
		"table":{"a":{"parent":"p", "parentId":"p", "reversibility":"r", "reversibilityNote":"n"}, "A":null}}`
	var read file
	require.NoError(t, format.Decode([]byte(text), &read))
	assert.Equal(t, map[string]*entry{"a": {Reversibility: "r"}, "A": nil}, read.Table)
	assert.EqualError(t, configjson.Format{Closed: true}.Decode([]byte(text), &read), `table["a"]: "parent" is not known`)
}
