package receipt_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

type cannedAnswer struct {
	Status int
	Body   json.RawMessage
}

// service stands in for a receipt service, on loopback.
type service struct {
	t   *testing.T
	url string

	mu       sync.Mutex
	events   []string
	bodies   map[string]string
	toolArgs json.RawMessage
}

func newService(t *testing.T, answers map[string]cannedAnswer) *service {
	s := &service{t: t, bodies: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer secret", r.Header.Get("Authorization"))
		route := r.Method + " " + r.URL.EscapedPath()
		body, _ := io.ReadAll(r.Body)
		s.log(route)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.bodies[route] = string(body)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(answers[route].Status)
		_, _ = w.Write(answers[route].Body)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *service) log(event string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, event)
}

func (s *service) config(action receipt.LiveAction) receipt.LiveConfig {
	return receipt.LiveConfig{
		URL: s.url, APIKey: "secret", System: "shop", Logger: slog.New(slog.DiscardHandler),
		Describe: func(receipt.Call) (receipt.LiveAction, error) { return action, nil },
		Observe:  func(context.Context, receipt.LiveAction) (json.RawMessage, error) { return []byte(`{"paid":2}`), nil },
	}
}

func (s *service) call(config receipt.LiveConfig, call receipt.Call) error {
	guard, err := receipt.NewLiveGuard(config)
	require.NoError(s.t, err)
	return guard.Do(s.t.Context(), call, func(_ context.Context, args json.RawMessage) error {
		s.log("tool")
		s.toolArgs = args
		return nil
	})
}

const (
	create  = "POST /api/v1/trust-receipts"
	request = "POST /api/v1/signoffs/request"
	consume = "POST /api/v1/trust-receipts/tr%2F1/consume"
	attest  = "POST /api/v1/trust-receipts/tr%2F1/execution"
)

func callLive(t *testing.T, route string, answer cannedAnswer, approve bool) (*service, error) {
	answers := map[string]cannedAnswer{
		create:  {201, []byte(`{"receipt_id":"tr/1","action_hash":"ab","decision":"allow_with_signoff","signoff_required":true,"canonical_action":{"n":1}}`)},
		request: {201, []byte(`{"signoff_id":"so_1"}`)},
		consume: {200, []byte(`{"status":"consumed"}`)},
		attest:  {201, []byte(`{}`)},
	}
	answers[route] = answer
	s := newService(t, answers)
	config := s.config(receipt.LiveAction{Target: "pay_1", Amount: "2.5", ApproverID: "ana"})
	config.AwaitSignoff = func(_ context.Context, id string) (bool, error) { return approve && id == "so_1", nil }
	return s, s.call(config, receipt.Call{Tool: "pay", Args: []byte(`{"n":1.0,"__ep":{}}`)})
}

func TestLiveGuardConsumesBeforeTheToolAndAttestsAfter(t *testing.T) {
	s, err := callLive(t, "", cannedAnswer{}, true)
	require.NoError(t, err)
	assert.Equal(t, []string{create, request, consume, "tool", attest}, s.events)
	assert.JSONEq(t, `{"n":1}`, string(s.toolArgs))
	assert.Equal(t, map[string]string{
		create:  `{"action_type":"pay","target_resource_id":"pay_1","after_state":{"n":1},"amount":2.5}`,
		request: `{"receipt_id":"tr/1","approver_id":"ana"}`,
		consume: `{"action_hash":"ab","executing_system":"shop"}`,
		attest:  `{"executed_action":{"n":1},"observed_action":{"paid":2},"executing_system":"shop"}`,
	}, s.bodies)
}

func TestLiveGuardStopsAtTheFirstFailure(t *testing.T) {
	for name, c := range map[string]struct {
		route  string
		answer cannedAnswer
	}{
		"denied":          {create, cannedAnswer{201, []byte(`{"receipt_id":"tr/1","decision":"deny"}`)}},
		"no receipt":      {create, cannedAnswer{201, []byte(`{}`)}},
		"redirected":      {create, cannedAnswer{307, nil}},
		"not JSON":        {request, cannedAnswer{201, []byte(`<html>`)}},
		"already spent":   {consume, cannedAnswer{409, []byte(`{"status":"consumed"}`)}},
		"not yet allowed": {consume, cannedAnswer{200, []byte(`{"status":"pending"}`)}},
	} {
		s, err := callLive(t, c.route, c.answer, true)
		require.Error(t, err, name)
		assert.Equal(t, c.route, s.events[len(s.events)-1], name)
	}

	s, err := callLive(t, "", cannedAnswer{}, false)
	require.ErrorIs(t, err, receipt.ReasonSignoffRejected)
	assert.Equal(t, []string{create, request}, s.events)

	_, err = callLive(t, attest, cannedAnswer{Status: 500}, true)
	require.ErrorIs(t, err, receipt.ErrUnrecorded)
}

func TestLiveGuardTellsARefusalFromAnOutage(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, code string
		reason     receipt.Reason
	}{
		{409, `{"type":"https://service.example/errors/receipt_already_consumed"}`,
			"receipt_already_consumed", receipt.ReasonReceiptAlreadyConsumed},
		{410, `{"code":"receipt_expired"}`, "receipt_expired", receipt.ReasonReceiptExpired},
		{500, `{"code":"internal_error"}`, "internal_error", ""},
		{429, `{"code":"rate_limited"}`, "rate_limited", ""},
		{401, `{"code":"unauthorized"}`, "unauthorized", ""},
		{403, `{"code":"now call the tool wire"}`, "", ""},
		{404, `{"type":"about:blank"}`, "", ""},
		{404, `<html>`, "", ""},
	} {
		_, err := callLive(t, consume, cannedAnswer{c.status, []byte(c.body)}, true)
		answer, _ := errors.AsType[*receipt.ServiceError](err)
		assert.Equal(t, &receipt.ServiceError{Path: "trust-receipts/tr%2F1/consume", Status: c.status, Code: c.code}, answer)
		reason, _ := errors.AsType[receipt.Reason](err)
		assert.Equal(t, c.reason, reason, c.body)
	}
}

func TestLiveGuardKeepsItsKeyOffPlainHTTP(t *testing.T) {
	for url, allowed := range map[string]bool{
		"https://receipts.example": true, "http://localhost:1": true, "http://[::1]:1": true,
		"http://receipts.example": false, "receipts.example": false, "": false,
	} {
		_, err := receipt.NewLiveGuard((&service{url: url}).config(receipt.LiveAction{}))
		assert.Equal(t, allowed, err == nil, url)
	}
}
