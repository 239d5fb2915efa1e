package rfc9421

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	defaultLabel  = "sig1"
	defaultParams = `;created={now};keyid="{keyid}"`
)

// Recipe is a message and what its signer did, right or wrong. The signer works
// nothing out: it signs the lines that it is given, followed by its input.
//
// In header values, Covers, Params, SentInput and Sent, {now} and {now+60} are times,
// {nonce} is fresh and {keyid} is the key's id. In Sent, {input} and {value} are the two
// halves of the signature, and {bad-value} is the key's signature of other bytes.
// {second-keyid} and, if Sent is set, {second-input} and {second-value} are a second signer's.
type Recipe struct {
	Operation string `json:"-"`

	Message    forge.Message      `json:"message"`
	FieldTypes httpsig.FieldTypes `json:"fieldTypes,omitempty"`
	// Key is an algorithm, or the id of one of the RFC's test keys. It is ed25519 if empty.
	Key   string `json:"key,omitempty"`
	Label string `json:"label,omitempty"`
	// Signed says that the message has its signature already.
	Signed bool `json:"signed,omitempty"`
	// At is the Unix time at which a target with a clock judges the message, if not now.
	At int64 `json:"at,omitempty"`

	// Covers holds the lines of the base before the last. If nil, it is @method or @status.
	Covers []string `json:"covers,omitzero"`
	// Lists replaces the identifiers of those lines in the signer's input.
	Lists string `json:"lists,omitempty"`
	// Params follows the list. If empty, it is created and keyid.
	Params string `json:"params,omitempty"`
	// Mistake names one of [forge.RFC9421].
	Mistake string `json:"quirk,omitempty"`

	// SentInput replaces the signer's input in Signature-Input, and Sent replaces both fields.
	SentInput string       `json:"sentInput,omitempty"`
	Sent      forge.Fields `json:"sent,omitempty"`
	InTrailer bool         `json:"inTrailer,omitempty"`

	// KeyReplaced gives the verifier another key than the signer's, under the same id.
	KeyReplaced bool         `json:"keyReplaced,omitempty"`
	TrustSecond bool         `json:"trustSecond,omitempty"`
	Policy      verifyPolicy `json:"policy,omitzero"`
}

// Op implements [suite.Recipe].
func (r Recipe) Op() string { return r.Operation }

func decodeRecipe(op string, text json.RawMessage) (suite.Recipe, error) {
	if op != OpVerify && op != OpBase && op != OpSign {
		return nil, fmt.Errorf("the operation %q is not verify, base or sign", op)
	}
	if name := profileOf(text); name != "" {
		return nil, fmt.Errorf("it was made under the profile %.80q: give that with --profile", name)
	}
	recipe, err := plainjson.Decode[Recipe](text)
	recipe.Operation = op
	return recipe, err
}

// keyName returns the key that the recipe is signed with. One that is not about Ed25519 does with any that the target has.
func (r Recipe) keyName(env *suite.Env) string {
	mistake, _ := forge.RFC9421.Find(r.Mistake) // signing reports one that is not known
	if ofBaseAlone := r.Mistake == "" || mistake.Base != nil; ofBaseAlone && !r.Signed && !strings.Contains(r.Params, "alg=") {
		return cmp.Or(r.Key, string(usualKey(env)))
	}
	return cmp.Or(r.Key, string(httpsig.Ed25519))
}

// draft is a recipe on its way to being a message.
type draft struct {
	Recipe
	key, second namedKey
	values      forge.Values
	signature   forge.Signature
}

func (r Recipe) draft(c *suite.Context) (d *draft, err error) {
	d = &draft{Recipe: r}
	d.Label, d.Message = cmp.Or(r.Label, defaultLabel), complete(r.Message)
	if d.key, err = findKey(c.Keys, r.keyName(c.Env)); err != nil {
		return nil, err
	}
	if d.second, err = findKey(c.Keys, secondKey); err != nil {
		return nil, err
	}
	d.values = forge.Values{"now": strconv.FormatInt(c.Now.Unix(), 10), "nonce": c.Nonce("1"), "keyid": d.key.id, "second-keyid": d.second.id}
	for i, line := range d.Message.Headers {
		d.Message.Headers[i].Value = d.values.Fill(line.Value)
	}

	lines := []string{`"@method": ` + r.Message.Method}
	if r.Message.Status != 0 {
		lines = []string{`"@status": ` + strconv.Itoa(r.Message.Status)}
	}
	if r.Sent != nil {
		second := d.write(d.second, lines, `;created={now};keyid="{second-keyid}"`)
		err = second.Sign(&d.Message)
		d.values["second-input"], d.values["second-value"] = second.Input(), second.Value
	}
	if r.Covers != nil {
		lines = r.Covers
	}
	d.signature = d.write(d.key, lines, cmp.Or(r.Params, defaultParams))
	d.signature.Covers, d.signature.Mistake, d.signature.Cut = cmp.Or(r.Lists, d.signature.Covers), r.Mistake, c.Cut
	return d, err
}

// write returns the signature of some lines, yet to be made.
func (d *draft) write(key namedKey, lines []string, params string) forge.Signature {
	s := forge.Signature{Label: d.Label, Key: key.Key, Params: d.values.Fill(params), Lines: make([]string, len(lines))}
	identifiers := make([]string, len(lines))
	for i, line := range lines {
		s.Lines[i] = d.values.Fill(line)
		identifiers[i], _, _ = strings.Cut(line, ": ")
	}
	s.Covers = strings.Join(identifiers, " ")
	return s
}

// attach signs the message and adds the signature fields to it.
func (d *draft) attach() error {
	fields, err := signInto(d.values, &d.signature, &d.Message, d.SentInput, d.Sent)
	section := &d.Message.Headers
	if d.InTrailer {
		section = &d.Message.Trailers
	}
	for _, line := range fields {
		section.Add(line.Name, d.values.Fill(line.Value))
	}
	return err
}

// signInto makes a signature and gives its placeholders their values. It returns the lines that carry it, yet to be filled in.
func signInto(values forge.Values, s *forge.Signature, m *forge.Message, sentInput string, sent forge.Fields) (forge.Fields, error) {
	if err := s.Sign(m); err != nil {
		return nil, err
	}
	values["input"], values["value"] = cmp.Or(values.Fill(sentInput), s.Input()), s.Value
	if sent == nil {
		return signatureFields(s.Label+"={input}", s.Label+"=:{value}:"), nil
	}
	bad := *s
	bad.Mistake = forge.OtherBytes
	err := bad.Sign(m)
	values["bad-value"] = bad.Value
	return sent, err
}

func signatureFields(input, signature string) forge.Fields {
	return forge.Fields{{Name: httpsig.FieldSignatureInput, Value: input}, {Name: httpsig.FieldSignature, Value: signature}}
}

// prepare returns the finished draft and the operation's input.
func (r Recipe) prepare(c *suite.Context) (*draft, Input, error) {
	d, err := r.draft(c)
	if err == nil && r.Operation != OpSign && !r.Signed {
		err = d.attach()
	}
	if err != nil {
		return nil, Input{}, err
	}
	input := Input{Message: d.Message, Label: d.Label, FieldTypes: r.FieldTypes}
	switch r.Operation {
	case OpVerify:
		trusted := d.key
		if r.KeyReplaced {
			trusted.Key = forge.DeriveKey(c.Keys, "replacement", trusted.Alg)
		}
		input.Keys, input.Policy = []adapterKey{trusted.forVerifier()}, r.Policy
		if r.TrustSecond {
			input.Keys = append(input.Keys, d.second.forVerifier())
		}
	case OpSign:
		asked, err := httpsig.ParseInput(d.signature.Input())
		if err != nil {
			return nil, Input{}, err
		}
		input.Key = d.key.forSigner()
		input.Components = componentsOf(asked.Components)
		input.Params = paramsOf(asked.Params)
	}
	return d, input, nil
}

// Build implements [suite.Recipe].
func (r Recipe) Build(c *suite.Context) (carrier.Message, error) {
	if c.Carrier != core.Adapter {
		return carrier.Message{}, carrier.Cannot("only for a library")
	}
	d, input, err := r.prepare(c)
	if err != nil {
		return carrier.Message{}, err
	}
	operation, err := c.Operation(r.Operation, input)
	if c.Frozen && r.At != 0 {
		operation.Now = time.Unix(r.At, 0)
	}
	return carrier.Message{Operation: operation, Lines: d.show(), Base: d.rightBase(input)}, err
}

// Read implements [suite.Recipe].
func (r Recipe) Read(c *suite.Context, sent carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	var output Output
	if err := json.Unmarshal(reply.Body, &output); err != nil || output.OK == nil {
		return suite.Answer{}, fmt.Errorf(`not an output with "ok" true or false: %.200q`, reply.Body)
	}
	answer := suite.Answer{Verdict: suite.Refused, Value: output.Base, Detail: output.Reason}
	if !*output.OK {
		return answer, nil
	}
	answer.Verdict = suite.Accepted
	switch r.Operation {
	case OpBase:
		d, _, err := r.prepare(c)
		if err != nil {
			return answer, err
		}
		answer.Facts = map[string]string{factBase: "another"}
		if string(output.Base) == d.signature.Base().String() {
			answer.Facts[factBase] = asWritten
		}
	case OpSign:
		return readSignature(sent.Operation.Input, output)
	}
	return answer, nil
}

// A base holds the time and a key's id, so a case cannot give it as a fixed value. It wants this fact instead.
const factBase, asWritten = "base", "the signer's"

// signersBase is the answer of a library that builds the base which a recipe's signer wrote.
var signersBase = acceptedWith(map[string]string{factBase: asWritten})
