// Package examine checks an HTTP message that somebody else signed by RFC 9421, and names the mistakes that it can prove.
// A protocol that builds on the RFC adds its [Rules].
package examine

import (
	"cmp"
	"crypto"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Rules are what a protocol asks of a signature, beyond that it verifies.
type Rules struct {
	// Name completes "signed by".
	Name string
	// Names, if set, says whether a signature names a key. Otherwise a key goes by its kid, its thumbprint or, with no kid, anything.
	Names func(Signed, suite.PublicKey) bool
	// Demands returns the protocol's checks of one signature.
	Demands func(Signed) []suite.Check
}

// Signed is one signature of a capture.
type Signed struct {
	httpsig.Signature
	Capture suite.Capture
	// Message stands in for what the capture lacks with a GET of the root.
	Message *httpsig.Message
	Now     time.Time
	// Keys are all that were given, and Key is the one that made the signature, rightly or not, if any did.
	Keys []suite.PublicKey
	Key  *suite.PublicKey
	// Named says that some key was given for its keyid, and Lacking that it covers something which the capture lacks.
	Named, Lacking bool
}

// The names of the checks that every signature gets.
const (
	Readable = "its signature fields can be read"
	HasBase  = "its base can be built"
	Verifies = "the key signed that base"
	Digested = "the body matches its digest"
)

// shortened is what tools and people put for a part of a header that they leave out.
var shortened = regexp.MustCompile(`(?i)…|\.\.\.|\*\*\*|redacted|\[filtered\]`)

// maxSearched is how many of a message's signatures are searched for a mistake.
const maxSearched = 4

// Message judges the response of a capture, or else its request.
func Message(c suite.Capture, g suite.Given, rules Rules) suite.Judgement {
	message := MessageOf(c)
	j := suite.Judgement{
		Kind:      fmt.Sprintf("an HTTP message signed by %s, sent over %s", rules.Name, message.Scheme),
		Signature: message.Headers.Get(httpsig.FieldSignature),
	}
	written := message.Headers.Get(httpsig.FieldSignatureInput)
	signatures, err := httpsig.Signatures(message.Parsed())
	if err != nil && c.Partial && (j.Signature == "" || written == "") && !isCavage(j.Signature) {
		j.Missing = "the capture lacks Signature or Signature-Input"
		return j
	}
	if err != nil && shortened.MatchString(j.Signature+written) {
		j.Missing = "the capture has the signature fields shortened or masked, and they are needed whole"
		return j
	}
	if err != nil {
		check := suite.Require(Readable, err)
		signatures, check.Mistake = respell(message, &check.Detail)
		j.Checks = append(j.Checks, check)
	}

	e := examiner{Judgement: &j, rules: rules, message: message, written: written, respelt: err != nil}
	keys := nameKeys(message.Parsed(), signatures, g.Keys)
	for _, signature := range signatures {
		first := len(j.Checks)
		e.examine(Signed{Signature: signature, Capture: c, Message: message.Parsed(), Now: cmp.Or(g.At, time.Now()), Keys: keys})
		for i := first; i < len(j.Checks); i++ {
			j.Checks[i].Of = fmt.Sprintf("the signature %q", signature.Label)
		}
		nonce, _ := signature.Params.Text("nonce")
		j.Nonce = cmp.Or(j.Nonce, nonce)
	}
	if j.Missing == "" && !e.judged {
		j.Missing = "give the signer's key with --key, as PEM, a JWK or a JWK Set"
	}
	bodyUnchecked := slices.ContainsFunc(j.Checks, func(c suite.Check) bool { return c.Name == Digested && c.Outcome == suite.CheckCannotTell })
	if bodyUnchecked && j.Missing == "" && !j.Stopped() {
		j.Verdict = "VALID, as far as its head shows: the body was not checked."
	}
	return j
}

// MessageOf returns the message of a capture that is to be judged.
func MessageOf(c suite.Capture) *forge.Message {
	m := &forge.Message{Scheme: cmp.Or(c.Scheme, "https")}
	if r := c.Request; r != nil {
		m.Method, m.Target, m.Headers, m.Body = cmp.Or(r.Method, http.MethodGet), cmp.Or(r.Target, "/"), forge.FieldsOf(r.Headers), r.Body
	}
	if c.Response == nil {
		m.Trailers = forge.FieldsOf(c.Trailers)
		return m
	}
	response := &forge.Message{
		Scheme: m.Scheme, Status: c.Response.Status, Headers: forge.FieldsOf(c.Response.Headers), Body: c.Response.Body,
		Trailers: forge.FieldsOf(c.Trailers),
	}
	if c.Request != nil {
		response.Request = m
	}
	return response
}

// examiner adds the checks of each signature to a judgement.
type examiner struct {
	*suite.Judgement
	rules   Rules
	message *forge.Message
	// written is Signature-Input as it was sent. respelt says that the signature fields had to be corrected.
	written string
	respelt bool
	// judged is true once there has been a key to check a signature with.
	judged   bool
	searches int
}

func (e *examiner) add(checks ...suite.Check) { e.Checks = append(e.Checks, checks...) }

func (e *examiner) examine(s Signed) {
	base, err := httpsig.Base(s.Message, s.Input, guessTypes(s.Message, s.Input))
	switch lacking := s.lacking(); {
	case lacking != "":
		e.add(suite.Check{Name: HasBase, Outcome: suite.CheckCannotTell, Detail: lacking})
		s.Lacking, e.Missing = true, cmp.Or(e.Missing, lacking)
	case err != nil:
		check := suite.Require(HasBase, err)
		check.Mistake = s.misnamedComponent(&check.Detail)
		e.add(check)
	default:
		lines := strings.Split(string(base), "\n")
		if e.Bases = append(e.Bases, lines); e.Base == nil {
			e.Base = base
		}
		e.add(suite.Require(HasBase, nil))
		e.add(e.verify(&s, lines))
		e.add(s.checkBody()...)
	}
	e.add(s.misspeltParameters()...)
	e.add(e.rules.Demands(s)...)
}

// lacking says what the signature covers and the capture does not show, or returns "".
func (s Signed) lacking() string {
	c := s.Capture
	for _, component := range s.Components {
		m, name, what := s.Message, component.Name, ""
		ofRequest := c.Response == nil || component.Params.Get("req") != nil
		if c.Response != nil && ofRequest {
			m = m.Request
		}
		switch {
		case c.Response == nil && c.Request.Method == "" && (name == "@status" || component.Params.Get("req") != nil):
			what = "the status line of the response, and any request that it answers"
		case ofRequest && c.Request == nil:
			what = "the request that it answers, as curl -v or a HAR file shows it"
		case ofRequest && name == "@method" && c.Request.Method == "",
			ofRequest && slices.Contains(inTarget, name) && c.Request.Target == "":
			what = `the request line, such as "GET /path HTTP/1.1", above the headers`
		case ofRequest && (name == "@authority" || name == "@target-uri") && m.Header.Values("Host") == nil && !strings.Contains(m.Target, "://"):
			what = "the Host header"
		case component.Params.Get("tr") != nil && len(m.Trailer) == 0 && (c.Partial || c.BodyLeftOut):
			what = "the trailer"
		case c.Partial && !strings.HasPrefix(name, "@") && name == strings.ToLower(name) && m.Header.Values(name) == nil:
			what = "that header"
		default:
			continue
		}
		return fmt.Sprintf("the signature covers %s, and the capture lacks %s", component, what)
	}
	return ""
}

var inTarget = []string{"@target-uri", "@request-target", "@path", "@query", "@query-param"}

// verify checks the signature itself, and sets its key.
func (e *examiner) verify(s *Signed, lines []string) suite.Check {
	evidence := e.evidence(*s, lines)
	table := forge.RFC9421
	if e.searches >= maxSearched {
		table, evidence.Shown = nil, nil
	}
	proof := table.Prove(evidence)
	if s.Named = evidence.Named != nil; proof != nil {
		s.Key = &proof.Key
		if alg, stated := s.Params.Text("alg"); stated && alg != string(proof.Key.Algorithm()) {
			proof.Mistakes = append(proof.Mistakes, forge.Mistake{
				Name: "names another algorithm in alg than it uses", Fix: "alg is the name that RFC 9421 registers for the algorithm in use",
			})
			proof.Algorithm = fmt.Sprintf("%s but says %q", cmp.Or(proof.Algorithm, string(proof.Key.Algorithm())), alg)
		}
	}

	check := suite.Check{Name: Verifies, Outcome: suite.CheckFails, Detail: "the signature does not verify", Mistake: proof.Cause()}
	switch {
	case proof != nil && check.Mistake == nil:
		e.Verified = true
		check.Outcome, check.Detail = suite.CheckHolds, fmt.Sprintf("%s, by %s", proof.Key, proof.Key.Algorithm())
	case proof == nil && !s.Named:
		keyID, _ := s.Params.Text("keyid")
		check.Outcome, check.Detail = suite.CheckCannotTell, fmt.Sprintf("no key was given for its keyid, %.200q", keyID)
		return check
	case proof == nil && e.respelt:
		check.Outcome, check.Detail = suite.CheckCannotTell, "not until the signature fields are spelt right"
	case proof == nil:
		e.searches++
		e.Remarks = []suite.Remark{forge.Unproved}
	default:
		e.searches++
		check.Detail += s.whatVerifies(proof)
	}
	e.judged = true
	return check
}

func (e *examiner) evidence(s Signed, lines []string) forge.Evidence {
	base := forge.Base{Lines: lines, Label: s.Label, Message: e.message}
	evidence := forge.Evidence{Bases: []forge.Base{base}, Signature: base64.StdEncoding.EncodeToString(s.Value), Shown: forge.Shown(s.Capture)}
	asWritten := func(string) string { return strings.TrimPrefix(e.written, s.Label+"=") }
	if e.respelt { // the misspelling has been named already
		evidence.Bases = append(evidence.Bases, base.With("@signature-params", asWritten))
	} else {
		evidence.Shown = append(evidence.Shown, forge.Mistake{
			Name: "signs Signature-Input as it is written, with its spaces", Fix: "the parameters are strictly serialized",
			Base: forge.OnValue("@signature-params", asWritten),
		})
	}
	names := e.rules.Names
	if names == nil {
		names = MayName
	}
	for _, key := range s.Keys {
		if names(s, key) {
			evidence.Named = append(evidence.Named, key)
		} else {
			evidence.Others = append(evidence.Others, key)
		}
	}
	// An RSA key is there once for each algorithm, and the one that alg names is the likelier.
	alg, _ := s.Params.Text("alg")
	isStated := func(i int) int { return strings.Count(alg, string(evidence.Named[i].Algorithm())) }
	sort.SliceStable(evidence.Named, func(i, j int) bool { return isStated(i) > isStated(j) })
	return evidence
}

// whatVerifies adds to the detail of a failure what the names of its mistakes cannot say.
func (s Signed) whatVerifies(proof *forge.Proof) (detail string) {
	if slices.Contains(proof.Mistakes.Names(), forge.OtherKey.Name) {
		detail += "; the signer used " + proof.Key.String()
	}
	if proof.Algorithm != "" {
		detail += "; the signer uses " + proof.Algorithm
	}
	if s.Capture.Scheme == "" && strings.Count(string(proof.Signed), ": https") < strings.Count(proof.Base.String(), ": https") {
		detail += "; the capture does not show its scheme, so give --scheme http if it was sent over that"
	}
	return detail
}

// MayName is the usual [Rules.Names].
func MayName(s Signed, k suite.PublicKey) bool {
	keyID, _ := s.Params.Text("keyid")
	return keyID == "" || k.ID == "" || k.ID == keyID || k.Thumbprint == keyID
}

func (s Signed) checkBody() []suite.Check {
	if !slices.ContainsFunc(s.Components, func(c httpsig.Component) bool { return c.Name == "content-digest" && c.Params.Get("req") == nil }) {
		return nil
	}
	check := suite.Require(Digested, s.CheckBody(s.Message))
	switch {
	case check.Outcome == suite.CheckHolds:
	case s.Capture.BodyLeftOut:
		check.Outcome, check.Detail = suite.CheckCannotTell, forge.NoBody
	default:
		forge.Digest{
			Field: strings.Join(s.Message.Header.Values(httpsig.FieldContentDigest), ", "), Body: s.Message.Body, Right: s.Message.Body,
			Asked: s.Capture.Asked, Algorithms: []crypto.Hash{crypto.SHA256, crypto.SHA512},
		}.Blame(&check)
	}
	return []suite.Check{check}
}

// guessTypes gives each field that is covered with sf the first type that it parses as, since a capture does not say.
func guessTypes(m *httpsig.Message, input httpsig.Input) httpsig.FieldTypes {
	types := httpsig.FieldTypes{}
	for _, component := range input.Components {
		if component.Params.Get("sf") == nil {
			continue
		}
		alone := httpsig.Input{Components: []httpsig.Component{component}}
		if _, err := httpsig.Base(m, alone, nil); !errors.Is(err, httpsig.ErrUnknownFieldType) {
			continue
		}
		for _, guess := range []httpsig.FieldType{httpsig.Dictionary, httpsig.List, httpsig.Item} {
			types[component.Name] = guess
			if _, err := httpsig.Base(m, alone, types); err == nil {
				break
			}
		}
	}
	return types
}

// nameKeys gives a key that has no id the keyid of a signature that it made, so
// that it is not also taken for the key of another signer of the same message.
func nameKeys(m *httpsig.Message, signatures []httpsig.Signature, keys []suite.PublicKey) []suite.PublicKey {
	if len(signatures) < 2 {
		return keys
	}
	keys = slices.Clone(keys)
	for _, s := range signatures {
		base, err := httpsig.Base(m, s.Input, guessTypes(m, s.Input))
		signer := slices.IndexFunc(keys, func(k suite.PublicKey) bool { return err == nil && k.ID == "" && k.Verify(base, s.Value) })
		for i, key := range keys {
			// An RSA key is there once for each algorithm.
			if signer >= 0 && key.Source == keys[signer].Source && key.Thumbprint == keys[signer].Thumbprint && key.ID == "" {
				keys[i].ID, _ = s.Params.Text("keyid")
			}
		}
	}
	return keys
}
