package receipt

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// openReference reads a fixture for the built-in guard.
func openReference(setup json.RawMessage) (func() core.Handler, error) {
	fixture, err := plainjson.Decode[Fixture](setup)
	return func() core.Handler { return newLibrary(fixture).handle }, err
}

// library answers the operations of one case.
type library struct {
	fixture  Fixture
	scripted guardscript.Runner
	// gate builds the guard at the first call, when the time is known.
	gate func() (ref.Gate, error)
}

func newLibrary(fixture Fixture) *library {
	l := &library{fixture: fixture}
	l.gate = sync.OnceValues(l.build)
	return l
}

// okOutput is the answer of a check.
type okOutput struct {
	OK      bool         `json:"ok"`
	Reason  ref.Reason   `json:"reason,omitempty"`
	Refusal *ref.Refusal `json:"refusal,omitempty"`
}

func outputOf(err error) okOutput {
	out := okOutput{OK: err == nil}
	out.Reason, _ = errors.AsType[ref.Reason](err)
	out.Refusal, _ = errors.AsType[*ref.Refusal](err)
	return out
}

func (l *library) handle(ctx context.Context, op core.Operation) (any, error) {
	l.scripted.SetNow(op.Clock().UnixMilli())
	switch op.Op {
	case opCall, opDemand:
		return l.call(ctx, op)
	case opReadLedger:
		return entries{l.scripted.Entries()}, nil
	case opVerifyLedger:
		ledger, err := plainjson.Decode[entries](op.Input)
		_, verdict := ref.VerifyChain(ledger.Entries)
		return outputOf(verdict), err
	case opActivate:
		input, err := plainjson.Decode[activateInput](op.Input)
		_, verdict := l.activate(input)
		return outputOf(verdict), err
	default:
		return nil, &core.Unsupported{Capability: op.Op}
	}
}

func (l *library) call(ctx context.Context, op core.Operation) (any, error) {
	input, err := plainjson.Decode[callInput](op.Input)
	if err != nil {
		return nil, err
	}
	params, err := plainjson.Decode[struct {
		Name      string
		Arguments json.RawMessage
		Meta      json.RawMessage `json:"_meta"`
	}](input.Params)
	if err != nil {
		return nil, err
	}
	if op.Op == opDemand {
		verifier, err := ref.NewVerifier(l.scripted.Options(l.fixture.Guard).Trust)
		if err == nil {
			_, err = verifier.Demand(ref.Call{Args: params.Arguments, Meta: params.Meta}, input.Action)
		}
		return outputOf(err), nil
	}

	gate, err := l.gateFor(input)
	if err != nil {
		return guardscript.Observed{Outcome: guardscript.Threw, Error: err.Error(), Events: []string{}}, nil //nolint:nilerr // it is the answer
	}
	step := guardscript.Step{
		NowMS: op.Clock().UnixMilli(), Tool: params.Name, Args: params.Arguments, Meta: params.Meta, Faults: input.Faults, Issue: input.Issue,
	}
	if input.Reenter {
		step.WhileRunning = new(step)
	}
	return l.scripted.Run(ctx, gate, step), nil
}

func (l *library) gateFor(input callInput) (ref.Gate, error) {
	if l.fixture.Guard.Live != nil { // which keeps no state, and has another service for each call
		return l.scripted.LiveGuard(l.fixture.Guard, input.Service)
	}
	return l.gate()
}

func (l *library) build() (ref.Gate, error) {
	gateway := l.fixture.Gateway
	if gateway == nil {
		return l.scripted.Gate(l.fixture.Guard)
	}
	activation, err := l.activate(gateway.activateInput)
	if err != nil {
		return nil, err
	}
	return ref.NewGateway(activation, gateway.Pins, gateway.ReadOnlyTools, l.scripted.Options(l.fixture.Guard))
}

func (l *library) activate(input activateInput) (*ref.Activation, error) {
	input.Options.Now = l.scripted.Now
	return ref.VerifyActivation(input.Artifact, input.Options)
}

// askLibrary returns the message for an operation that only a library has.
func askLibrary(c *suite.Context, recipe suite.Recipe, input any, lines ...core.Line) (carrier.Message, error) {
	if c.Carrier != core.Adapter {
		return carrier.Message{}, carrier.Cannot("only a library can be asked to %s", recipe.Op())
	}
	operation, err := c.Operation(recipe.Op(), input)
	return carrier.Message{Operation: operation, Lines: lines}, err
}
