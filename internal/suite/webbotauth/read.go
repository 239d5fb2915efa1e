package webbotauth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The facts of an answer.
const (
	// factAgent is who was credited, and factIdentifier how the target spelled that.
	factAgent       = "agent"
	factIdentifier  = "identifier"
	factAsks        = "sends Accept-Signature"
	factAsksRightly = "sends Accept-Signature only with 403"
	factStatus      = "status"
	factFetched     = "fetched from loopback"
)

// verifyOutput is an adapter's output, and may be a gate's body.
type verifyOutput struct {
	// Status may also be "refused", from a target that does not say how.
	Status ref.Status `json:"status"`
	Reason string     `json:"reason,omitempty"`
	Detail string     `json:"detail,omitempty"`
	// Agents are those that the request is attributed to.
	Agents []string `json:"agents,omitempty"`
	// Base is the signature base, which an adapter may add.
	Base core.Bytes `json:"base,omitempty"`
}

const statusRefused ref.Status = "refused"

func (o verifyOutput) hasStatus() bool {
	return slices.Contains([]ref.Status{ref.Verified, ref.Invalid, ref.Unverified, ref.Unsigned, statusRefused}, o.Status)
}

func accepted(agent string) []suite.Want {
	if agent == "" {
		return []suite.Want{{Verdict: suite.Accepted}}
	}
	return []suite.Want{{Verdict: suite.Accepted, Facts: map[string]string{factAgent: agent}}}
}

func refused(reason string) []suite.Want {
	return []suite.Want{{Verdict: suite.Refused, Codes: strings.Fields(reason)}}
}

// Read implements [suite.Recipe].
func (r verifyRecipe) Read(c *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	visited, hasCanary := closeCanary(c)
	out, err := readOutput(c.Carrier, reply)
	if err != nil {
		return suite.Answer{}, err
	}
	a := suite.Answer{Verdict: suite.Refused, Value: out.Base, Facts: map[string]string{}}
	a.Detail = strings.Trim(out.Reason+": "+out.Detail, ": ")
	if out.Status != statusRefused {
		a.Facts[factStatus] = string(out.Status)
	}
	if c.Carrier == core.Gate {
		asks := reply.Header.Get("Accept-Signature") != ""
		// A gate that only observes lets the request through, and may still ask.
		a.Facts[factAsks] = yesOrNo(asks)
		a.Facts[factAsksRightly] = yesOrNo(!asks || reply.Status == http.StatusForbidden || reply.Status < http.StatusBadRequest)
	}
	if hasCanary {
		a.Facts[factFetched] = yesOrNo(visited)
	}
	// Reason codes and the order of checks are agentsig's own.
	if c.Has(isAgentsig) {
		a.Code = out.Reason
	}

	switch {
	case out.Status == ref.Verified && r.readAsDraft01(c.Env):
		return a, carrier.Cannot("the target reads that agent as draft -01 does; declare %q to make that a failure", isDraft00)
	case out.Status == ref.Verified:
		a.Verdict = suite.Accepted
		return a, r.noteAgents(c, out.Agents, &a)
	case out.Reason == string(ref.SignatureMismatch): // No policy explains a failure of the cryptography.
		return a, nil
	}
	return a, r.skipIfOptional(c.Env)
}

// noteAgents adds to an answer whom the target attributed the request to.
func (r verifyRecipe) noteAgents(c *suite.Context, agents []string, a *suite.Answer) error {
	switch {
	case len(agents) > 0:
		a.Facts[factAgent], a.Facts[factIdentifier] = agentsOf(agents), strings.Join(agents, " and ")
	case r.KeyOnly && c.Has(isKeyIdentity):
		return carrier.Cannot("the target says only which key signed, and so names no agent wrongly")
	case r.KeyOnly:
		a.Hint = `The signature is good, but does not speak for the agent that it names. Look keys up under the agent that ` +
			`is covered. If the target trusts its keys alike and never acts on Signature-Agent, run with --with key-identity.`
	}
	return nil
}

// readOutput goes by a gate's HTTP status, unless the gate lets everything
// through and says in its body what it found.
func readOutput(carrier core.Carrier, reply carrier.Reply) (out verifyOutput, err error) {
	err = json.Unmarshal(reply.Body, &out)
	switch {
	case carrier != core.Gate && (err != nil || !out.hasStatus()):
		return out, fmt.Errorf("no verdict: wanted a status of verified, invalid, unverified, unsigned or refused in %.200q", reply.Body)
	case carrier != core.Gate:
	case reply.Status == http.StatusServiceUnavailable && out.Status == ref.Unverified: // a verdict, not a crash
	case reply.Status >= http.StatusInternalServerError:
		return out, fmt.Errorf("HTTP %d: %.200q", reply.Status, reply.Body)
	case reply.Status < http.StatusMultipleChoices && !out.hasStatus(): // the body is the application's
		out = verifyOutput{Status: ref.Verified, Detail: fmt.Sprint("HTTP ", reply.Status)}
	case reply.Status >= http.StatusMultipleChoices && (!out.hasStatus() || out.Status == ref.Verified):
		out = verifyOutput{Status: statusRefused, Detail: fmt.Sprintf("HTTP %d %s", reply.Status, reply.Body)}
	}
	return out, nil
}

// agentsOf lists agents in one spelling, however the target wrote their URLs.
func agentsOf(urls []string) string {
	names := make([]string, len(urls))
	for i, text := range urls {
		names[i] = text
		if u, err := url.Parse(text); err == nil {
			host := strings.TrimSuffix(strings.ToLower(u.Host), ":443")
			names[i] = u.Scheme + "://" + host + strings.TrimSuffix(strings.TrimSuffix(u.Path, ref.DirectoryPath), "/")
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}

func yesOrNo(holds bool) string {
	if holds {
		return "yes"
	}
	return "no"
}
