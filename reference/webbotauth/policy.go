package webbotauth

import (
	"fmt"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// asymmetric holds the algorithms that the draft permits. An RSA key is used with
// the earlier of its two unless its JWK or the signature says otherwise.
var asymmetric = []httpsig.Algorithm{httpsig.Ed25519, httpsig.RSAPSS, httpsig.RSAPKCS1, httpsig.ECDSAP256, httpsig.ECDSAP384}

// longestLifetime is the most that the draft recommends.
const longestLifetime = 24 * time.Hour

// Several says what a request with more than one candidate needs.
type Several string

// Each candidate is judged alone under all three.
const (
	AnyOne     Several = "any"         // one verified candidate is enough
	AllOf      Several = "all"         // every candidate must verify
	ExactlyOne Several = "exactly-one" // a second candidate makes the request invalid
)

// Policy is what a verifier asks of a signature. No policy can ask less than
// the draft requires. Start from [DraftPolicy] or [AgentsigPolicy].
type Policy struct {
	Revision   Revision
	Forms      []Form
	Algorithms []httpsig.Algorithm
	Several    Several

	// Cover names components to require, such as "@method" or "content-digest",
	// besides the agent and one of "@authority" and "@target-uri".
	Cover []string

	// MaxLifetime bounds expires minus created.
	MaxLifetime time.Duration
	// MaxAge, unless zero, bounds the time since created.
	MaxAge time.Duration
	// ClockSkew is how far the signer's clock may be from ours, either way.
	ClockSkew time.Duration

	// RequireNonce refuses a signature without a nonce. One that has a nonce is
	// accepted only once either way.
	RequireNonce bool
	// NonceQuota bounds the live nonces of one key.
	NonceQuota int

	// MaxHeadBytes bounds the header, at four more bytes a line, and the target.
	MaxHeadBytes int

	// AllowCleartext accepts signatures on http URLs.
	AllowCleartext bool
	// AllowTestKeys accepts keys whose private halves are published.
	AllowTestKeys bool

	// MatchLabel requires the agent's member to be named after the signature's
	// label, which refuses signatures that an intermediary has relabelled.
	MatchLabel bool
	// PublicOriginsOnly requires the agent to be a bare host name on port 443.
	PublicOriginsOnly bool
	// PlainComponentsOnly refuses a signature that covers another one, a trailer
	// or, with the legacy form, any component that Cloudflare refuses.
	PlainComponentsOnly bool
	// StrictKeySets reads a directory as [Directory00] or, with the legacy form, as [JOSE].
	StrictKeySets bool
}

// DraftPolicy asks what the draft requires and recommends, and no more. It reads
// agents of either revision, in either form.
func DraftPolicy() Policy {
	return Policy{
		Revision:     AnyRevision,
		Forms:        []Form{Dictionary, Legacy},
		Algorithms:   slices.Clone(asymmetric),
		Several:      AnyOne,
		MaxLifetime:  longestLifetime,
		ClockSkew:    30 * time.Second,
		NonceQuota:   replay.DefaultCapacity / 10,
		MaxHeadBytes: 64 << 10,
	}
}

// AgentsigPolicy asks what @agentsig/core 0.2.0 asks by default: one Ed25519
// signature of the method and whole URL, with a nonce, good for five minutes.
func AgentsigPolicy() Policy {
	return Policy{
		Revision:            Draft00,
		Forms:               []Form{Dictionary, Legacy},
		Algorithms:          []httpsig.Algorithm{httpsig.Ed25519},
		Several:             ExactlyOne,
		Cover:               []string{"@method", "@target-uri"},
		MaxLifetime:         5 * time.Minute,
		MaxAge:              5 * time.Minute,
		ClockSkew:           30 * time.Second,
		RequireNonce:        true,
		NonceQuota:          1000,
		MaxHeadBytes:        16 << 10,
		AllowCleartext:      true,
		MatchLabel:          true,
		PublicOriginsOnly:   true,
		PlainComponentsOnly: true,
		StrictKeySets:       true,
	}
}

// ReplayHorizon is the longest time for which one signature can pass, and so
// the longest for which a shared nonce store must keep a nonce.
func (p Policy) ReplayHorizon() time.Duration {
	if p.MaxAge > 0 {
		return min(p.MaxAge, p.MaxLifetime) + 2*p.ClockSkew
	}
	return p.MaxLifetime + 2*p.ClockSkew
}

func (p *Policy) validate() error {
	switch {
	case p.Revision != Draft00 && p.Revision != Draft01 && p.Revision != AnyRevision:
		return fmt.Errorf("revision %q is not %q, %q or %q: start from DraftPolicy or AgentsigPolicy",
			p.Revision, Draft00, Draft01, AnyRevision)
	case len(p.Forms) == 0 || slices.ContainsFunc(p.Forms, func(f Form) bool { return !f.known() }):
		return fmt.Errorf("forms %q are not one or both of %q and %q", p.Forms, Dictionary, Legacy)
	case len(p.Algorithms) == 0 || slices.ContainsFunc(p.Algorithms, func(a httpsig.Algorithm) bool {
		return !slices.Contains(asymmetric, a)
	}):
		return fmt.Errorf("algorithms %q are not one or more of %q", p.Algorithms, asymmetric)
	case p.Several != AnyOne && p.Several != AllOf && p.Several != ExactlyOne:
		return fmt.Errorf("the rule for several signatures is %q, not %q, %q or %q", p.Several, AnyOne, AllOf, ExactlyOne)
	case p.MaxLifetime < time.Second || p.MaxAge < 0 || p.ClockSkew < 0:
		return fmt.Errorf("lifetime %s, age %s and skew %s: the first needs a second or more, and none may be negative",
			p.MaxLifetime, p.MaxAge, p.ClockSkew)
	case p.NonceQuota <= 0 || p.MaxHeadBytes <= 0:
		return fmt.Errorf("a quota of %d nonces with a header of %d bytes admits nothing", p.NonceQuota, p.MaxHeadBytes)
	}
	for _, name := range p.Cover {
		// Covers is false for an identifier that is not valid, even in an input that lists it.
		if !(httpsig.Input{Components: httpsig.Components(name)}).Covers(name) {
			return fmt.Errorf("no signature can cover %q: name a field in lower case, or a derived component such as @path", name)
		}
	}
	return nil
}

func (p *Policy) acceptSignature() string {
	const label = "sig1"
	form := Legacy
	if slices.Contains(p.Forms, Dictionary) {
		form = Dictionary
	}
	var wanted httpsig.Input
	for _, name := range p.Cover {
		wanted = covering(wanted, httpsig.Component{Name: name})
	}
	if !coversSite(wanted) {
		wanted = covering(wanted, httpsig.Component{Name: "@authority"})
	}
	field := label + "=" + covering(wanted, coverAgent(form, label)).String() + ";created;expires"
	if len(p.Algorithms) == 1 {
		field += `;alg="` + string(p.Algorithms[0]) + `"`
	}
	if p.RequireNonce {
		field += `;nonce="` + randomNonce() + `"`
	}
	return field + `;tag="` + Tag + `"`
}

// checkTime judges in whole seconds. Structured Field integers have at most 15
// digits, so nothing here overflows.
func (p *Policy) checkTime(created, expires int64, at time.Time) error {
	now, skew := at.Unix(), seconds(p.ClockSkew)
	switch {
	case created < 0 || expires <= created:
		return refuse(InvalidTimeRange, "created is %d and expires is %d", created, expires)
	case expires-created > seconds(p.MaxLifetime):
		return refuse(LifetimeExceeded, "the signature lasts %d s, and %d s are allowed", expires-created, seconds(p.MaxLifetime))
	case created > now+skew:
		return refuse(CreatedInFuture, "created is %d s ahead of the clock", created-now)
	case now >= expires+skew:
		return refuse(SignatureExpired, "the signature expired %d s ago", now-expires)
	case p.MaxAge > 0 && now >= created+seconds(p.MaxAge)+skew:
		return refuse(SignatureTooOld, "the signature is %d s old", now-created)
	}
	return nil
}

// nonceExpiry returns the last moment at which a signature's nonce is remembered.
func (p *Policy) nonceExpiry(created, expires int64) time.Time {
	if p.MaxAge > 0 {
		expires = created + seconds(min(p.MaxAge, p.MaxLifetime))
	}
	return time.Unix(expires+seconds(p.ClockSkew), 0).Add(-time.Millisecond)
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }
