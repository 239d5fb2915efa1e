package webbotauth

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421/examine"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

func fits(c suite.Capture, _ suite.Given) suite.Fit {
	namesAgent := c.Request != nil && c.Request.Header(ref.FieldAgent) != "" && examine.Fits(c, suite.Given{}) != suite.FitsNot
	if isDirectory(c) || c.Response == nil && (isTagged(c) || namesAgent) {
		return suite.FitsProtocol
	}
	return suite.FitsNot
}

// isTagged reads the field as text, so that a misspelt one counts too.
func isTagged(c suite.Capture) bool {
	return looseTag.MatchString(examine.MessageOf(c).Headers.Get(httpsig.FieldSignatureInput))
}

var looseTag = regexp.MustCompile(`\b(?i:tag)\s*=\s*["']?` + ref.Tag + `(?:["';, ]|$)`)

// judgeCapture is the suite's [suite.Judge].
func judgeCapture(ctx context.Context, c suite.Capture, g suite.Given) suite.Judgement {
	if c.Response != nil || c.Request == nil {
		return judgeDirectory(c, g)
	}
	if g.Guessed && !isTagged(c) {
		j := examine.Message(c, g, examine.Plain)
		j.Checks = append(j.Checks, suite.Advise(tagged, fmt.Errorf("it has %s, but to Web Bot Auth it is unsigned", ref.FieldAgent)))
		return j
	}
	var once sync.Once
	var result ref.Result
	j := examine.Message(c, g, examine.Rules{Name: "Web Bot Auth", Names: namesKey, Demands: func(s examine.Signed) []suite.Check {
		once.Do(func() { result = askReference(ctx, s) })
		at := slices.IndexFunc(result.Candidates, func(c ref.Candidate) bool { return c.Label == s.Label })
		switch {
		case at >= 0:
			return demands(s, result.Candidates[at].Verdict)
		case result.Candidates != nil:
			return examine.Plain.Demands(s)
		}
		return demands(s, result.Verdict)
	}})
	if result.Status != ref.Verified && result.Reason != ref.DigestMismatch && result.Reason != "" {
		j.Missing = cmp.Or(j.Missing, result.Detail) // another signature may be right, and show nothing of the agent
	}
	return j
}

// namesKey goes by the thumbprint where keyid has the form of one, so that a key of somebody else is not blamed.
func namesKey(s examine.Signed, k suite.PublicKey) bool {
	keyID, _ := s.Params.Text("keyid")
	if _, err := base64.RawURLEncoding.DecodeString(keyID); err != nil || len(keyID) != len(k.Thumbprint) || s.Params.Get("tag") != ref.Tag {
		return examine.MayName(s, k)
	}
	base, _ := httpsig.Base(s.Message, s.Input, nil) // no key verifies what has none
	return keyID == k.Thumbprint || keyID == k.ID || k.Verify(base, s.Value) && !slices.ContainsFunc(s.Keys, func(other suite.PublicKey) bool {
		return other.Thumbprint == keyID
	})
}

// askReference returns what the reference verifier makes of a request, if it trusts the given keys.
func askReference(ctx context.Context, s examine.Signed) ref.Result {
	var public []httpsig.Key
	for _, key := range s.Keys {
		if key.Public() != nil {
			public = append(public, key.Key)
		}
	}
	keys, _ := ref.NewKeySet(public...) // each has a thumbprint
	policy := ref.DraftPolicy()
	policy.AllowCleartext = isLoopback(strings.Join(s.Message.Header.Values("Host"), ""))
	verifier, _ := ref.NewVerifier(ref.Config{Policy: policy, Keys: keys, Now: func() time.Time { return s.Now }}) // the policy is valid
	return verifier.Verify(ctx, s.Message)
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name)
	return name == "localhost" || address.IsLoopback()
}

const (
	tagged       = "it is tagged " + ref.Tag
	byThumbprint = "its keyid is the thumbprint of its key"
	fresh        = "it is in date"
)

// requestDemands are in the reference's order, with the reasons for which it refuses at each.
var requestDemands = []struct {
	name    string
	reasons []ref.Reason
}{
	{tagged, []ref.Reason{ref.NoCandidate}},
	{"it travelled over TLS", []ref.Reason{ref.ProfileDisallowed}},
	{"Signature-Agent names an https URL", []ref.Reason{ref.MalformedAgent, ref.AgentLabelMismatch, ref.UnsupportedDiscoveryType}},
	{"it covers the site and the agent", []ref.Reason{ref.InsufficientCoverage}},
	{"it has created, expires and keyid, and a usable nonce if any", []ref.Reason{ref.MissingParameter, ref.NonceInvalid}},
	{fresh, []ref.Reason{ref.InvalidTimeRange, ref.LifetimeExceeded, ref.CreatedInFuture, ref.SignatureExpired}},
	{byThumbprint, []ref.Reason{ref.InvalidParameter, ref.UnknownKey}},
	{"its key and algorithm are allowed", []ref.Reason{ref.UnsupportedAlgorithm, ref.AlgorithmMismatch, ref.TestKeyDisallowed}},
}

// demands lists the checks up to the one at which the reference refuses.
func demands(s examine.Signed, v ref.Verdict) (checks []suite.Check) {
	// The signature and the body have checks of their own.
	sound := v.Status == ref.Verified || v.Reason == ref.SignatureMismatch || v.Reason == ref.DigestMismatch
	for _, demand := range requestDemands {
		if !slices.Contains(demand.reasons, v.Reason) {
			checks = append(checks, suite.Require(demand.name, nil))
			continue
		}
		check := suite.Check{Name: demand.name, Outcome: suite.CheckFails, Detail: fmt.Sprintf("%s (%s)", v.Detail, v.Reason)}
		created, _ := s.Params.Int("created")
		switch {
		case demand.name == fresh && forge.InMilliseconds(created):
			check = forge.Untimely(fresh, created, s.Now)
		case v.Reason == ref.SignatureExpired:
			check.Detail += examine.AtItsOwnTime
		case v.Reason == ref.UnknownKey && s.Key == nil && !s.Named,
			v.Reason == ref.MalformedAgent && s.Capture.Partial && s.Message.Header.Values(ref.FieldAgent) == nil && listsAgent(s),
			v.Reason == ref.InsufficientCoverage && s.Lacking && coversSiteAndAgent(s):
			check.Outcome = suite.CheckCannotTell
		case v.Reason == ref.InvalidParameter:
			checks = checks[:len(checks)-1] // the time was not reached
			fallthrough
		case v.Reason == ref.UnknownKey:
			check.Mistake = keyIDMistake(s, &check.Detail)
		}
		return append(checks, check)
	}
	if !sound && !s.Lacking {
		return []suite.Check{suite.Require("a verifier can read it", fmt.Errorf("%s (%w)", v.Detail, v.Reason))}
	}
	return checks
}

func listsAgent(s examine.Signed) bool {
	return slices.ContainsFunc(s.Components, func(c httpsig.Component) bool { return c.Name == "signature-agent" })
}

func coversSiteAndAgent(s examine.Signed) bool {
	isLegacy := strings.HasPrefix(strings.Join(s.Message.Header.Values(ref.FieldAgent), ""), `"`)
	return (s.Covers("@authority") || s.Covers("@target-uri")) && listsAgent(s) && isLegacy == s.Covers("signature-agent")
}

// keyIDMistake says what a keyid is, if not the thumbprint of the key that signed.
func keyIDMistake(s examine.Signed, detail *string) *suite.Mistake {
	if s.Key == nil || s.Key.Public() == nil {
		return nil
	}
	*detail += "; the thumbprint is " + s.Key.Thumbprint
	keyID, _ := s.Params.Text("keyid")
	spells := func(sum []byte) bool {
		return slices.Contains([]string{
			base64.RawURLEncoding.EncodeToString(sum), base64.RawStdEncoding.EncodeToString(sum), hex.EncodeToString(sum),
		}, strings.TrimRight(keyID, "="))
	}
	right, _ := base64.RawURLEncoding.DecodeString(s.Key.Thumbprint)
	raw, _ := s.Key.Public().(ed25519.PublicKey)
	hashed := sha256.Sum256(raw)
	mistake := &suite.Mistake{
		Name: "names its key otherwise than by thumbprint", Fix: "keyid is the key's SHA-256 thumbprint (RFC 7638), in unpadded base64url",
	}
	switch {
	case spells(right):
		mistake.Name = "writes the thumbprint in another encoding"
	case raw != nil && spells(raw):
		mistake.Name = "takes the public key itself for its thumbprint"
	case raw != nil && spells(hashed[:]):
		mistake.Name = "hashes the key's bytes, and not its JWK, for the thumbprint"
	case keyID == s.Key.ID:
		mistake.Name = "names its key by its kid"
	}
	return mistake
}
