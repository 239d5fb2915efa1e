package httpfield_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/net/http/httpguts"

	"github.com/gtp-conform/gtp-conform/internal/text/httpfield"
)

func TestEveryByteIsJudgedAsPackageHTTPJudgesIt(t *testing.T) {
	texts := []string{"", "é", "\u212a", "\xc3\n"}
	for b := range 256 {
		texts = append(texts, string([]byte{byte(b)}), string([]byte{'a', byte(b), 'z'}))
	}
	for _, text := range texts {
		assert.Equal(t, httpguts.ValidHeaderFieldName(text), httpfield.IsToken(text), "%q", text)
		assert.Equal(t, httpguts.ValidHeaderFieldValue(text), httpfield.IsValue(text), "%q", text)
	}
}
