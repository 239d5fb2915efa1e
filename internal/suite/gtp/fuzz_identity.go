package gtp

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// tidyPath is one that no server or router would refuse or redirect.
var tidyPath = regexp.MustCompile(`^(/\w+)+(\?[\w=&]+)?$`)

// checkText looks at the characters of each signed part, and reads the members.
func (o *oracle) checkText() {
	parts := []string{o.sent.method, o.sent.path}
	for _, name := range allFields {
		if value := o.fields[name]; !strings.HasPrefix(name, ref.FieldSignature) {
			parts = append(parts, value)
		} else if hasControl(value) {
			o.Add(grammar.Hardening, ruleIdentity, "a signature field holds a control character")
		}
	}
	for _, text := range parts {
		if strings.Contains(text, "\n") {
			o.note(grammar.Note{Force: grammar.Fault, Rule: ruleIdentity}, "a signed part holds a line feed")
		}
		if hasControl(strings.ReplaceAll(text, "\n", "")) {
			o.Add(grammar.Hardening, ruleSyntax, "a signed part holds a control character")
		}
	}
	if slices.ContainsFunc(o.sent.fields, func(f field) bool { return len(f.value) > longField }) {
		o.Add(grammar.Open, ruleSyntax, "a field is very long")
	}
	if version, has := o.fields[ref.FieldVersion]; has && version != ref.Version {
		o.Add(grammar.Open, ruleSyntax, "the version is unknown")
	}
	if o.sent.tool == "" && (strings.ContainsAny(o.sent.path, " é") || o.Carrier == core.Gate && !tidyPath.MatchString(o.sent.path)) {
		o.Add(grammar.Open, ruleCarrier, "a server or a router may not take the path")
	}
	o.members = make(map[string]ref.Members, len(memberFields))
	for _, name := range memberFields {
		o.members[name] = readMembers(&o.Ruling, o.fields[name])
		if hasControl(o.fields[name]) && !harmless(name, o.fields[name]) {
			o.Add(grammar.Context, "", "it may change how the field is read")
		}
	}
}

// harmless reports whether a verifier that takes control characters for any
// others would find nothing wrong with a field. Such a case shows that fault best.
func harmless(name, value string) bool {
	members, err := ref.ParseMembers(value)
	return err == nil && (name == ref.FieldTurn || name == ref.FieldPrincipal || hasControl(members[unknownMember]))
}

var (
	digits    = regexp.MustCompile(`^\d+$`)
	notBase64 = regexp.MustCompile(`[^A-Za-z0-9+/]`)
	unpadded  = strings.TrimRight(rightSignature, "=")
)

func (o *oracle) checkSignature() {
	switch signature := o.fields[ref.FieldSignature]; {
	case signature == rightSignature:
	case signature == unpadded:
		o.Add(grammar.Soft, ruleIdentity, "the signature has no padding")
	case strings.Trim(signature, "= \t") == unpadded:
		o.Add(grammar.Open, ruleIdentity, "the signature has odd padding")
	case strings.Contains(notBase64.ReplaceAllString(strings.NewReplacer("-", "+", "_", "/").Replace(signature), ""), unpadded):
		o.Add(grammar.Hardening, ruleIdentity, "the signature has junk in its base64")
	default:
		o.forge(unidentified, "the signature is missing or wrong")
	}

	input := o.members[ref.FieldSignatureInput]
	if input == nil {
		return
	}
	o.params = ref.Params{Created: input["created"], Nonce: input["nonce"], KeyID: input["keyid"]}
	if o.params.Created == "" || o.params.Nonce == "" || o.params.KeyID == "" {
		o.forge(either(unidentified, stale), "signature-input lacks a member")
		return
	}
	if signer, registered := Drivers[o.turn.Key]; !registered || signer.KeyID != o.params.KeyID {
		o.forge(unidentified, "the key that signed is not registered under the keyid")
	}
	received := o.Settings.GTP.Base(ref.Envelope{Method: o.sent.method, Path: o.sent.path, Fields: o.fields}, o.params)
	if slices.Equal(received, o.signed) || bytes.Equal(received.Bytes(), o.signed.Bytes()) {
		return
	}
	for _, line := range slices.Concat(received, o.signed) {
		if !slices.Contains(received, line) || !slices.Contains(o.signed, line) {
			n := unidentified
			if o.Carrier == core.Gate && (line.Name == "@path" || o.fields["x-http-method-override"] != "") {
				n.Want = nil // a router or a filter may answer first
			}
			o.forge(n, line.Name+" is not as it was signed")
			return
		}
	}
}

func (o *oracle) forge(n grammar.Note, reason string) {
	o.note(n, reason)
	o.forged = true
}

func (o *oracle) checkDriver() {
	signer, registered := Drivers[o.turn.Key]
	switch claim := o.members[ref.FieldDriver]; {
	case claim != nil && (claim["id"] == "" || claim["keyid"] == "" || claim["type"] != "agent" && claim["type"] != "human"):
		o.note(incomplete, "the driver lacks an id, a keyid or a known type")
	case !registered:
	case signer.ID == "" || signer.Type == "":
		o.note(unidentified, "the key is registered to nobody")
	case claim == nil:
	case claim["keyid"] != signer.KeyID:
		o.note(unidentified, "the driver names another key")
	case claim["id"] != signer.ID:
		o.note(unidentified, "the key belongs to another driver")
	case claim["type"] != signer.Type:
		o.note(unidentified, "the key belongs to another type of driver")
	}
}

func (o *oracle) checkBody() {
	body := o.sent.body
	digest, hasDigest := o.fields[ref.FieldDigest]
	switch {
	case o.sent.tool != "":
		body = o.checkCall()
	case body == nil && hasDigest:
		o.Add(grammar.Open, ruleSyntax, "there is a digest and no body")
	case body != nil:
		o.draft.Need(capabilityBody)
		o.draft.Case.MustWith = capabilityBody
		body = o.hashedBody()
	}
	switch {
	case body == nil:
	case !hasDigest:
		o.note(wrongDigest, "the body has no digest")
	case !strings.Contains(digest, ref.Digest(body)):
		o.note(wrongDigest, "the digest is of another body")
	case digest != ref.Digest(body):
		o.Add(grammar.Open, ruleSyntax, "content-digest holds more than the digest")
	}
}

// hashedBody returns the bytes that the digest must be of, or nil if verifiers may differ.
func (o *oracle) hashedBody() []byte {
	body := o.sent.body
	switch {
	case o.Carrier != core.Gate && o.turn.JSON:
		var room grammar.Ruling
		form := room.Canonical(ruleCanon, body)
		if room.Has(grammar.Hardening) {
			o.Add(grammar.Open, ruleCanon, "a library that is given a JSON value cannot see how it was written")
			return nil
		}
		o.Ruling = append(o.Ruling, room...)
		return form
	case o.Carrier != core.Gate:
	case len(body) == 0 || o.sent.method == http.MethodGet || o.sent.method == http.MethodDelete:
		o.Add(grammar.Open, ruleSyntax, "a gate may not see a body here")
		return nil
	case !json.Valid(body):
		o.Add(grammar.Soft, ruleSyntax, "a gate may read only JSON")
	default:
		var room grammar.Ruling
		if form := room.Canonical(ruleCanon, body); body[0] != '{' || room != nil || !bytes.Equal(form, body) {
			o.Add(grammar.Open, ruleSyntax, "a gate may hash the bytes or the parsed JSON")
			return nil
		}
	}
	return body
}

// checkCall is hashedBody for an MCP call, which must also be for the tool that was signed for.
func (o *oracle) checkCall() []byte {
	method, path := o.Settings.GTP.CallTarget(o.sent.tool)
	if !strings.EqualFold(o.sent.method, method) {
		o.Add(grammar.Hardening, ruleSyntax, "the envelope is signed for another method")
	}
	if o.sent.path != path {
		o.note(anyRefusal, "the envelope is signed for another tool")
	} else if claim := o.members[ref.FieldCapability]; claim != nil && claim["slug"] != o.sent.tool {
		o.note(anyRefusal, "the capability is not the tool")
	}
	if o.sent.body != nil {
		return o.Canonical(ruleCanon, o.sent.body)
	}
	// Whatever absent arguments hash as, it is not as other arguments do.
	if o.turn.Body == nil || !bytes.ContainsRune(*o.turn.Body, ':') {
		o.Add(grammar.Open, ruleSyntax, "the call has no arguments")
		return nil
	}
	return []byte("{}")
}

func (o *oracle) checkAge() {
	created := o.params.Created
	switch {
	case created == "":
		return
	case !digits.MatchString(created):
		o.Add(grammar.Hardening, ruleFresh, "created is not plain digits")
		return
	case len(created) > 1 && created[0] == '0':
		o.Add(grammar.Open, ruleFresh, "a number has a leading zero")
		return
	}
	seconds, _ := strconv.ParseInt(created, 10, 40) // too large saturates
	o.created = time.Unix(seconds, 0)
	beyond := o.Now.Sub(o.created).Abs() - ref.DefaultWindow
	if beyond.Abs() < margin {
		if !o.Env.Has(suite.Clock) {
			o.Add(grammar.Open, ruleFresh, "created is near the edge of a live clock's window")
			return
		}
		o.draft.Need(suite.Clock)
	}
	if beyond > 0 && beyond < time.Second {
		o.Add(grammar.Soft, ruleFresh, "a clock that counts whole seconds would find it fresh")
	}
	switch {
	case beyond > 0 && o.created.Before(o.Now):
		o.note(stale, "the turn is too old")
	case beyond > 0:
		o.note(stale, "the turn is from the future")
	case beyond == 0:
		o.Add(grammar.Context, ruleFresh, "created is at the very edge of the window")
	}
}

// checkNonce comes last, because whether a turn uses up its nonce depends on all else about it.
func (o *oracle) checkNonce(nonces map[string][]use) {
	nonce := o.params.Nonce
	if len(nonce) > longNonce {
		o.Add(grammar.Open, ruleFresh, "the nonce is very long")
	}
	if nonce != "" && !strings.Contains(nonce, salt) && o.Carrier.IsServer() {
		o.Add(grammar.Open, ruleFresh, "a server may have seen the nonce in another case")
	}
	switch earlier := nonces[nonce]; {
	case slices.ContainsFunc(earlier, func(u use) bool { return u.key == o.turn.Key && !u.until.Before(o.Now) }):
		o.note(stale, "the nonce has been used")
	case slices.ContainsFunc(earlier, func(u use) bool { return !u.forged }) || nonces[unread] != nil:
		o.Add(grammar.Open, ruleFresh, "the nonce may have been used")
	case earlier != nil:
		o.Add(grammar.Soft, ruleFresh, "only a forged turn has had the nonce")
	}
	now := use{key: o.turn.Key, forged: o.forged}
	if !o.Has(grammar.Open, grammar.Hardening, grammar.Fault) {
		now.until = o.created.Add(ref.DefaultWindow)
	}
	nonces[nonce] = append(nonces[nonce], now)
}

// unread is the entry for turns whose nonce the oracle could not read. Any nonce may be theirs.
const unread = ""
