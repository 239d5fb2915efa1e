package gtp

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// judged is a turn that somebody else signed, and what it is judged against.
type judged struct {
	captured
	ref.Substrate
	dialect ref.Dialect
	now     time.Time
	// nonces holds those of the earlier messages of a case. It is nil for a lone capture.
	nonces replay.Store

	// params is empty if signature-input cannot be read.
	params ref.Params
	// proof is how the signature verifies, if it does. places lists the lines that content-digest may then follow,
	// or is nil if there is no digest. There are several when the fields between them are absent.
	proof  *forge.Proof
	places []string
	// keyAssumed is true if the signing key was not found in a substrate.
	keyAssumed bool
}

// judgeCapture is the suites' [suite.Judge]. The reference verifier decides, and the search only names the cause.
func judgeCapture(ctx context.Context, c suite.Capture, g suite.Given) suite.Judgement {
	t := &judged{dialect: g.Settings.GTP, now: g.At}
	t.captured, _ = capturedIn(c)
	if err := t.load(g.Setup); err != nil {
		return suite.Judgement{Err: err}
	}
	j := suite.Judgement{Kind: t.kind}
	if c.Request != nil && t.call == nil && (c.Request.Method == "" || c.Request.Target == "") {
		j.Missing = `GTP signs the method and the path, and the capture lacks the request line, such as "POST /path HTTP/1.1", above the headers`
		return j
	}
	t.prove(c, g.Keys)
	t.dialect = t.derive()

	j.Signature, j.Nonce, j.Verified = t.field(ref.FieldSignature), t.params.Nonce, t.proof != nil && t.proof.Mistakes == nil
	if _, err := t.envelope.Params(); err == nil {
		base := linesOf(t.dialect.Base(t.envelope, t.params))
		j.Base, j.Bases = []byte(base.String()), [][]string{base.Lines}
	}
	if deciding := t.check(ctx, &j); deciding == ref.StepBody {
		t.blameDigest(&j.Checks[len(j.Checks)-1], c)
	} else if deciding == ref.StepSignature && j.Base != nil && len(t.Keys) > 0 {
		t.blameSignature(&j)
	}
	if flags := t.settings(&j); flags != "" {
		j.Verdict += " That takes " + flags + "."
	}
	return j
}

// maxTargetBytes bounds the method and path, which the search for a mistake copies thousands of times.
const maxTargetBytes = httpsig.MaxHeadBytes

// load reads the substrate, if there is one, and settles the time.
func (t *judged) load(setup *suite.File) (err error) {
	if len(t.envelope.Method)+len(t.envelope.Path) > maxTargetBytes {
		return fmt.Errorf("its method and path are longer than %d KiB", maxTargetBytes>>10)
	}
	t.params, _ = t.envelope.Params() // the checks report what cannot be read
	if setup != nil {
		if t.Substrate, err = ref.ParseSubstrate(setup.Text); err != nil {
			return fmt.Errorf("%s: %w", setup.Path, err)
		}
	}
	if t.now.IsZero() && t.Clock != nil {
		t.now = t.Clock()
	}
	t.now = cmp.Or(t.now, time.Now())
	return nil
}

// maxRegistered bounds the search for another registered key that verifies the signature.
const maxRegistered = 1000

// prove looks for the way in which the signature verifies. A key that is given stands in for the registry, as the named driver's.
func (t *judged) prove(c suite.Capture, given []suite.PublicKey) {
	if _, err := t.envelope.Params(); err != nil {
		return
	}
	evidence := forge.Evidence{Signature: t.field(ref.FieldSignature), Shown: forge.Shown(c)}
	for _, id := range slices.Sorted(maps.Keys(t.Keys)) {
		if id == t.params.KeyID {
			evidence.Named = append(evidence.Named, publicKey(id, t.Keys[id].Public))
		} else if len(evidence.Others) < maxRegistered {
			evidence.Others = append(evidence.Others, publicKey(id, t.Keys[id].Public))
		}
	}
	if evidence.Named == nil {
		evidence.Named = slices.DeleteFunc(slices.Clone(given), func(k suite.PublicKey) bool { return k.Algorithm() != httpsig.Ed25519 })
		t.keyAssumed = len(evidence.Named) > 0
	}
	baseWith := func(place string) forge.Base {
		return linesOf(ref.Dialect{DigestAfter: place}.Base(t.envelope, t.params))
	}
	for _, place := range append([]string{t.dialect.DigestAfter}, ref.DigestPlaces()...) {
		evidence.Bases = append(evidence.Bases, baseWith(place))
	}

	if t.proof = Mistakes.Prove(evidence); t.proof != nil {
		t.places = slices.DeleteFunc(ref.DigestPlaces(), func(place string) bool { return !t.proof.Fits(baseWith(place)) })
		if len(t.places) == len(ref.DigestPlaces()) {
			t.places = nil
		}
	}
	if t.keyAssumed {
		key := evidence.Named[0]
		if t.proof != nil && t.proof.Key.Source != "" {
			key = t.proof.Key
		}
		claims, _ := ref.ParseTurn(t.envelope) // the checks report what cannot be read
		registry := t.Keys
		public, _ := key.Public().(ed25519.PublicKey)
		t.Keys = map[string]ref.Key{t.params.KeyID: {Public: public, DriverID: claims.Driver.ID, DriverType: claims.Driver.Type}}
		maps.Copy(t.Keys, registry)
	}
}

func publicKey(id string, public ed25519.PublicKey) suite.PublicKey {
	key, _ := httpsig.NewKey(httpsig.Ed25519, public) // the zero key verifies nothing
	return suite.PublicKey{ID: id, Key: key}
}

func (t *judged) keyKnown() bool {
	_, known := t.Keys[t.params.KeyID]
	return known
}

func (t *judged) signedRightly() bool {
	signature, _ := base64.StdEncoding.DecodeString(t.field(ref.FieldSignature)) // what is not base64 does not verify
	return t.keyKnown() && ed25519.Verify(t.Keys[t.params.KeyID].Public, t.dialect.Base(t.envelope, t.params).Bytes(), signature)
}

// ask asks the reference verifier. Its stores are in memory, and cannot fail.
func (t *judged) ask(ctx context.Context, now time.Time) (r ref.Result) {
	verifier := &ref.Verifier{Substrate: t.Substrate, Nonces: t.nonces, Dialect: t.dialect}
	verifier.Clock = func() time.Time { return now }
	switch {
	case t.call != nil:
		r, _, _ = verifier.CheckCall(ctx, *t.call)
	case t.isJSON:
		r, _ = verifier.CheckJSON(ctx, t.envelope, t.body)
	case t.body != nil:
		r, _ = verifier.CheckBody(ctx, t.envelope, t.body)
	default:
		r, _ = verifier.Check(ctx, t.envelope)
	}
	return r
}

// check lists the checks up to the one that decides, and returns that. A lone capture
// that is only too old or too new is judged again at its own time, to show the rest.
func (t *judged) check(ctx context.Context, j *suite.Judgement) ref.Step {
	seconds, _ := strconv.ParseInt(t.params.Created, 10, 48) // it saturates as in the verifier
	untimely := forge.Untimely(ref.StepFresh.String(), seconds, t.now)
	result := t.ask(ctx, t.now)
	first := result.Verdict
	again := first.Step == ref.StepFresh && t.nonces == nil
	if again {
		result = t.ask(ctx, time.Unix(seconds, 0))
	}
	last := result.Verdict
	for step := range last.Step {
		j.Checks = append(j.Checks, t.passed(step, last.Step))
	}
	if again && last.Step > ref.StepFresh {
		untimely.Detail += "; the rest is judged at its own time"
		j.Checks[ref.StepFresh] = untimely
	}

	deciding := suite.Check{Name: last.Step.String(), Outcome: suite.CheckFails, Detail: last.Detail}
	j.Verdict = summary(last)
	switch {
	case last.Step == ref.StepSignature && len(t.Keys) == 0 && j.Base != nil:
		deciding.Outcome, deciding.Detail = suite.CheckCannotTell, "no Ed25519 key was given"
		j.Missing = "give --substrate, --fixtures or --key"
	case last.Step == ref.StepSession && t.Sessions == nil:
		deciding.Outcome, deciding.Detail = suite.CheckCannotTell, "this and the later checks need --substrate"
		j.Verdict = "SIGNED CORRECTLY; its authority was not checked."
	case last.Step == ref.StepFresh:
		deciding = untimely
	case last.Status == ref.Paused:
		deciding.Outcome = suite.CheckHeld
	}
	if last.Step != ref.StepPassed {
		j.Checks = append(j.Checks, deciding)
	}
	if again {
		j.Verdict = summary(first) + " At its own time: " + j.Verdict
	}
	if !result.Enforced {
		j.Verdict += " The level is L0, so the turn goes ahead whatever the verdict."
	}
	return last.Step
}

func summary(v ref.Verdict) string {
	return fmt.Sprintf("%s %d %s %s.", v.Status, v.HTTPCode, v.Rule, v.Code)
}

// passed says how much is known of a step that came before the deciding one.
func (t *judged) passed(step, deciding ref.Step) suite.Check {
	check := suite.Check{Name: step.String(), Outcome: suite.CheckCannotTell}
	switch {
	// Some fields are too ambiguous to build a base from, and are refused before any signature is checked.
	case step == ref.StepSignature && deciding == ref.StepSyntax && !t.signedRightly():
		check.Detail = "not reached"
	case step == ref.StepDriver && t.keyAssumed:
		check.Detail = "taken on trust, since the key is from --key"
	case step == ref.StepBody && t.hasDigest() && t.call == nil && t.body == nil:
		check.Detail = forge.NoBody
	case step == ref.StepNonce && t.nonces == nil:
		check.Detail = "only the verifier that received it knows"
	default:
		check.Outcome = suite.CheckHolds
	}
	return check
}

// blameSignature names the mistake behind a signature that does not verify, where one can be proved.
func (t *judged) blameSignature(j *suite.Judgement) {
	check := &j.Checks[len(j.Checks)-1]
	switch {
	case t.proof == nil && !t.keyKnown():
		j.Remarks = append(j.Remarks, suite.Remark{Heading: "Cause", Lines: []string{
			fmt.Sprintf("No key is registered as %q, and no other registered key verifies it.", t.params.KeyID),
		}})
	case t.proof == nil:
		j.Remarks = append(j.Remarks, forge.Unproved)
	default:
		if t.proof.Key.Source == "" && t.proof.Key.ID != t.params.KeyID {
			check.Detail += fmt.Sprintf("; it was signed with another registered key, %q", t.proof.Key.ID)
		}
		if t.places != nil && !t.allows(t.dialect.DigestAfter) {
			check.Detail += fmt.Sprintf("; it was signed with content-digest after %s, which is not what --digest-after says", t.places[0])
		}
		check.Mistake = t.proof.Cause()
	}
}

// blameDigest says what the digest was made of, if not of what it should be.
func (t *judged) blameDigest(check *suite.Check, c suite.Capture) {
	body, isJSON := t.body, t.isJSON
	if t.call != nil {
		body, isJSON = t.arguments(), t.arguments() != nil
		if body == nil {
			body, _ = t.dialect.AbsentBody()
		}
	}
	right := body
	if isJSON {
		right, _ = canon.Lossless(body) // the check has said why there is none
	}
	if digest := t.field(ref.FieldDigest); t.hasDigest() && right != nil && digest != ref.Digest(right) {
		check.Detail += fmt.Sprintf("; it needs %s, of %d bytes", ref.Digest(right), len(right))
		forge.Digest{Field: digest, Body: body, Right: right, Asked: c.Asked, Algorithms: []crypto.Hash{crypto.SHA256}}.Blame(check)
	}
}
