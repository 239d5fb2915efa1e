package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestFirstDiff(t *testing.T) {
	const right = "one\ntwo"
	for got, want := range map[string]*core.Diff{
		right:        nil,
		"one\ntoo":   {Line: 2, Byte: 2, Want: "two", Got: "too"},
		"one\ntwo\n": {Line: 2, Byte: 4, Want: "two", Got: "two\n"},
		"one\r\ntwo": {Line: 1, Byte: 4, Want: "one\n", Got: "one\r"},
		"":           {Line: 1, Byte: 1, Want: "one", Got: ""},
	} {
		assert.Equal(t, want, core.FirstDiff([]byte(right), []byte(got)), "%q", got)
	}
}
