package target_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/internal/cli/serve"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var onlyMCP = []string{"mcp"}

func TestMCPHabitsThatConform(t *testing.T) {
	each(t, onlyMCP, []string{"speaks only 2026-07-28", "pings", "answers notifications", "cannot read a line"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireConforms(t, report)
		assert.Empty(t, report.Notes)
	})
}

// Only a runner that finds the verdict in the shape can see that its rule is wrong.
func TestMCPRefusalShapes(t *testing.T) {
	var faults []string
	for _, shape := range slices.Sorted(maps.Keys(refusalShapes)) {
		faults = append(faults, shape+", with the wrong rule")
	}
	each(t, onlyMCP, faults, func(t *testing.T, spec runner.Spec) {
		assert.Equal(t, "refused 402 GTP-005 GTP_BUDGET_EXHAUSTED", onlyMarked(t, run(t, spec), core.Fail).Failure.Got)
	})
}

func TestMCPRefusalWithNoVerdict(t *testing.T) {
	each(t, onlyMCP, []string{"a bare isError"}, func(t *testing.T, spec runner.Spec) { requireConforms(t, run(t, spec)) })
}

func TestMCPVerdictWithoutIsError(t *testing.T) {
	each(t, onlyMCP, []string{"a forgotten flag"}, func(t *testing.T, spec runner.Spec) {
		assert.True(t, onlyMarked(t, run(t, spec), core.Fail).LetThrough)
	})
}

func TestMCPFailureIsNoRefusal(t *testing.T) {
	each(t, onlyMCP, []string{"an internal error", "unknown tool", "tool not found", "a null result"}, func(t *testing.T, spec runner.Spec) {
		onlyMarked(t, run(t, spec), core.Error)
	})
}

func TestMCPToolThatIsNotListed(t *testing.T) {
	each(t, onlyMCP, []string{"lacks a tool"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireOutcomes(t, report, outcomes{"held": core.Skipped})
		assert.Equal(t, core.Partial, report.Conclusion())
	})
}

func TestMCPOverHTTPOnTheSDK(t *testing.T) {
	t.Parallel()
	for _, opts := range []mcp.StreamableHTTPOptions{{}, {JSONResponse: true}, {Stateless: true}} {
		t.Run(fmt.Sprintf("stateless %v, JSON %v", opts.Stateless, opts.JSONResponse), func(t *testing.T) {
			t.Parallel()
			spec, _ := remote(t, "mcp", func(a *actor, substrate string) http.Handler {
				server := must(serve.MCP(t.Context(), runner.Suites(), serve.Config{Suite: "gtp", Substrate: substrate, Witness: a.witness}))
				return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &opts)
			})
			report := run(t, spec)
			requireConforms(t, report)
			assert.Empty(t, report.Notes)
		})
	}
}

// overHTTP serves an actor on streamable HTTP, and lets answer write each response.
func overHTTP(t *testing.T, fault string, answer func(w http.ResponseWriter, r *http.Request, asked, response string)) runner.Spec {
	spec, _ := remote(t, "mcp", func(a *actor, _ string) http.Handler {
		a.fault = fault
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var response bytes.Buffer
			asked := must(io.ReadAll(r.Body))
			a.rpc(asked, &response)
			answer(w, r, string(asked), response.String())
		})
	})
	return spec
}

func TestMCPOverHTTPWithoutAHandshake(t *testing.T) {
	t.Parallel()
	requireConforms(t, run(t, overHTTP(t, "speaks only 2026-07-28", func(w http.ResponseWriter, r *http.Request, asked, response string) {
		if strings.Contains(asked, `"method":"tools/call"`) {
			assert.Equal(t, "2026-07-28", r.Header.Get("Mcp-Protocol-Version"))
			assert.Equal(t, "tools/call", r.Header.Get("Mcp-Method"))
			assert.Contains(t, asked, fmt.Sprintf(`"name":%q`, r.Header.Get("Mcp-Name")))
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, ": hello\r\n\r\ndata: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/message\"}\r\n\r\nevent: message\r\ndata: %s\r\n", response)
	})))
}

func TestMCPPingOverHTTP(t *testing.T) {
	t.Parallel()
	spec, _ := remote(t, "mcp", func(a *actor, _ string) http.Handler {
		a.fault, a.pong = "pings", make(chan struct{})
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			a.rpc(must(io.ReadAll(r.Body)), events{w})
		})
	})
	requireConforms(t, run(t, spec, "marked"))
}

// events sends each line that is written to it as a server-sent event.
type events struct{ http.ResponseWriter }

func (e events) Write(line []byte) (int, error) {
	fmt.Fprintf(e.ResponseWriter, "data: %s\n", line)
	return len(line), http.NewResponseController(e.ResponseWriter).Flush()
}

func TestMCPTurnedAwayByHTTP(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]outcomes{402: {}, 429: {"marked": core.Error}, 503: {"marked": core.Error}} {
		requireOutcomes(t, run(t, overHTTP(t, "", func(w http.ResponseWriter, _ *http.Request, asked, response string) {
			if strings.Contains(asked, "marked") {
				w.WriteHeader(status)
				response = `{"code":"GTP_BUDGET_EXHAUSTED","rule":"GTP-INV-1"}`
			}
			fmt.Fprint(w, response)
		}), "marked"), want)
	}
}

func TestMCPAtAWrongURL(t *testing.T) {
	spec, _ := remote(t, "mcp", func(*actor, string) http.Handler { return http.NotFoundHandler() })
	assert.Contains(t, cannotRun(t, spec), "does not speak MCP: initialize: HTTP 404")
}

func TestMCPWithAFarClock(t *testing.T) {
	text := cannotRun(t, overHTTP(t, "", func(w http.ResponseWriter, _ *http.Request, _, response string) {
		w.Header().Set("Date", "Thu, 01 Jan 2015 00:00:00 GMT")
		fmt.Fprint(w, response)
	}))
	assert.Regexp(t, "^the server's clock is .*\n.*Set both clocks right", text)
}
