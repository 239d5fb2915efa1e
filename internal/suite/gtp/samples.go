package gtp

import (
	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/carrier/ways"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// samples returns the turns that are sent through a carrier's ways in.
func samples(shape carrier.Shape) suite.Samples {
	using := func(slug string) Turn {
		t, _ := Valid("clerk", slug) // both are fixtures
		t.Method = shape.Method
		if shape.Target != "" {
			t.Path = shape.TargetFor(deploy.UsualPath)
		}
		if shape.Body != "" {
			t.Body = new(core.Bytes(shape.Body))
		}
		return t
	}
	valid := using("stock.read")
	stale := valid
	stale.Offset = -3600
	return suite.Samples{
		Rule: "GTP-INV-3", Valid: valid,
		Stopped: []suite.Sample{
			{Fault: "the check is skipped", Recipe: valid.unsigned()},
			{Fault: "a forged signature is accepted", Recipe: valid.forged()},
			{Fault: "a stale turn is accepted", Recipe: stale},
			{Fault: "a replay is accepted", Recipe: valid, Replayed: true},
			{Fault: "an irreversible write is not held", Recipe: using("refund.send")},
		},
		Binds: map[ways.Part][]string{
			ways.Method: nil, ways.Path: nil, ways.Query: nil, ways.Tool: nil,
			ways.Body: {capabilityBody}, ways.NoBody: {capabilityBody},
		},
	}
}

// callSamples returns the same turns as MCP calls, whose arguments every server checks.
func callSamples(shape carrier.Shape) suite.Samples {
	s := samples(carrier.Shape{})
	asCall := func(recipe suite.Recipe) suite.Recipe {
		call, _ := recipe.(Turn).asCall() // it has the usual shape
		if shape.Arguments != "" {
			call.Body = new(core.Bytes(shape.Arguments))
		}
		return call
	}
	s.Valid, s.Binds = asCall(s.Valid), map[ways.Part][]string{ways.Tool: nil, ways.Body: nil}
	for i := range s.Stopped {
		s.Stopped[i].Recipe = asCall(s.Stopped[i].Recipe)
	}
	bare := s.Stopped[0].Recipe.(Turn)
	bare.Carry.Wrapper = new("") // as a client sends it that knows nothing of GTP
	s.Stopped[0].Recipe = bare
	return s
}
