package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

func (e *Explanation) httpsig(c capture, o Options) {
	m := c.message
	m.Scheme = o.Scheme
	if o.Body != nil {
		m.Body = o.Body
	}
	if o.At.IsZero() {
		o.At = time.Now()
	}
	e.heading("Read as an HTTP message signed by RFC 9421, sent over %s.", m.Scheme)

	signatures, err := httpsig.Signatures(m)
	if err != nil {
		e.heading("Checks")
		e.check(fails, "its signature fields can be read", err.Error())
		var respelt bool
		signatures, respelt = respell(m)
		if respelt {
			e.section("Cause", "The signature is misspelt. Fix that: it is standard base64 between colons, not base64url or bare.",
				"What follows is judged as if it were spelt so.")
		}
	}
	o.Keys = nameKeys(m, signatures, o.Keys)
	judged := false
	for _, signature := range signatures {
		judged = e.signature(c, signature, o) || judged
	}
	switch {
	case e.Outcome == Stopped:
		e.heading("REFUSED.")
	case judged:
		e.heading("VALID.")
	default:
		e.Outcome = Unjudged
		e.heading("NOT JUDGED: give the signer's key with --key, as PEM, a JWK or a JWK Set.")
	}
}

// signature lists the checks of one signature, and reports whether there was a key to check it with.
func (e *Explanation) signature(c capture, s httpsig.Signature, o Options) (judged bool) {
	m := c.message
	base, err := httpsig.Base(m, s.Input, guessTypes(m, s.Input))
	if err == nil {
		e.base(base, strings.Split(string(base), "\n"))
	}
	e.heading("Checks of the signature %q", s.Label)
	if !e.require("its base can be built", err) {
		return true
	}

	const verifies = "the key signed that base"
	named, found := namedKeys(s, o.Keys), searchSignature(m, s, base, o.Keys)
	switch {
	case found.right():
		e.check(holds, verifies, fmt.Sprintf("%s, by %s", found.key, found.key.Algorithm()))
	case len(named) == 0 && !found.verifies:
		e.check(unchecked, verifies, "no key was given for its keyid")
	default:
		e.check(fails, verifies, "the signature does not verify")
		e.section("Cause", found.cause()...)
		return true
	}

	const digested = "the body matches its digest"
	switch {
	case !s.Covers("content-digest"):
	case c.bodyLeftOut && o.Body == nil:
		e.check(unchecked, digested, noBody)
	case !e.require(digested, s.CheckBody(m)):
		e.section("Cause", hashedInstead(strings.Join(m.Header.Values(httpsig.FieldContentDigest), ", "), m.Body))
		return true
	}
	e.timeliness(m, s, o.At)
	const covers = "it covers enough that it cannot be moved to another message"
	if err := s.CheckCoversMessage(m); err != nil {
		e.check(advised, covers, err.Error())
	} else {
		e.check(holds, covers, "")
	}
	return found.verifies
}

func (e *Explanation) require(demand string, err error) bool {
	if err != nil {
		e.check(fails, demand, err.Error())
	} else {
		e.check(holds, demand, "")
	}
	return err == nil
}

// timeliness fails a signature that has expired. The RFC leaves its age to the application.
func (e *Explanation) timeliness(m *httpsig.Message, s httpsig.Signature, now time.Time) {
	const demand = "it is in date"
	keyID, _ := s.Params.Text("keyid")
	created, dated := s.Params.Int("created")
	// The verifier checks the time first, so it needs no real key to say that the time is wrong.
	_, err := (&httpsig.Verifier{Keys: httpsig.Keys{keyID: {}}, Label: s.Label, Now: func() time.Time { return now }}).Verify(m)
	switch {
	case inMilliseconds(created):
		e.check(fails, demand, createdInMilliseconds)
	case errors.Is(err, httpsig.ErrExpired):
		e.check(fails, demand, err.Error()+"; --at judges an old capture at its own time")
	case !dated:
		e.check(advised, demand, "it has no created parameter to show its age")
	case errors.Is(err, httpsig.ErrTooOld) || errors.Is(err, httpsig.ErrTooNew):
		e.check(advised, demand, age(time.Unix(created, 0), now)+"; how old is too old is the application's choice")
	default:
		e.check(holds, demand, "")
	}
}

// guessTypes gives each field that is covered with sf the first type that it parses as, since a capture does not say.
func guessTypes(m *httpsig.Message, input httpsig.Input) httpsig.FieldTypes {
	types := httpsig.FieldTypes{}
	for _, component := range input.Components {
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

// namedKeys returns the keys that the signature's keyid may stand for.
func namedKeys(s httpsig.Signature, keys []Key) []Key {
	keyID, _ := s.Params.Text("keyid")
	return slices.DeleteFunc(slices.Clone(keys), func(k Key) bool { return !k.mayBe(keyID) })
}

// nameKeys gives a key that has no id the keyid of a signature that it made, so
// that it is not also taken for the key of another signer of the same message.
func nameKeys(m *httpsig.Message, signatures []httpsig.Signature, keys []Key) []Key {
	keys = slices.Clone(keys)
	for _, s := range signatures {
		base, err := httpsig.Base(m, s.Input, guessTypes(m, s.Input))
		signer := slices.IndexFunc(keys, func(k Key) bool { return err == nil && k.ID == "" && k.Verify(base, s.Value) })
		for i, key := range keys {
			// An RSA key is there once for each algorithm.
			if signer >= 0 && key.Source == keys[signer].Source && key.thumbprint == keys[signer].thumbprint && key.ID == "" {
				keys[i].ID, _ = s.Params.Text("keyid")
			}
		}
	}
	return keys
}
