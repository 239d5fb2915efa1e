package clients

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Fault is one thing that is wrong with a request.
type Fault struct {
	// Name is the same whenever the fault is. Detail is the rest.
	Name, Detail, Fix string
	// Signed and Sent, if known, are what the signature or digest is of, and what it should be of.
	Signed, Sent core.Bytes
	// Proved is true if Name says what the client did, and not only which check fails.
	Proved bool
	// Warning marks what the protocol only advises against.
	Warning bool
}

// Observation is one request, judged by itself and beside those before it.
type Observation struct {
	carrier.Arrival
	suite.Judgement
	// Number counts from 1.
	Number int
	Faults []Fault
}

// Observer judges the requests of one client, in the order in which they arrive.
type Observer struct {
	Judge suite.Judge
	// Given lacks the time, which is that of each arrival.
	Given suite.Given
	// Scheme is that of the listener.
	Scheme string
	// Body is the one that the client was told to send, if that is known.
	Body []byte

	last Observation
	// left is true once a redirect has led to a second origin.
	left bool
	// signatures and nonces say where each was first seen.
	signatures, nonces map[string]*sighting
}

type sighting struct {
	number    int
	base      core.Bytes
	elsewhere bool
}

// Observe judges the next request.
func (o *Observer) Observe(ctx context.Context, a carrier.Arrival) Observation {
	seen := Observation{Arrival: a, Number: o.last.Number + 1}
	o.left = o.left || a.Elsewhere
	if a.Request == nil {
		seen.Faults = []Fault{{Name: "the client sent something that is not an HTTP request", Detail: a.Unreadable, Proved: true}}
	} else {
		seen.Judgement = o.judge(ctx, a)
		seen.Faults = o.faults(ctx, seen)
		o.remember(seen)
	}
	o.last = seen
	return seen
}

func (o *Observer) judge(ctx context.Context, a carrier.Arrival) suite.Judgement {
	capture, given := suite.Capture{Request: a.Request, Call: a.Call, Scheme: o.Scheme}, o.Given
	if a.URL != "" {
		capture.Asked = &carrier.Request{Method: a.Request.Method, Target: a.URL}
		if len(a.Request.Body) > 0 {
			capture.Asked.Body = o.Body
		}
	}
	given.At = a.At
	return o.Judge(ctx, capture, given)
}

func (o *Observer) remember(seen Observation) {
	if o.signatures == nil {
		o.signatures, o.nonces = map[string]*sighting{}, map[string]*sighting{}
	}
	first := &sighting{seen.Number, seen.Base, seen.Elsewhere}
	o.signatures[seen.Signature] = cmp.Or(o.signatures[seen.Signature], first)
	o.nonces[seen.Nonce] = cmp.Or(o.nonces[seen.Nonce], first)
}

const (
	signEachRedirect = "Do not leave redirects to the HTTP library: follow them yourself, or not at all, and sign each request anew."
	signEachRetry    = "Sign below whatever retries, starting each time from the request as it was before it was signed."
)

// faults names first what only the earlier requests explain, since the checks that then fail are its effects.
func (o *Observer) faults(ctx context.Context, seen Observation) []Fault {
	faults := faultsOf(seen.Judgement)
	if !seen.Verified && len(o.Given.Keys) > 0 && !seen.Stopped() {
		unknown := cmp.Or(seen.First(suite.CheckCannotTell), &suite.Check{Detail: seen.Missing})
		faults = append(faults, Fault{Name: "the signature is by none of the keys that were given", Detail: unknown.Detail})
	}
	broke := slices.IndexFunc(faults, func(f Fault) bool { return !f.Warning && !o.last.has(f.Name) })
	switch first := o.signatures[seen.Signature]; {
	case seen.Signature == "" && o.left: // not to sign for a stranger is the safe course
		return nil
	case seen.Signature == "":
		return []Fault{seen.unsigned()}
	case first != nil && (seen.Nonce != "" || !bytes.Equal(first.base, seen.Base) || first.elsewhere != seen.Elsewhere):
		return []Fault{o.signatureReused(seen, first)}
	case broke >= 0 && seen.isRetry():
		fault := faults[broke]
		fault.Name, fault.Detail, fault.Fix, fault.Proved = "the client retried with a broken signature", fault.text(), signEachRetry, true
		return []Fault{fault}
	case broke >= 0 && o.keptDigest(ctx, seen):
		return []Fault{{
			Name: "the client kept the digest of a body that a redirect had dropped", Proved: true,
			Fix: "When a redirect turns a request into a GET, remove the fields that describe its body before you sign again.",
		}}
	}
	if first := o.nonces[seen.Nonce]; first != nil && seen.Nonce != "" {
		faults = append(faults, Fault{
			Name: "the signer used a nonce again", Detail: fmt.Sprintf("request %d had %.80q too", first.number, seen.Nonce), Proved: true,
			Fix: "Draw a new random nonce for every signature.",
		})
	}
	return faults
}

// faultsOf returns what is wrong with a request by itself.
func faultsOf(j suite.Judgement) (faults []Fault) {
	for _, check := range j.Checks {
		if check.Outcome == suite.CheckHolds || check.Outcome == suite.CheckCannotTell {
			continue
		}
		fault := Fault{Name: fmt.Sprintf("the request fails the check %q", check.Name), Detail: check.Detail}
		fault.Warning = check.Outcome != suite.CheckFails
		if m := check.Mistake; m != nil {
			fault.Name, fault.Fix, fault.Proved = "the signer "+m.Name, "Fix that: "+m.Fix+".", true
			fault.Signed, fault.Sent = m.Signed, m.Sent
		}
		faults = append(faults, fault)
	}
	return faults
}

func (f Fault) text() string {
	if f.Detail == "" {
		return f.Name
	}
	return f.Name + ": " + f.Detail
}

func (seen Observation) has(fault string) bool {
	return slices.ContainsFunc(seen.Faults, func(f Fault) bool { return f.Name == fault })
}

func (seen Observation) isRetry() bool { return seen.After >= http.StatusBadRequest }

func (seen Observation) isRedirect() bool { return seen.After != 0 && !seen.isRetry() }

func (seen Observation) unsigned() Fault {
	switch {
	case seen.isRetry():
		return Fault{Name: "the client retried without a signature", Fix: signEachRetry, Proved: true}
	case seen.isRedirect():
		return Fault{Name: "the client followed a redirect without a signature", Fix: signEachRedirect, Proved: true}
	}
	return Fault{
		Name: "the client sent a request without a signature", Proved: true,
		Fix: "If it signs by another protocol, name that with --suite or --profile.",
	}
}

func (o *Observer) signatureReused(seen Observation, first *sighting) Fault {
	fault := Fault{Fix: signEachRedirect, Signed: first.base, Sent: seen.Base, Proved: true}
	fault.Detail = fmt.Sprintf("request %d had it too", first.number)
	if seen.Nonce != "" {
		fault.Detail += ", and a nonce is good once"
	}
	switch {
	case first.elsewhere != seen.Elsewhere:
		fault.Name = "the client followed a redirect to another origin with the same signature"
		fault.Detail += "; that origin now holds a signature which was made for the first"
	case seen.isRedirect() && o.changedMethod(seen):
		fault.Name = "the client kept the same signature when a redirect turned the request into a GET"
	case seen.isRedirect():
		fault.Name = "the client followed a redirect with the same signature"
	case seen.isRetry():
		fault.Name, fault.Fix = "the client retried with the same signature and nonce", signEachRetry
	default:
		fault.Name, fault.Fix = "the client sent the same signature twice", "Sign each request anew, with a random nonce if it has one."
	}
	return fault
}

func (o *Observer) changedMethod(seen Observation) bool {
	return o.last.Request != nil && o.last.Request.Method != seen.Request.Method
}

// keptDigest reports whether a request that has lost its body to a redirect would be right with it.
func (o *Observer) keptDigest(ctx context.Context, seen Observation) bool {
	if !seen.isRedirect() || !o.changedMethod(seen) || len(seen.Request.Body) > 0 {
		return false
	}
	restored := *seen.Request
	restored.Body, seen.Request = o.last.Request.Body, &restored
	fails := func(j suite.Judgement, name string) bool {
		return slices.ContainsFunc(j.Checks, func(c suite.Check) bool { return c.Name == name && c.Outcome == suite.CheckFails })
	}
	withBody := o.judge(ctx, seen.Arrival)
	return slices.ContainsFunc(seen.Checks, func(c suite.Check) bool { return c.Outcome == suite.CheckFails && !fails(withBody, c.Name) })
}
