package carrier_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func readDeployment(text string) (d core.Deployment, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&d); err != nil {
		return d, err
	}
	return carrier.Settle(d)
}

func TestRoutesReadFromYAML(t *testing.T) {
	d, err := readDeployment(`
routes:
  - /stock
  - 'Read post /search  {"q": "a b"}'
  - {path: /cart, body: {day: 2027-01-02, zip: 0123, 7: [1, true]}}`)
	require.NoError(t, err)
	assert.Equal(t, []core.Route{
		{Role: core.Read, Method: "GET", Path: "/stock"},
		{Role: core.Read, Method: "POST", Path: "/search", Body: `{"q": "a b"}`},
		{Role: core.Write, Method: "POST", Path: "/cart", Body: `{"7":[1,true],"day":"2027-01-02","zip":"0123"}`},
	}, d.Routes)
}

func TestBadDeploymentsAreNamed(t *testing.T) {
	for text, cause := range map[string]string{
		`routes: [stock]`:                               "METHOD /PATH",
		`routes: ["GET /orders/{id}"]`:                  "can be requested",
		`routes: ["GET /orders/:id"]`:                   "can be requested",
		`routes: [{path: /a, rol: read}]`:               "field rol not found",
		`routes: [{path: /a, role: reed}]`:              "choose from",
		`routes: [/a, GET /a]`:                          "listed twice",
		`routes: ["/a?op=list", "write GET /a?op=del"]`: "only its query",
		`routes: [irreversible POST /a]`:                "every route is irreversible",
		`tools: [find]`:                                 "read|write|irreversible",
		`tools: [{name: find}]`:                         "choose from",
		`tools: [write add]`:                            "no tool has the role read",
		`tools: ["read find [1]"]`:                      "not a JSON object",
		`{tools: [read find], routes: [/a]}`:            "not both",
		`app-statuses: [40]`:                            "not a final HTTP status",
		`base-path: v1`:                                 "not a path",
	} {
		_, err := readDeployment(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestPermitGoesByWhereAMessageGoes(t *testing.T) {
	d, err := readDeployment(`{base-path: /v1, routes: [/stock, read POST /search, POST /cart, write GET /leave]}`)
	require.NoError(t, err)
	const sent, needsWrites, never = "sent", "needs writes", "never"
	fate := func(m carrier.Message) string {
		skip, skipped := errors.AsType[*carrier.Skip](carrier.Permit(d, m))
		allowed := d
		allowed.AllowWrites = true
		switch {
		case !skipped:
			return sent
		case carrier.Permit(allowed, m) == nil && !skip.Inapplicable:
			return needsWrites
		}
		return never
	}
	for line, want := range map[string]string{
		"GET /v1/stock?x=1": sent, "HEAD /v1/stock": sent, "GET /v1/Stock/": sent, "POST /v1/search": sent,
		"POST /v1/cart": needsWrites, "HEAD /v1/leave": needsWrites, "GET /v1/stock/../%6Ceave": needsWrites,
		"GET /v1/leave/../stock": needsWrites, "POST /v1/search/": needsWrites,
		"DELETE /v1/stock": never, "OPTIONS /v1/cart": never, "GET /stock": never, "POST /v1/search?_method=DELETE": never,
		"POST /v1/search X-HTTP-Method-Override": never, "GET /v1/stock Content-Length": never,
	} {
		words := strings.Fields(line)
		request := &carrier.Request{Method: words[0], Target: words[1]}
		for _, name := range words[2:] {
			request.Headers = append(request.Headers, carrier.Header{Name: name, Value: "1"})
		}
		assert.Equal(t, want, fate(carrier.Message{Request: request}), line)
	}

	d, err = readDeployment(`tools: [read find, write add]`)
	require.NoError(t, err)
	assert.Equal(t, sent, fate(carrier.Message{Call: &carrier.ToolCall{Name: "find"}}))
	assert.Equal(t, needsWrites, fate(carrier.Message{Call: &carrier.ToolCall{Name: "add"}}))
	assert.Equal(t, never, fate(carrier.Message{Call: &carrier.ToolCall{Name: "drop"}}))
	assert.Equal(t, never, fate(carrier.Message{Call: &carrier.ToolCall{Name: "find", Arguments: []byte(`{},"name":"add"`)}}))
}
