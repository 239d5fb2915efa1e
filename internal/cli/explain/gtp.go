package explain

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// turn is a GTP capture and what it is judged against.
type turn struct {
	capture
	gtp.Substrate
	dialect gtp.Dialect
	now     time.Time
	// nonces holds those of the earlier messages of a case. It is nil for a lone capture.
	nonces replay.Store
	// keyAssumed is true if the signing key was not found in a substrate.
	keyAssumed bool
}

func (e *Explanation) gtp(ctx context.Context, c capture, o Options) error {
	if o.Body != nil && c.call == nil {
		c.body = o.Body
	}
	t := newTurn(c, o)
	found := t.search()
	if !t.keyKnown() && len(t.Keys) > 0 {
		found = t.searchRegistry()
	}
	t.dialect = t.derive(found)

	e.heading("Read as %s.", c.kind)
	e.gtpBase(t)
	verdict, err := e.gtpChecks(ctx, t)
	if err != nil {
		return err
	}
	e.gtpCause(t, found, verdict.Step)
	if flags := e.settings(t, found); flags != "" {
		verdict.text += " That takes " + flags + "."
	}
	e.heading("%s", verdict.text)
	return nil
}

func newTurn(c capture, o Options) *turn {
	t := &turn{capture: c, dialect: o.Dialect, now: o.At}
	if o.Substrate != nil {
		t.Substrate = *o.Substrate
	}
	if t.now.IsZero() {
		t.now = time.Now()
		if t.Clock != nil {
			t.now = t.Clock()
		}
	}

	// A key from a file stands in for the registry: it is taken to be the named driver's.
	params, _ := c.envelope.Params()       // the checks report what cannot be read
	claims, _ := gtp.ParseTurn(c.envelope) // likewise
	registry := t.Keys
	for _, key := range o.Keys {
		public, _ := key.Public().(ed25519.PublicKey)
		if _, registered := registry[params.KeyID]; public == nil || registered {
			continue
		}
		t.Keys = map[string]gtp.Key{params.KeyID: {Public: public, DriverID: claims.Driver.ID, DriverType: claims.Driver.Type}}
		maps.Copy(t.Keys, registry)
		t.keyAssumed = true
		if t.search().verifies {
			break
		}
	}
	return t
}

func (t *turn) keyKnown() bool {
	params, _ := t.envelope.Params() // with an error, no key is named
	_, known := t.Keys[params.KeyID]
	return known
}

func (e *Explanation) gtpBase(t *turn) {
	params, err := t.envelope.Params()
	if err != nil {
		return
	}
	base := t.dialect.Base(t.envelope, params)
	lines := make([]string, len(base))
	for i, line := range base {
		lines[i] = line.Name + ": " + line.Value
	}
	e.base(base.Bytes(), lines)
}

// judge asks the reference verifier.
func (t *turn) judge(ctx context.Context, now time.Time) (r gtp.Result, err error) {
	verifier := &gtp.Verifier{Substrate: t.Substrate, Nonces: t.nonces, Dialect: t.dialect}
	verifier.Clock = func() time.Time { return now }
	switch {
	case t.call != nil:
		r, _, err = verifier.CheckCall(ctx, *t.call)
		return r, err
	case t.isJSON:
		return verifier.CheckJSON(ctx, t.envelope, t.body)
	case t.body != nil:
		return verifier.CheckBody(ctx, t.envelope, t.body)
	default:
		return verifier.Check(ctx, t.envelope)
	}
}

// conclusion is the verdict that ended the checks, and a sentence that sums them up.
type conclusion struct {
	gtp.Verdict
	text string
}

// gtpChecks lists the checks up to the one that decides. A lone capture that is
// only too old or too new is judged again at its own time, to show the rest.
func (e *Explanation) gtpChecks(ctx context.Context, t *turn) (conclusion, error) {
	result, err := t.judge(ctx, t.now)
	first := result.Verdict
	last, untimely := first, first.Step == gtp.StepFresh && t.nonces == nil
	if untimely {
		result, err = t.judge(ctx, t.created())
		last = result.Verdict
	}
	if err != nil {
		return conclusion{}, err
	}

	e.heading("Checks")
	for step := range last.Step {
		if untimely && step == gtp.StepFresh {
			e.check(fails, step.String(), t.timing()+"; the rest is judged at its own time")
		} else {
			m, detail := t.passed(step, last.Step)
			e.check(m, step.String(), detail)
		}
	}
	text := summary(last)
	_, unreadable := t.envelope.Params()
	switch {
	case last.Step == gtp.StepSignature && len(t.Keys) == 0 && unreadable == nil:
		e.check(unchecked, last.Step.String(), "no Ed25519 key was given")
		e.Outcome, text = Unjudged, "NOT JUDGED: give --substrate, --fixtures or --key."
	case last.Step == gtp.StepSession && t.Sessions == nil:
		e.check(unchecked, last.Step.String(), "this and the later checks need --substrate")
		text = "SIGNED CORRECTLY; its authority was not checked."
	case last.Step == gtp.StepFresh:
		e.check(fails, last.Step.String(), t.timing())
	case last.Status == gtp.Paused:
		e.check(held, last.Step.String(), last.Detail)
	case last.Status == gtp.Refused:
		e.check(fails, last.Step.String(), last.Detail)
	}
	if untimely {
		text = summary(first) + " At its own time: " + text
	}
	if !result.Enforced {
		text += " The level is L0, so the turn goes ahead whatever the verdict."
	}
	return conclusion{last, text}, nil
}

func summary(v gtp.Verdict) string {
	return fmt.Sprintf("%s %d %s %s.", v.Status, v.HTTPCode, v.Rule, v.Code)
}

// passed says how much is known of a step that came before the deciding one.
func (t *turn) passed(step, deciding gtp.Step) (m mark, detail string) {
	_, hasDigest := t.field(gtp.FieldDigest)
	switch {
	// Some fields are too ambiguous to build a base from, and are refused before any signature is checked.
	case step == gtp.StepSignature && deciding == gtp.StepSyntax && !t.search().right():
		return unchecked, "not reached"
	case step == gtp.StepDriver && t.keyAssumed:
		return unchecked, "taken on trust, since the key is from --key"
	case step == gtp.StepBody && hasDigest && t.call == nil && t.body == nil:
		return unchecked, noBody
	case step == gtp.StepNonce && t.nonces == nil:
		return unchecked, "only the verifier that received it knows"
	}
	return holds, ""
}

func (t *turn) created() time.Time {
	params, _ := t.envelope.Params()                       // the signature has been checked
	seconds, _ := strconv.ParseInt(params.Created, 10, 48) // it saturates as in the verifier
	return time.Unix(seconds, 0)
}

func (t *turn) timing() string {
	if inMilliseconds(t.created().Unix()) {
		return createdInMilliseconds
	}
	return age(t.created(), t.now)
}

// gtpCause names the mistake behind a refusal, where one can be found.
func (e *Explanation) gtpCause(t *turn, found finding, deciding gtp.Step) {
	params, unreadable := t.envelope.Params()
	switch {
	case deciding == gtp.StepBody:
		e.section("Cause", t.digestCause()...)
	case deciding != gtp.StepSignature || unreadable != nil || len(t.Keys) == 0:
	case !found.verifies && !t.keyKnown():
		e.section("Cause", fmt.Sprintf("No key is registered as %q, and no other registered key verifies it.", params.KeyID))
	case !found.verifies:
		e.section("Cause",
			"It verifies under none of the usual mistakes, and with no other registered key.",
			"So it was changed after signing, or signed with a key that is not here.",
			compareBases)
	default:
		var lines []string
		if found.keyID != params.KeyID {
			lines = append(lines,
				fmt.Sprintf("It was signed with another registered key, %q. Fix that: sign with the key that keyid names.", found.keyID))
		}
		for _, mistake := range found.mistakes {
			lines = append(lines, fmt.Sprintf("The signer %s. Fix that: %s.", mistake.Name, mistake.Fix))
		}
		if found.places != nil && !found.allows(t.dialect.DigestAfter) {
			lines = append(lines, fmt.Sprintf("It was signed with content-digest after %s, which is not what --digest-after says.", found.places[0]))
		}
		e.section("Cause", lines...)
	}
}
