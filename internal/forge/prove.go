package forge

import (
	"crypto/ecdsa"
	"encoding/asn1"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Evidence is a signature that somebody else made, and what it should be of.
type Evidence struct {
	// Bases has more than one where the protocol leaves the base open.
	Bases []Base
	// Signature is its text, which should be standard base64.
	Signature string
	// Named are the keys that it may name. Others are tried too, under no mistake.
	Named, Others []suite.PublicKey
	// Shown are from [Shown].
	Shown Mistakes
}

// Proof is a way in which a signature verifies. With no mistakes, it is right.
type Proof struct {
	Key      suite.PublicKey
	Mistakes Mistakes
	// Algorithm describes the one that was used, if that is among the mistakes.
	Algorithm string
	// Signed is the bytes that verify, and Base is what they should have been.
	Signed []byte
	Base   Base
}

// OtherKey is the mistake of a [Proof] whose key is not among the named.
var OtherKey = Mistake{Name: "signs with another key than keyid names", Fix: "sign with the key that keyid names"}

// The bounds of a search, which then takes a fraction of a second.
const (
	// maxSuspects is the number of named keys that are tried under mistakes: a signature with no keyid names them all.
	maxSuspects = 10
	maxTrials   = 3000
	maxHashed   = 64 << 20
)

// Prove returns the way with the fewest of the usual mistakes in which a signature verifies, or nil.
func (t Mistakes) Prove(e Evidence) *Proof {
	usual := t.Usual()
	readings := usual.readings(e.Signature)
	rightly := []Mistakes{nil}
	for p := range withMistakes(e.Bases, nil, 0) {
		if p.verifies(e.Named, readings, rightly) {
			return &p
		}
	}
	for p := range withMistakes(e.Bases, nil, 0) {
		if p.verifies(e.Others, readings, rightly) {
			p.Mistakes = append(p.Mistakes, OtherKey)
			return &p
		}
	}

	suspects, wrongly := e.Named[:min(len(e.Named), maxSuspects)], usual.algorithms()
	inBase := slices.Concat(e.Shown, usual.Where(func(m Mistake) bool { return m.Base != nil }))
	for _, round := range []struct {
		inBase     Mistakes
		most       int
		algorithms []Mistakes
	}{{e.Shown, 5, rightly}, {inBase, 1, rightly}, {inBase, 1, wrongly}, {inBase, 3, rightly}} {
		trials, hashed := 0, 0
		for p := range withMistakes(e.Bases, round.inBase, round.most) {
			if p.verifies(suspects, readings, round.algorithms) {
				return &p
			}
			cost := len(suspects) * len(round.algorithms)
			if trials, hashed = trials+cost, hashed+cost*len(p.Signed); cost == 0 || trials > maxTrials || hashed > maxHashed {
				break
			}
		}
	}
	return nil
}

// withMistakes yields each text that is signed under at most so many mistakes, once, those with fewer first.
func withMistakes(bases []Base, mistakes Mistakes, most int) iter.Seq[Proof] {
	return func(yield func(Proof) bool) {
		var queue []Proof
		seen := map[string]bool{}
		offer := func(p Proof) bool {
			if seen[string(p.Signed)] {
				return true
			}
			seen[string(p.Signed)], queue = true, append(queue, p)
			return yield(p)
		}
		for _, base := range bases {
			if !offer(Proof{Base: base, Signed: []byte(base.String())}) {
				return
			}
		}
		for i := 0; i < len(queue) && len(queue[i].Mistakes) < most; i++ {
			p := queue[i]
			sofar, intact := p.Base.rewritten(p.Signed)
			for _, m := range mistakes {
				if intact && !offer(Proof{Base: p.Base, Signed: m.Signed(sofar), Mistakes: append(slices.Clip(p.Mistakes), m)}) {
					return
				}
			}
		}
	}
}

// rewritten returns the base with another text, and whether that has the same lines with at most other values.
func (b Base) rewritten(text []byte) (Base, bool) {
	before := b.Lines
	b.Lines = strings.Split(string(text), "\n")
	return b, slices.EqualFunc(before, b.Lines, func(x, y string) bool {
		name, _, _ := strings.Cut(x, ": ")
		return strings.HasPrefix(y, name+": ") && !strings.HasSuffix(y, "\r")
	})
}

// reading is what the text of a signature may stand for, and under which mistake.
type reading struct {
	signature []byte
	mistakes  Mistakes
}

func (t Mistakes) readings(text string) (found []reading) {
	if signature, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=")); err == nil {
		found = append(found, reading{signature: signature})
	}
	for _, signature := range decodings(text) {
		if at := slices.IndexFunc(t, func(m Mistake) bool { return m.Text != nil && m.Encode(signature) == text }); at >= 0 &&
			!slices.ContainsFunc(found, func(r reading) bool { return slices.Equal(r.signature, signature) }) {
			found = append(found, reading{signature, t[at : at+1]})
		}
	}
	return found
}

// decodings returns the bytes that a text stands for in each usual encoding, and in two of them in turn.
func decodings(text string) (found [][]byte) {
	once := func(text string) (found [][]byte) {
		for _, decode := range []func(string) ([]byte, error){
			base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString, hex.DecodeString,
		} {
			if decoded, err := decode(strings.Trim(text, `:="`)); err == nil && len(decoded) > 0 {
				found = append(found, decoded)
			}
		}
		return found
	}
	for _, decoded := range once(text) {
		found = append(append(found, decoded), once(string(decoded))...)
	}
	return found
}

// algorithms lists the mistakes in the use of a key, alone and then with the other padding.
func (t Mistakes) algorithms() (list []Mistakes) {
	for _, m := range t.Where(func(m Mistake) bool { return m.signer != nil }) {
		list = append(list, Mistakes{m})
	}
	if padding, err := t.Find(otherPadding); err == nil {
		for _, alone := range list {
			list = append(list, Mistakes{padding, alone[0]})
		}
	}
	return list
}

// verifies completes the proof, if one of the keys signed its bytes in one of the ways.
func (p *Proof) verifies(keys []suite.PublicKey, readings []reading, algorithms []Mistakes) bool {
	tried := map[[3]int]bool{}
	for _, inAlgorithm := range algorithms {
		for i, key := range keys {
			s := newSigner(Key{Alg: key.Algorithm(), Secret: key.Secret})
			for _, m := range inAlgorithm {
				m.signer(s)
			}
			way := [3]int{i, int(s.hash + s.prehash<<8), 0}
			if s.Alg == httpsig.RSAPSS {
				way[2] = 1 + min(1, saltBytes-s.salt)
			}
			if tried[way] {
				continue
			}
			tried[way] = true
			for _, r := range readings {
				r = r.fromDER(key)
				if inAlgorithm == nil && key.Verify(p.Signed, r.signature) {
					p.Key, p.Mistakes = key, slices.Concat(p.Mistakes, r.mistakes)
					return true
				}
				if inAlgorithm != nil && s.made(key.Public(), p.Signed, r.signature) {
					p.Key, p.Mistakes, p.Algorithm = key, slices.Concat(p.Mistakes, inAlgorithm, r.mistakes), s.String()
					return true
				}
			}
		}
	}
	return false
}

// fromDER reads an ECDSA signature that is in DER, and leaves any other as it is.
func (r reading) fromDER(key suite.PublicKey) reading {
	public, isECDSA := key.Public().(*ecdsa.PublicKey)
	if !isECDSA {
		return r
	}
	var pair scalars
	rest, err := asn1.Unmarshal(r.signature, &pair)
	if err != nil || len(rest) > 0 || max(pair.R.BitLen(), pair.S.BitLen()) > public.Params().BitSize {
		return r
	}
	mistake, _ := inAlgorithm.Find(inDER)
	return reading{pair.concatenated(public.Params().BitSize / 8), append(slices.Clip(r.mistakes), mistake)}
}

// Fits reports whether another base gives the signed bytes under the same mistakes.
func (p *Proof) Fits(base Base) bool {
	signed := []byte(base.String())
	for _, m := range p.Mistakes.Where(func(m Mistake) bool { return m.Base != nil }) {
		base, _ = base.rewritten(signed)
		signed = m.Signed(base)
	}
	return slices.Equal(signed, p.Signed)
}

// Cause returns the mistakes as one, or nil if there are none or there is no proof.
func (p *Proof) Cause() *suite.Mistake {
	if p == nil || p.Mistakes == nil {
		return nil
	}
	cause := p.Mistakes.Cause()
	if sent := p.Base.String(); sent != string(p.Signed) {
		cause.Signed, cause.Sent = p.Signed, []byte(sent)
	}
	return cause
}

// Cause returns the mistakes as one.
func (t Mistakes) Cause() *suite.Mistake {
	var fixes []string
	for _, m := range t {
		if !slices.Contains(fixes, m.Fix) {
			fixes = append(fixes, m.Fix)
		}
	}
	return &suite.Mistake{Name: strings.Join(t.Names(), ", and "), Fix: strings.Join(fixes, "; ")}
}

// Unproved is the remark on a signature of which there is no proof.
var Unproved = suite.Remark{Heading: "Cause", Lines: []string{
	"It verifies under none of the usual mistakes, and with no other key that was given.",
	"So a covered part was changed after signing, or it was signed with a key that is not here.",
	"Have the signer print its base, and compare that with the one above; --base prints the exact bytes.",
}}

// NoBody is the detail of a check that cannot be made without the body.
const NoBody = "it has a digest, but no body was given to check it against: see --body"

// Untimely returns the check that fails for a message which was created too long before or after now.
func Untimely(name string, created int64, now time.Time) suite.Check {
	check := suite.Check{Name: name, Outcome: suite.CheckFails}
	gap := now.Unix() - created
	span := now.Sub(time.Unix(created, 0)).Round(time.Second).Abs().String()
	if days := max(gap, -gap) / (24 * 60 * 60); days > 1 {
		span = fmt.Sprintf("%d days", days)
	}
	switch {
	case InMilliseconds(created):
		check.Detail = "created is in milliseconds, and should be in seconds"
		check.Mistake = OfAnyRequest.Where(func(m Mistake) bool { return m.Milliseconds }).Cause()
	case gap < 0:
		check.Detail = "it is dated " + span + " in the future"
	default:
		check.Detail = "it is stale, created " + span + " ago"
	}
	return check
}

// InMilliseconds reports whether a Unix time is of this era only when it is read as milliseconds.
func InMilliseconds(unix int64) bool { return unix >= 1e12 && unix < 1e13 }
