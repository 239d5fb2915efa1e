package casefile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
)

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for mistake, problem := range map[string]string{
		`"cases": [,]`: "own.json:2: not JSON",
		`"cases": 1`:   "own.json:2: cases cannot be a JSON number",
		`"csaes": []`:  `own.json:2: unknown field "csaes"`,
	} {
		_, err := casefile.Read(&suite.Suite{}, suite.File{Path: "own.json", Text: []byte("{\n" + mistake + "}")})
		assert.ErrorContains(t, err, problem)
	}
}
