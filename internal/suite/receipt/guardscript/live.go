package guardscript

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

// Live describes a guard that leaves the decision to a receipt service.
type Live struct {
	Params LiveParams `json:"receiptParams"`
	// OnSignoffRequired waits for the approver, and answers true or false.
	OnSignoffRequired *Callback `json:"onSignoffRequired,omitempty"`
}

// LiveParams describe every call to the service.
type LiveParams struct {
	ActionType      string          `json:"actionType"`
	Target          string          `json:"targetResourceId,omitempty"`
	ApproverID      string          `json:"approverId,omitempty"`
	ExecutingSystem string          `json:"executingSystem"`
	ObservedAction  json.RawMessage `json:"observedAction"`
}

// A Service stands in for a receipt service. Its keys are the events that its routes log.
type Service map[string]Route

// A Route is the answer to a POST of one path.
type Route struct {
	Path   string          `json:"path"`
	Status int             `json:"status"`
	Body   json.RawMessage `json:"body"`
}

// RoundTrip implements [http.RoundTripper] for the step that is being run. It opens no connection.
func (s Service) RoundTrip(request *http.Request) (*http.Response, error) {
	_ = request.Body.Close()
	for event, route := range s {
		if route.Path == request.URL.Path {
			current(request.Context()).log(event)
			return &http.Response{StatusCode: route.Status, Body: io.NopCloser(bytes.NewReader(route.Body))}, nil
		}
	}
	return nil, fmt.Errorf("the script has no route for %s", request.URL.Path)
}

// LiveGuard returns the live guard that config describes, on a service.
func (p *Runner) LiveGuard(config Config, service Service) (*receipt.LiveGuard, error) {
	options, params := p.Options(config), config.Live.Params
	live := receipt.LiveConfig{
		Classifier: options.Classifier,
		Logger:     options.Logger,
		URL:        "http://127.0.0.1",
		Transport:  service,
		System:     params.ExecutingSystem,
		Describe: func(receipt.Call) (receipt.LiveAction, error) {
			return receipt.LiveAction{Type: params.ActionType, Target: params.Target, ApproverID: params.ApproverID}, nil
		},
		Observe: func(context.Context, receipt.LiveAction) (json.RawMessage, error) { return params.ObservedAction, nil },
	}
	if callback := config.Live.OnSignoffRequired; callback != nil {
		live.AwaitSignoff = func(ctx context.Context, _ string) (bool, error) {
			current(ctx).log("await")
			return answer[bool](*callback)
		}
	}
	return receipt.NewLiveGuard(live)
}
