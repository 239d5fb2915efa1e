package gtp

import (
	"context"
	"encoding/json"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Checker is a GTP verifier in Go. It may be called concurrently.
type Checker interface {
	Check(ctx context.Context, e ref.Envelope) (ref.Result, error)
}

// BodyChecker is a Checker that checks digests.
type BodyChecker interface {
	CheckBody(ctx context.Context, e ref.Envelope, body []byte) (ref.Result, error)
	CheckJSON(ctx context.Context, e ref.Envelope, value []byte) (ref.Result, error)
}

// CallChecker is a Checker that checks MCP calls.
type CallChecker interface {
	CheckCall(ctx context.Context, c ref.Call) (ref.Result, json.RawMessage, error)
}

// Library returns the library for a verifier in Go. open makes a verifier that
// has seen no nonce, from the JSON of a substrate and the clock to judge by.
// What it can do follows from the interfaces that C implements.
func Library[C Checker](open func(substrate []byte, clock func() time.Time) (C, error)) core.Library {
	support := supportFor(func(substrate []byte) (opener, error) {
		_, err := open(substrate, time.Now)
		return func(clock func() time.Time) (Checker, error) { return open(substrate, clock) }, err
	})
	checker := reflect.TypeFor[C]()
	library := core.Library{Name: support(suite.Clock, opVerify)}
	if checker.Implements(reflect.TypeFor[BodyChecker]()) {
		library[Name] = support(suite.Clock, opVerify, capabilityBody)
	}
	if checker.Implements(reflect.TypeFor[CallChecker]()) {
		library[CallsName] = support(suite.Clock, opVerifyCall)
	}
	return library
}

// reference is the built-in verifier. It reads each substrate once, however many cases use it.
var reference = supportFor(func(text []byte) (opener, error) {
	substrate, err := ref.ParseSubstrate(text)
	return func(clock func() time.Time) (Checker, error) {
		verifier := &ref.Verifier{Substrate: substrate}
		verifier.Clock = clock
		return verifier, nil
	}, err
})

// opener makes a verifier that has seen no nonce.
type opener func(clock func() time.Time) (Checker, error)

func supportFor(read func(substrate []byte) (opener, error)) func(capabilities ...string) core.Support {
	open := func(substrate json.RawMessage) (func() core.Handler, error) {
		makeChecker, err := read(substrate)
		return func() core.Handler {
			var now atomic.Int64
			checker, err := makeChecker(func() time.Time { return time.UnixMilli(now.Load()) })
			return func(ctx context.Context, op core.Operation) (any, error) {
				if err != nil {
					return nil, err
				}
				now.Store(op.Clock().UnixMilli())
				return operate(ctx, checker, op)
			}
		}, err
	}
	return func(capabilities ...string) core.Support { return core.Support{Capabilities: capabilities, Open: open} }
}

func operate(ctx context.Context, checker Checker, op core.Operation) (any, error) {
	switch op.Op {
	case opVerify:
		return core.DecodeAnd(op, func(in verifyInput) (any, error) { return verify(ctx, checker, in) })
	case opVerifyCall:
		return core.DecodeAnd(op, func(in callInput) (any, error) { return verifyCall(ctx, checker, in) })
	case opSign, opSignCall:
		return core.DecodeAnd(op, sign)
	case opBase:
		return core.DecodeAnd(op, base)
	case opParse:
		return core.DecodeAnd(op, func(in textInput) (any, error) {
			members, err := ref.ParseMembers(string(in.Text))
			return orRefused(valueOutput{Members: members}, err), nil
		})
	case opCanonicalize:
		return core.DecodeAnd(op, func(in textInput) (any, error) {
			text, err := canon.Lossless(in.Text)
			return orRefused(valueOutput{Value: text}, err), nil
		})
	}
	return nil, &core.Unsupported{Capability: op.Op}
}

func orRefused(out valueOutput, err error) valueOutput {
	if err != nil {
		return valueOutput{Refused: err.Error()}
	}
	return out
}

func verify(ctx context.Context, checker Checker, in verifyInput) (ref.Result, error) {
	envelope, err := ref.ParseJSON(in.Envelope)
	withBody, checksBodies := checker.(BodyChecker)
	switch {
	case err != nil:
		return ref.Result{}, err
	case in.body == body{}:
		return checker.Check(ctx, envelope)
	case !checksBodies:
		return ref.Result{}, &core.Unsupported{Capability: capabilityBody}
	case in.JSON != nil:
		return withBody.CheckJSON(ctx, envelope, *in.JSON)
	default:
		return withBody.CheckBody(ctx, envelope, *in.Body)
	}
}

func verifyCall(ctx context.Context, checker Checker, in callInput) (ref.Result, error) {
	withCalls, checksCalls := checker.(CallChecker)
	if !checksCalls {
		return ref.Result{}, &core.Unsupported{Capability: opVerifyCall}
	}
	call, err := ref.ParseCall(in.Params)
	if err != nil {
		return ref.Result{}, err
	}
	result, _, err := withCalls.CheckCall(ctx, call)
	return result, err
}

func sign(in signInput) (any, error) {
	key, err := ref.ParsePrivateKey([]byte(in.PrivateKeyPem))
	if err != nil {
		return nil, err
	}
	signer := ref.Signer{
		Key: key, KeyID: in.KeyID,
		Clock: func() time.Time { return time.Unix(in.Created, 0) },
		Nonce: func() string { return in.Nonce },
	}
	envelope := ref.Envelope{Method: in.Method, Path: in.Path, Fields: in.Fields}
	switch {
	case in.Name != "":
		var call ref.Call
		call, err = signer.SignCall(ref.Call{Tool: in.Name, Arguments: []byte(in.Arguments)}, in.Fields)
		envelope = call.Envelope
	case in.JSON != nil:
		envelope, err = signer.SignJSON(envelope, *in.JSON)
	case in.Body != nil:
		envelope, err = signer.SignBody(envelope, *in.Body)
	default:
		envelope, err = signer.Sign(envelope)
	}
	text, _ := plainjson.Marshal(envelope) // strings always encode
	return orRefused(valueOutput{Envelope: text}, err), nil
}

func base(in verifyInput) (any, error) {
	envelope, err := ref.ParseJSON(in.Envelope)
	if err != nil {
		return nil, err
	}
	params, err := envelope.Params()
	return orRefused(valueOutput{Value: ref.Dialect{}.Base(envelope, params).Bytes()}, err), nil
}
