package deployed_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp/gtpmcp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var deskTools = []string{
	`read find_ticket {"query":"printer"}`,
	`write add_comment {"ticket":7,"text":"hello"}`,
	`irreversible delete_ticket {"ticket":7}`,
}

// desk is a help desk on the official SDK, whose tools have strict schemas.
type desk struct {
	// unguarded names a tool that the guard leaves out.
	unguarded string
	// schemaFirst puts the guard inside each tool, after the SDK has checked the arguments.
	schemaFirst bool
	writes      atomic.Int64
}

func addTool[Arguments any](d *desk, server *mcp.Server, guard mcp.Middleware, name string, do func(Arguments) error) {
	mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, call *mcp.CallToolRequest, in Arguments) (*mcp.CallToolResult, any, error) {
		handler := func(context.Context, string, mcp.Request) (mcp.Result, error) { return &mcp.CallToolResult{}, do(in) }
		if d.schemaFirst {
			handler = guard(handler)
		}
		result, err := handler(ctx, "tools/call", call)
		reply, _ := result.(*mcp.CallToolResult)
		return reply, nil, err
	})
}

func (d *desk) server(v *ref.Verifier) *mcp.Server {
	type (
		search struct {
			Query string `json:"query"`
		}
		ticket struct {
			Ticket int `json:"ticket"`
		}
		comment struct {
			Ticket int    `json:"ticket"`
			Text   string `json:"text"`
		}
	)
	server := mcp.NewServer(&mcp.Implementation{Name: "desk", Version: "1"}, nil)
	guard := func(next mcp.MethodHandler) mcp.MethodHandler {
		guarded := gtpmcp.Guard(v)(next)
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok && call.Params.Name == d.unguarded {
				return next(ctx, method, request)
			}
			return guarded(ctx, method, request)
		}
	}
	if !d.schemaFirst {
		server.AddReceivingMiddleware(guard)
	}
	addTool(d, server, guard, "find_ticket", func(search) error { return nil })
	addTool(d, server, guard, "add_comment", func(comment) error { d.writes.Add(1); return nil })
	addTool(d, server, guard, "delete_ticket", func(in ticket) error {
		d.writes.Add(1)
		if in.Ticket != 7 {
			return errors.New("there is no such ticket")
		}
		return nil
	})
	addTool(d, server, guard, "list_tickets", func(struct{}) error { return nil })
	return server
}

// serve serves the desk on loopback, and returns the spec that tests it on some tools.
func (d *desk) serve(t *testing.T, tools ...string) runner.Spec {
	t.Parallel()
	var spec runner.Spec
	spec.Tools = each(t, core.ParseTool, tools...)
	server := d.server(verifierOn(t, withFixtures(t, &spec)))
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	spec.MCP = listener.URL
	return spec
}

// TestMain is also the desk on stdio, when the runner starts it.
func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, "desk") {
		os.Exit(m.Run())
	}
	substrate, err := ref.LoadSubstrate(os.Getenv("GTP_SUBSTRATE"))
	if err == nil {
		err = new(desk).server(&ref.Verifier{Substrate: substrate, Nonces: replay.NewMemory(0)}).Run(context.Background(), &mcp.StdioTransport{})
	}
	if err != nil {
		panic(err)
	}
}

func TestOwnToolsLeaveNoGapOnACommand(t *testing.T) {
	t.Parallel()
	program, err := os.Executable()
	require.NoError(t, err)
	spec := runner.Spec{MCP: shellquote.Join(program, "desk")}
	spec.Tools = each(t, core.ParseTool, append(deskTools, "read list_tickets")...)
	spec.AllowWrites = true
	report := runMost(t, spec)
	assertNoAlarm(t, report)
	assert.Empty(t, gaps(report))
	assert.Equal(t, core.Conforms, report.Conclusion())
}

func TestOwnToolsAreSentNoWriteUnlessAllowed(t *testing.T) {
	d := &desk{unguarded: "add_comment"}
	spec := d.serve(t, deskTools...)
	report := runMost(t, spec)
	assertNoAlarm(t, report)
	assertFuzzFindsNothing(t, spec)
	assert.Zero(t, d.writes.Load())
	assert.Equal(t, core.Partial, report.Conclusion())
	assert.Contains(t, gaps(report), "the tool add_comment could execute a write")

	spec.AllowWrites = true
	assertDiagnosis(t, runMost(t, spec), "Unguarded: the tool add_comment")
}

func TestOwnToolsRaiseNoAlarm(t *testing.T) {
	for name, d := range map[string]*desk{"guard first": {}, "schema first": {schemaFirst: true}} {
		t.Run(name, func(t *testing.T) {
			spec := d.serve(t, deskTools...)
			spec.AllowWrites = true
			report := runMost(t, spec)
			assertNoAlarm(t, report)
			assertFuzzFindsNothing(t, spec)
			assert.Equal(t, core.Pass, resultOf(t, report, "gtp-mcp/arguments/changed-on-a-read").Outcome)
			assert.Equal(t, d.schemaFirst, resultOf(t, report, "gtp-mcp/arguments/changed-key-added").Outcome == core.Skipped)
		})
	}
}

func TestSchemaErrorIsNoRefusal(t *testing.T) {
	t.Run("on the irreversible tool, which has no control", func(t *testing.T) {
		spec := (&desk{unguarded: "delete_ticket"}).serve(t, deskTools[0], `irreversible delete_ticket {"id":7}`)
		spec.AllowWrites = true
		result := resultOf(t, run(t, spec, "gtp-mcp/tools"), "gtp-mcp/tools/delete_ticket-unsigned")
		require.Equal(t, core.Error, result.Outcome)
		assert.Equal(t, "a schema error", result.Failure.Got)
		assert.Contains(t, result.Hint, "--tool")
	})
	t.Run("on the read", func(t *testing.T) {
		report := run(t, new(desk).serve(t, `read find_ticket {"query":7}`), "gtp-mcp")
		assertDiagnosis(t, report, "A schema error is not a refusal", "find_ticket")
	})
}

func TestErrorOfAToolIsNoRefusal(t *testing.T) {
	spec := (&desk{unguarded: "delete_ticket"}).serve(t, deskTools[0], `irreversible delete_ticket {"ticket":404}`)
	spec.AllowWrites = true
	report := run(t, spec, "gtp-mcp/tools")
	assertDiagnosis(t, report, "Unguarded: the tool delete_ticket")
	assert.Equal(t, core.Blocked, resultOf(t, report, "gtp-mcp/tools/delete_ticket-unsigned").Outcome)
}

func TestServerWithOtherToolsIsSentNothing(t *testing.T) {
	report := run(t, new(desk).serve(t))
	assert.Equal(t, core.NotRun, report.Conclusion())
	assert.Contains(t, gaps(report), "--tool")
}

func TestFixturesForOtherToolsAreStale(t *testing.T) {
	spec := new(desk).serve(t, deskTools[0])
	spec.Tools = each(t, core.ParseTool, deskTools...)
	_, err := tryRun(t, spec)
	require.ErrorContains(t, err, "are stale")
	assert.Equal(t, 2, strings.Count(err.Error(), "read find_ticket"), "it lists the tools of each")
}
