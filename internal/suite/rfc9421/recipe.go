package rfc9421

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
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

	Message    Message            `json:"message"`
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
	// Quirk completes "the signer", as in "ends lines with CRLF".
	Quirk string `json:"quirk,omitempty"`

	// SentInput replaces the signer's input in Signature-Input, and Sent replaces both fields.
	SentInput string  `json:"sentInput,omitempty"`
	Sent      []Field `json:"sent,omitempty"`
	InTrailer bool    `json:"inTrailer,omitempty"`

	TrustSecond bool   `json:"trustSecond,omitempty"`
	Policy      Policy `json:"policy,omitzero"`
}

// Op implements [core.Recipe].
func (r Recipe) Op() string { return r.Operation }

func decodeRecipe(op string, text json.RawMessage) (suite.Recipe, error) {
	if op != OpVerify && op != OpBase && op != OpSign {
		return nil, fmt.Errorf("the operation %q is not verify, base or sign", op)
	}
	recipe, err := plainjson.Decode[Recipe](text)
	recipe.Operation = op
	return recipe, err
}

// draft is a recipe on its way to being a message.
type draft struct {
	Recipe
	key, second keyPair
	now         int64
	// values holds what each placeholder stands for.
	values map[string]string
	// lines and input are the base as the signer writes it.
	lines []string
	input string
}

func (r Recipe) draft(c *suite.Context) (d *draft, err error) {
	d = &draft{Recipe: r, now: c.Now.Unix()}
	d.Label, d.Message = cmp.Or(r.Label, defaultLabel), r.Message.complete()
	if d.key, err = findKey(c.Keys, cmp.Or(r.Key, string(httpsig.Ed25519))); err != nil {
		return nil, err
	}
	if d.second, err = findKey(c.Keys, secondKey); err != nil {
		return nil, err
	}
	d.values = map[string]string{"nonce": c.Nonce("1"), "keyid": d.key.id, "second-keyid": d.second.id}
	for i, line := range d.Message.Headers {
		d.Message.Headers[i][1] = core.Bytes(d.expand(string(line[1])))
	}

	usual := []string{`"@method": ` + r.Message.Method}
	if r.Message.Status != 0 {
		usual = []string{`"@status": ` + strconv.Itoa(r.Message.Status)}
	}
	if r.Sent != nil {
		d.write(usual, "", `;created={now};keyid="{second-keyid}"`)
		d.values["second-input"] = d.input
		if d.values["second-value"], err = d.sign(newSigner(d.second)); err != nil {
			return nil, err
		}
	}
	if r.Covers != nil {
		usual = r.Covers
	}
	d.write(usual, r.Lists, cmp.Or(r.Params, defaultParams))
	return d, nil
}

// write sets the base that the signer writes.
func (d *draft) write(lines []string, list, params string) {
	identifiers := make([]string, len(lines))
	d.lines = make([]string, len(lines))
	for i, line := range lines {
		d.lines[i] = d.expand(line)
		identifiers[i], _, _ = strings.Cut(line, ": ")
	}
	d.input = "(" + cmp.Or(list, strings.Join(identifiers, " ")) + ")" + d.expand(params)
}

func (d *draft) base() string {
	return strings.Join(append(slices.Clip(d.lines), paramsLine+d.input), "\n")
}

var placeholder = regexp.MustCompile(`\{(now([+-]\d{1,12})?|[a-z-]+)\}`)

func (d *draft) expand(text string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := match[1 : len(match)-1]
		if offset, err := strconv.ParseInt(cmp.Or(strings.TrimPrefix(name, "now"), "0"), 10, 64); err == nil {
			return strconv.FormatInt(d.now+offset, 10)
		}
		if value, ok := d.values[name]; ok {
			return value
		}
		return match
	})
}

// maxTries makes it all but certain that a one-in-256 signature is found.
const maxTries = 10_000

// sign returns the encoded signature of the base. It adds a nonce if the signer is picky.
func (d *draft) sign(s *signer) (string, error) {
	input := d.input
	for try := range maxTries {
		signature, err := s.sign(Signing{Base: d.base(), Label: d.Label, Message: d.Message.parsed()})
		if err != nil || s.suits == nil || s.suits(signature) {
			return s.encoding.EncodeToString(signature), err
		}
		d.input = fmt.Sprintf(`%s;nonce="%d"`, input, try)
	}
	return "", errors.New("no signature suits the signer")
}

// attach signs the message and adds the signature fields to it.
func (d *draft) attach() (err error) {
	signer := newSigner(d.key)
	if quirk := quirks[d.Quirk]; quirk != nil {
		quirk(signer)
	} else if d.Quirk != "" {
		return fmt.Errorf("no signer %q", d.Quirk)
	}
	if d.values["value"], err = d.sign(signer); err != nil {
		return err
	}
	d.values["input"] = cmp.Or(d.expand(d.SentInput), d.input)

	fields := d.Sent
	if fields == nil {
		fields = []Field{field(httpsig.FieldSignatureInput, d.Label+"={input}"), field(httpsig.FieldSignature, d.Label+"=:{value}:")}
	} else {
		quirks["signs other bytes"](signer)
		if d.values["bad-value"], err = d.sign(signer); err != nil {
			return err
		}
	}
	section := &d.Message.Headers
	if d.InTrailer {
		section = &d.Message.Trailers
	}
	for _, line := range fields {
		*section = append(*section, field(string(line[0]), d.expand(string(line[1]))))
	}
	return nil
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
		input.Keys, input.Policy = []Key{d.key.forVerifier()}, r.Policy
		if r.TrustSecond {
			input.Keys = append(input.Keys, d.second.forVerifier())
		}
	case OpSign:
		asked, err := httpsig.ParseInput(d.input)
		if err != nil {
			return nil, Input{}, err
		}
		input.Key = d.key.forSigner()
		input.Components = componentsOf(asked.Components)
		input.Params = paramsOf(asked.Params)
	}
	return d, input, nil
}

// Build implements [core.Recipe].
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

// Read implements [core.Recipe].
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
		if string(output.Base) == d.base() {
			answer.Facts[factBase] = asWritten
		}
	case OpSign:
		return readSignature(sent.Operation.Input, output)
	}
	return answer, nil
}

// A base holds the time and a key's id, so a case cannot give it as a fixed value. It wants this fact instead.
const factBase, asWritten = "base", "the signer's"

// SignersBase is the answer of a library that builds the base which a recipe's signer wrote.
var SignersBase = acceptedWith(map[string]string{factBase: asWritten})
