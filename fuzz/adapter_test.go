package fuzz_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/adapter"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner"
)

// FuzzAdapterMessages: whatever line it is sent, the reference's adapter answers
// with one line that has the request's id and says one thing, and then carries on.
func FuzzAdapterMessages(f *testing.F) {
	line := func(request adapter.Request) string {
		text, err := plainjson.Marshal(request)
		require.NoError(f, err)
		return string(text)
	}
	// The smallest set-ups keep each run short. The other targets go deep into the verifiers.
	setups := []carrier.Setup{
		{Suite: "gtp", Text: []byte(`{"keyRegistry":{},"sessions":{},"catalog":{}}`)},
		{Suite: "gtp-mcp", Text: []byte(`{"keyRegistry":{},"sessions":{},"catalog":{}}`)},
		{Suite: "rfc9421", Text: []byte(`{}`)},
	}
	var preludes []string
	for i, setup := range setups {
		preludes = append(preludes, line(adapter.Request{ID: 1, Op: "setup", Suite: setup.Suite, Setup: setup.Text}))
		f.Add(uint8(i), preludes[i])
		seeded := map[string]int{}
		for _, c := range goldenFile(f, setup.Suite).Cases {
			if x := c.Exchanges[0]; x.Input != nil && len(x.Input) < maxSeedBytes && seeded[x.Op] < 5 {
				seeded[x.Op]++
				f.Add(uint8(i), line(adapter.Request{ID: 2, Op: x.Op, Suite: setup.Suite, Now: x.Now, Input: x.Input}))
			}
		}
	}
	hello, library := line(adapter.Request{ID: 3, Op: "hello"}), runner.ReferenceLibrary()
	f.Fuzz(func(t *testing.T, suite uint8, text string) {
		if strings.Contains(text, "\n") || strings.TrimSpace(text) == "" {
			return
		}
		var out bytes.Buffer
		in := strings.NewReader(preludes[int(suite)%len(preludes)] + "\n" + text + "\n" + hello + "\n")
		require.NoError(t, adapter.Serve(t.Context(), "reference", library, in, &out))

		var responses []adapter.Response
		for line := range bytes.Lines(out.Bytes()) {
			response, err := plainjson.Decode[adapter.Response](line)
			require.NoError(t, err)
			responses = append(responses, response)
		}
		require.Len(t, responses, 3)
		require.Equal(t, adapter.Protocol, responses[2].Protocol)

		var request adapter.Request
		answer := responses[1]
		if json.Unmarshal([]byte(text), &request) != nil {
			require.NotEmpty(t, answer.Error)
		}
		require.Equal(t, request.ID, answer.ID)
		require.False(t, answer.Output != nil && answer.Error+answer.Unsupported != "", "an output and a failure")
	})
}
