package gtp_test

import (
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// post sends a signed body through the middleware, over a socket, to a handler that echoes it with the turn's status.
func post(t *testing.T, v *gtp.Verifier, changes map[string]string, body string) (status int, answer string) {
	t.Helper()
	server := httptest.NewServer(v.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result, _ := gtp.FromContext(r.Context())
		got, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		_, _ = io.WriteString(w, string(result.Verdict.Status)+" "+string(got))
	})))
	defer server.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/a%2Fb?x=1", strings.NewReader(body))
	require.NoError(t, err)
	require.NoError(t, signer.SignRequest(request, fieldsWith(changes)))
	response, err := server.Client().Do(request)
	require.NoError(t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode, string(text)
}

func TestMiddlewareHandsTheBodyOnIntact(t *testing.T) {
	v := newVerifier()
	v.MaxBody = 5
	status, answer := post(t, v, nil, "\x00\xffabc")
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, "PASS \x00\xffabc", answer)

	status, answer = post(t, v, nil, "123456")
	assert.Equal(t, http.StatusRequestEntityTooLarge, status)
	assert.Equal(t, "the body is larger than 5 bytes\n", answer)
}

func TestMiddlewareWithTheLargestLimitStillChecksTheBody(t *testing.T) {
	v := newVerifier()
	v.MaxBody = math.MaxInt64
	request, recorder := httptest.NewRequest(http.MethodPost, "/", nil), httptest.NewRecorder()
	require.NoError(t, signer.SignRequest(request, fieldsWith(nil)))
	request.Body = io.NopCloser(strings.NewReader("added after signing"))
	v.Middleware(http.NotFoundHandler()).ServeHTTP(recorder, request)
	assert.Equal(t, http.StatusBadRequest, recorder.Code)
}

func TestRequireTiesARouteToItsCapability(t *testing.T) {
	refund := map[string]string{gtp.FieldCapability: `slug="refund.send"; verb=can_act; bit=4`, gtp.FieldIntent: "present=true"}
	v, recording, stranger := newVerifier(), newVerifier(), newVerifier()
	recording.Level, stranger.Keys = gtp.L0, nil
	var ran gtp.Status
	app := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		result, _ := gtp.FromContext(r.Context())
		ran = result.Verdict.Status
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "body", string(body))
	})
	for name, c := range map[string]struct {
		gate   http.Handler
		turn   map[string]string
		status int
		ran    gtp.Status
	}{
		"its own":                   {v.Require("stock.read", app), nil, 200, gtp.Pass},
		"another":                   {v.Require("refund.send", app), nil, 403, ""},
		"none":                      {v.Require("", app), nil, 403, ""},
		"its own, held":             {v.Require("refund.send", app), refund, 423, ""},
		"another, held":             {v.Require("stock.read", app), refund, 403, ""},
		"behind StripPrefix":        {http.StripPrefix("/orders", v.Require("stock.read", app)), nil, 200, gtp.Pass},
		"its own behind Middleware": {v.Middleware(v.Require("stock.read", app)), nil, 200, gtp.Pass},
		"another behind Middleware": {v.Middleware(v.Require("refund.send", app)), nil, 403, ""},
		"behind another verifier":   {v.Middleware(stranger.Require("stock.read", app)), nil, 401, ""},
		"another at L0":             {recording.Require("refund.send", app), nil, 200, gtp.Refused},
	} {
		request, response := httptest.NewRequest(http.MethodDelete, "/orders/7", strings.NewReader("body")), httptest.NewRecorder()
		require.NoError(t, signer.SignRequest(request, fieldsWith(c.turn)))
		ran = ""
		c.gate.ServeHTTP(response, request)
		assert.Equal(t, c.status, response.Code, name)
		assert.Equal(t, c.ran, ran, name)
	}
}

func TestMiddlewareAtL0OnlyRecords(t *testing.T) {
	v := newVerifier()
	v.Level, v.MaxBody = gtp.L0, 5
	_, answer := post(t, v, map[string]string{gtp.FieldSession: "cred=ghost"}, "abc")
	assert.Equal(t, "REFUSED abc", answer)
	_, answer = post(t, v, nil, "over the limit")
	assert.Equal(t, "REFUSED over the limit", answer)
}

func TestMiddlewareAnswers503WhenAStoreFails(t *testing.T) {
	v := newVerifier()
	v.Nonces = failing{}
	status, answer := post(t, v, nil, "")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.NotContains(t, answer, errDown.Error())
}

type unreadable struct{ t *testing.T }

func (u unreadable) Read([]byte) (int, error) {
	u.t.Error("the body was read")
	return 0, io.EOF
}

func TestMiddlewareReadsNoStrangersBody(t *testing.T) {
	request, recorder := httptest.NewRequest(http.MethodPost, "/", unreadable{t}), httptest.NewRecorder()
	request.Header.Set(gtp.FieldVersion, gtp.Version)
	newVerifier().Middleware(nil).ServeHTTP(recorder, request)
	assert.Equal(t, http.StatusUnauthorized, recorder.Code)
	assert.Equal(t, gtp.RefusalMediaType, recorder.Header().Get("Content-Type"))
}
