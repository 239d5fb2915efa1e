package target_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const onlyStateless = "speaks only 2026-07-28"

func respond(w io.Writer, asked, result string) {
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, gjson.Get(asked, "id").Raw, result)
}

// withResults serves an actor whose results are replaced by those that change gives.
func withResults(t *testing.T, fault string, change func(r *http.Request, method, asked, result string) string) runner.Spec {
	return overHTTP(t, fault, func(w http.ResponseWriter, r *http.Request, asked, response string) {
		if result := change(r, gjson.Get(asked, "method").Str, asked, gjson.Get(response, "result").Raw); result != "" {
			respond(w, asked, result)
		} else {
			fmt.Fprint(w, response)
		}
	})
}

func TestMCPHoldThatAsksForInput(t *testing.T) {
	t.Parallel()
	requireConforms(t, run(t, withResults(t, onlyStateless, func(_ *http.Request, _, _, result string) string {
		if strings.Contains(result, "PAUSED") {
			return `{"resultType":"input_required","requestState":"x"}`
		}
		return ""
	})))
}

func TestMCPTasksAreFollowed(t *testing.T) {
	t.Parallel()
	for fault, handle := range map[string]string{"": `{"task":{"taskId":"%d"}}`, onlyStateless: `{"resultType":"task","taskId":"%d"}`} {
		var results sync.Map
		var count atomic.Int64
		requireConforms(t, run(t, withResults(t, fault, func(_ *http.Request, method, asked, result string) string {
			kept, _ := results.Load(gjson.Get(asked, "params.taskId").Int())
			switch {
			case method == "tools/call":
				id := count.Add(1)
				results.Store(id, result)
				return fmt.Sprintf(handle, id)
			case method == "tasks/get" && strings.Contains(kept.(string), "PAUSED"):
				return `{"status":"input_required"}`
			case method == "tasks/get" && fault == onlyStateless:
				return fmt.Sprintf(`{"status":"completed","result":%s}`, kept)
			case method == "tasks/get":
				return `{"status":"completed"}`
			case method == "tasks/result":
				return kept.(string)
			}
			return ""
		})))
	}
}

func TestMCPArgumentsAreMirroredInHeaders(t *testing.T) {
	t.Parallel()
	var got []string
	spec := withResults(t, onlyStateless, func(r *http.Request, method, _, _ string) string {
		got = []string{r.Header.Get("Mcp-Param-Sku"), r.Header.Get("Mcp-Param-Count"), r.Header.Get("Mcp-Param-Gift")}
		if method != "tools/list" {
			return ""
		}
		return `{"tools":[{"name":"cart.add"},{"name":"stock.read","inputSchema":{"properties":{"any":true,
			"sku":{"x-mcp-header":"Sku"},"gift":{"x-mcp-header":"Gift"},
			"box":{"properties":{"count":{"x-mcp-header":"Count"}}}}}}]}`
	})
	target, opts, err := spec.Open()
	require.NoError(t, err)
	requireConforms(t, runFeature(t, target, opts, `
		@id:mirrored @GTP-013 @promised
		Scenario: Mirrored
			Given a valid call from "clerk" that uses "stock.read"
			And its arguments are `+"`"+`{"box":{"count":1000000},"gift":null,"sku":"é"}`+"`"+`
			When the call is presented
			Then the call passes`))
	assert.Equal(t, []string{"=?base64?w6k=?=", "1000000", ""}, got)
}

func TestMCPEmptyCursor(t *testing.T) {
	t.Parallel()
	const rest = `{"name":"cart.add"},{"name":"refund.send"}`
	for _, pages := range [][2]string{
		{`{"tools":[{"name":"stock.read"}],"nextCursor":""}`, `{"tools":[` + rest + `]}`},
		{`{"tools":[{"name":"stock.read"},` + rest + `],"nextCursor":""}`}, // the same page for ever
	} {
		requireConforms(t, run(t, withResults(t, "", func(_ *http.Request, method, asked, _ string) string {
			switch {
			case method != "tools/list" || strings.Contains(asked, "2026-07-28"):
				return ""
			case strings.Contains(asked, `"cursor":""`):
				return cmp.Or(pages[1], pages[0])
			}
			return pages[0]
		}), "held"))
	}
}

func TestMCPStreamIsResumed(t *testing.T) {
	t.Parallel()
	var responses sync.Map
	spec, _ := remote(t, "mcp", func(a *actor, _ string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			if response, ok := responses.Load(r.Header.Get("Last-Event-ID")); ok && r.Method == http.MethodGet {
				fmt.Fprintf(w, "data: %s\n", response)
				return
			}
			var response strings.Builder
			a.rpc(must(io.ReadAll(r.Body)), &response)
			id := fmt.Sprintf("%p", &response)
			responses.Store(id, &response)
			fmt.Fprintf(w, "id: %s\nretry: 5\ndata:\n\n", id)
		})
	})
	spec.Timeout = 20 * time.Second
	requireConforms(t, run(t, spec))
}

func TestMCPRedirectIsNamedAtOnce(t *testing.T) {
	t.Parallel()
	spec, _ := remote(t, "mcp", func(*actor, string) http.Handler { return http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect) })
	spec.Wait = time.Hour
	assert.Contains(t, cannotRun(t, spec), `HTTP 307, with the location "/mcp/"`)
}

func TestMCPRefusalThatClientsCannotRead(t *testing.T) {
	t.Parallel()
	spec := withResults(t, onlyStateless, func(_ *http.Request, method, _, _ string) string {
		if method != "tools/list" {
			return ""
		}
		return `{"tools":[{"name":"stock.read"},{"name":"cart.add","outputSchema":{"required":["count"]}}]}`
	})
	target, opts, err := spec.Open()
	require.NoError(t, err)
	report, err := runner.Run(t.Context(), target, runner.Options{Options: opts, Filter: runner.Filter{IDs: []string{"gtp-mcp/clients"}}})
	require.NoError(t, err)
	var warned []string
	for _, c := range report.Cases {
		if c.Outcome == core.Warn {
			warned = append(warned, strings.TrimPrefix(c.ID, "gtp-mcp/clients/"))
		}
	}
	assert.Equal(t, []string{"result-type", "output-schema-write"}, warned)
}
