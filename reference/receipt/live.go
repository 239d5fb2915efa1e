package receipt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// The bounds on one exchange with a receipt service, whose answers are small.
const (
	serviceTimeout  = 30 * time.Second
	maxServiceBytes = 1 << 20
)

// LiveConfig describes a [LiveGuard].
type LiveConfig struct {
	Classifier
	// URL is the receipt service: https, or http on loopback.
	URL    string
	APIKey string
	// System names this server to the service.
	System string
	// Describe says what a call would do. Its Args are in canonical form.
	Describe func(call Call) (LiveAction, error)
	// Observe reports what the system of record shows once the tool has run. That
	// is what gets attested, since a plan is no evidence of what was done.
	Observe func(ctx context.Context, action LiveAction) (json.RawMessage, error)
	// AwaitSignoff waits for a person's answer, when the service wants one.
	AwaitSignoff func(ctx context.Context, signoffID string) (approved bool, err error)
	// Transport is [http.DefaultTransport] if nil.
	Transport http.RoundTripper
	// Logger is as in [Config].
	Logger *slog.Logger
}

// A LiveAction describes a call to the receipt service.
type LiveAction struct {
	// Target is required. Type is the tool's name if empty, and After the call's
	// arguments if nil, so that the approver sees what will run.
	Type           string          `json:"action_type"`
	Target         string          `json:"target_resource_id"`
	OrganizationID string          `json:"organization_id,omitempty"`
	PolicyID       string          `json:"policy_id,omitempty"`
	Before         json.RawMessage `json:"before_state,omitempty"`
	After          json.RawMessage `json:"after_state,omitempty"`
	Amount         json.Number     `json:"amount,omitempty"`
	Currency       string          `json:"currency,omitempty"`
	Metadata       json.RawMessage `json:"metadata,omitempty"`
	// A signoff needs Quorum or ApproverID.
	Quorum     *QuorumPolicy `json:"quorum_policy,omitempty"`
	ApproverID string        `json:"-"`
}

// A LiveGuard is the [Gate] that leaves the decision, and the spending of the
// receipt, to a receipt service. It is safe for concurrent use.
type LiveGuard struct {
	config LiveConfig
	client http.Client
}

// NewLiveGuard returns a guard, or says what is wrong with its configuration.
func NewLiveGuard(config LiveConfig) (*LiveGuard, error) {
	if config.System == "" || config.Describe == nil || config.Observe == nil {
		return nil, errors.New("a live guard needs System, Describe and Observe")
	}
	if !keepsKeyPrivate(config.URL) {
		return nil, errors.New("the receipt service needs an https URL, or an http one on loopback")
	}
	config.URL = strings.TrimRight(config.URL, "/") + "/api/v1/"
	return &LiveGuard{config, http.Client{
		Transport:     config.Transport,
		Timeout:       serviceTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func keepsKeyPrivate(service string) bool {
	u, err := url.Parse(service)
	if err != nil || u.Host == "" {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost")
}

// liveReceipt is the service's answer to a [LiveAction].
type liveReceipt struct {
	ID              string          `json:"receipt_id"`
	Decision        string          `json:"decision"`
	Status          string          `json:"receipt_status"`
	ActionHash      string          `json:"action_hash"`
	SignoffRequired bool            `json:"signoff_required"`
	Action          json.RawMessage `json:"canonical_action"`
}

func (r liveReceipt) path(step string) string {
	return "trust-receipts/" + url.PathEscape(r.ID) + "/" + step
}

// Do creates a receipt, gets a signoff if the service wants one, consumes the
// receipt, runs the tool and attests to that. The first failure ends it. The error
// is a [*Refusal] if the call cannot be described, holds a [Reason] if the service
// or the approver said no, and wraps [ErrUnrecorded] if only the attestation failed.
// An error status from the service is a [*ServiceError].
func (g *LiveGuard) Do(ctx context.Context, call Call, run Run) error {
	opened := open(call)
	needed, err := g.config.needsReceipt(ctx, opened)
	logFault(ctx, g.config.Logger, call.Tool, err)
	if !needed {
		return run(ctx, opened.Args)
	}
	binding, err := opened.bind(call.Tool)
	if err != nil {
		return refuseBinding(call.Tool, err.Error(), err)
	}
	call.Args = bytes.Clone(binding.Args)
	action, err := g.describe(call)
	if err != nil {
		logFault(ctx, g.config.Logger, call.Tool, err)
		return err
	}

	var receipt liveReceipt
	if err := g.post(ctx, "trust-receipts", action, &receipt); err != nil {
		return err
	}
	if receipt.ID == "" || receipt.Decision == "deny" || receipt.Status == "denied" {
		return ReasonReceiptDenied
	}
	if receipt.SignoffRequired {
		if err := g.signOff(ctx, receipt, action); err != nil {
			return err
		}
	}
	if err := g.consume(ctx, receipt); err != nil {
		return err
	}
	if err := run(ctx, binding.Args); err != nil {
		return err
	}
	if err := g.attest(ctx, receipt, action); err != nil {
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	}
	return nil
}

// describe asks what a call would do. Any error is a [*Refusal].
func (g *LiveGuard) describe(call Call) (LiveAction, error) {
	action, err := g.config.Describe(call)
	action.Type = cmp.Or(action.Type, call.Tool)
	if action.After == nil {
		action.After = call.Args
	}
	if err == nil && action.Target == "" {
		err = errors.New("the action has no Target")
	}
	if err != nil {
		return action, refuse(action.Type, "configure", "The server cannot tell what this call would act on.", fault{"Describe", err})
	}
	return action, nil
}

func (g *LiveGuard) signOff(ctx context.Context, receipt liveReceipt, action LiveAction) error {
	if action.ApproverID == "" && action.Quorum == nil {
		return ReasonMissingApproverID
	}
	request := struct {
		ReceiptID  string `json:"receipt_id"`
		ApproverID string `json:"approver_id,omitempty"`
	}{receipt.ID, action.ApproverID}
	var signoff struct {
		ID string `json:"signoff_id"`
	}
	if err := g.post(ctx, "signoffs/request", request, &signoff); err != nil {
		return err
	}
	if g.config.AwaitSignoff == nil {
		return ReasonSignoffRequired
	}
	approved, err := g.config.AwaitSignoff(ctx, signoff.ID)
	if err == nil && !approved {
		return ReasonSignoffRejected
	}
	return err
}

func (g *LiveGuard) consume(ctx context.Context, receipt liveReceipt) error {
	request := struct {
		ActionHash string `json:"action_hash"`
		System     string `json:"executing_system"`
	}{receipt.ActionHash, g.config.System}
	var answer struct {
		Status string `json:"status"`
	}
	if err := g.post(ctx, receipt.path("consume"), request, &answer); err != nil {
		return err
	}
	if answer.Status != "consumed" {
		return fmt.Errorf("the receipt service did not consume the receipt: its status is %.40q", answer.Status)
	}
	return nil
}

func (g *LiveGuard) attest(ctx context.Context, receipt liveReceipt, action LiveAction) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	observed, err := g.config.Observe(ctx, action)
	if err != nil {
		return err
	}
	request := struct {
		Executed json.RawMessage `json:"executed_action"`
		Observed json.RawMessage `json:"observed_action"`
		System   string          `json:"executing_system"`
	}{receipt.Action, observed, g.config.System}
	return g.post(ctx, receipt.path("execution"), request, &struct{}{})
}

func (g *LiveGuard) post(ctx context.Context, path string, body, answer any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.config.URL+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+g.config.APIKey)
	response, err := g.client.Do(request)
	if err != nil {
		return fmt.Errorf("asking the receipt service: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		problem, _ := io.ReadAll(io.LimitReader(response.Body, maxServiceBytes)) // without it there is still the status
		return &ServiceError{Path: path, Status: response.StatusCode, Code: problemCode(problem)}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxServiceBytes)).Decode(answer); err != nil {
		return fmt.Errorf("the receipt service's answer to %s: %w", path, err)
	}
	return nil
}
