package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// Config describes a server. Profile, Keys and Origins are required.
type Config struct {
	Profile *Profile
	Keys    httpsig.KeyResolver
	// Origins are those that clients address, such as "https://shop.example". A request for any other is refused.
	// The scheme is taken from here, so a proxy may end TLS, but it must pass Host on. No forwarding field is read.
	Origins []string
	// Nonces is in memory if nil. On the real clock, a nonce that was signed before the verifier
	// was made is then refused, as an earlier process may have accepted it. Servers that share an origin must share a store.
	Nonces replay.Store
	// MaxAge is the server's choice within the profile's limit. It is the nearest to five minutes if zero.
	MaxAge time.Duration
	// Now is the clock; nil is [time.Now].
	Now func() time.Time
}

func (c Config) maxAge() time.Duration {
	age, limit := cmp.Or(c.MaxAge, httpsig.DefaultMaxAge), c.Profile.MaxAge
	return min(max(age, limit.Least, c.Profile.MaxLifetime), cmp.Or(limit.Most, longestLimit))
}

// ReplayHorizon is the longest that one signature can stay acceptable, which a shared nonce store needs to know.
func (c Config) ReplayHorizon() time.Duration { return c.maxAge() + httpsig.DefaultSkew + time.Second }

// Verifier admits the requests that meet every demand of a profile. It is safe for concurrent use.
//
// Where the profile is silent, it still checks whatever a signature carries: created is neither
// old nor more than 30 s ahead, expires has not passed, a digest is the body's, and a nonce is new.
type Verifier struct {
	config Config
	// origins holds what [originOf] gives for each.
	origins []string
	start   replay.Start
}

// NewVerifier reports what is wrong with a configuration, or returns its verifier.
func NewVerifier(c Config) (*Verifier, error) {
	if c.Profile == nil || c.Keys == nil || len(c.Origins) == 0 {
		return nil, errors.New("a verifier needs a profile, keys and the server's origins")
	}
	if err := c.Profile.Validate(); err != nil {
		return nil, fmt.Errorf("the profile: %w", err)
	}
	if c.MaxAge != 0 && c.MaxAge != c.maxAge() {
		return nil, fmt.Errorf("the profile does not allow a MaxAge of %s: the nearest is %s", short(c.MaxAge), short(c.maxAge()))
	}
	v := &Verifier{config: c}
	v.config.Nonces, v.start = replay.OrMemory(c.Nonces, c.Now)
	if c.Now == nil {
		v.config.Now = time.Now
	}
	for _, text := range c.Origins {
		u, _ := url.Parse(text)
		origin := originOf(&httpsig.Message{Target: text})
		if origin == "" || !isURL(text) || u.RequestURI() != "/" {
			return nil, fmt.Errorf("%q is not an origin such as https://shop.example", text)
		}
		v.origins = append(v.origins, origin)
	}
	return v, nil
}

// originOf returns text that is equal for two requests just if their origins are, or "" if the request has none.
func originOf(m *httpsig.Message) string {
	base, _ := httpsig.Base(m, httpsig.Input{Components: httpsig.Components("@scheme", "@authority")}, nil)
	return string(base)
}

// Verify returns the signatures that admit a request, and uses up their nonces. One is enough.
//
// A refusal is an [*httpsig.Error]: with [ErrOrigin], [ErrReplayed], [httpsig.ErrTooOld] or
// [httpsig.ErrTooNew], the reason of a [Violation], or one of [httpsig.Signatures] or
// [httpsig.Signature.Verify]. Any other error is that of the keys or the nonce store, and is no verdict.
func (v *Verifier) Verify(ctx context.Context, m *httpsig.Message) ([]httpsig.Signature, error) {
	return v.verify(ctx, m, func() ([]byte, error) { return m.Body, nil })
}

// signed is a signature that a trusted key has made.
type signed struct {
	httpsig.Signature
	algorithm httpsig.Algorithm
}

func (v *Verifier) verify(ctx context.Context, head *httpsig.Message, body func() ([]byte, error)) ([]httpsig.Signature, error) {
	// The request is for this server.
	if !slices.Contains(v.origins, originOf(head)) {
		return nil, refuse(ErrOrigin, "the request is not for one of this server's origins")
	}

	// A trusted key has signed it. Only then is its body worth reading.
	m := *head
	m.Trailer = nil
	authentic, err := v.authenticate(&m)
	if err != nil {
		return nil, err
	}
	m = httpsig.Message{Method: m.Method, Scheme: m.Scheme, Target: m.Target, Header: m.Header}
	if m.Body, err = body(); err != nil {
		return nil, err
	}

	// One of those signatures meets every demand.
	var (
		good    []httpsig.Signature
		refusal error
	)
	now := v.config.Now()
	for _, s := range authentic {
		if err := v.check(&m, s, now); err != nil {
			refusal = cmp.Or(refusal, err)
		} else {
			good = append(good, s.Signature)
		}
	}
	if good == nil {
		return nil, refusal
	}

	// Every one that does is used up, or the request could be sent again on the strength of the next.
	if err := v.spend(ctx, good, now); err != nil {
		return nil, err
	}
	return good, nil
}

// authenticate returns the signatures that verify under a trusted key, or why the first does not.
func (v *Verifier) authenticate(m *httpsig.Message) (authentic []signed, refusal error) {
	signatures, err := httpsig.Signatures(m)
	if err != nil {
		return nil, err
	}
	for _, s := range signatures {
		keyID, _ := s.Params.Text("keyid")
		key, err := v.config.Keys.ResolveKey(keyID)
		switch {
		case errors.Is(err, httpsig.ErrUnknownKey):
			err = refuse(httpsig.ErrUnknownKey, "no trusted key has the id %.200q", keyID)
		case err != nil:
			return nil, err
		default:
			err = s.Verify(m, key, nil)
		}
		if refusal = cmp.Or(refusal, err); err == nil {
			authentic = append(authentic, signed{s, key.Algorithm()})
		}
	}
	if authentic == nil {
		return nil, refusal
	}
	return authentic, nil
}

func (v *Verifier) check(m *httpsig.Message, s signed, now time.Time) error {
	if broken := v.config.Profile.Violations(m, s.Signature, s.algorithm, now); broken != nil {
		return refuse(broken[0].Reason, "%s", broken[0].Detail)
	}
	expires, expiring := s.Params.Int("expires")
	endsSoon := expiring && expires-now.Unix() <= seconds(v.config.maxAge())
	switch created, dated := s.Params.Int("created"); {
	case !dated && v.config.Profile.MaxAge.Most != 0:
		return refuse(ErrParameter, "the signature has no created parameter, so its age cannot be limited")
	case !dated && s.Params.Get("nonce") != nil && !endsSoon:
		return refuse(ErrParameter, "the signature would outlast the record of its nonce: it needs created, or an expires within %s",
			short(v.config.maxAge()))
	case dated && created-now.Unix() > seconds(httpsig.DefaultSkew):
		return refuse(httpsig.ErrTooNew, "the signature was created %d s from now", created-now.Unix())
	case dated && now.Unix()-created > seconds(v.config.maxAge()):
		return refuse(httpsig.ErrTooOld, "the signature is %d s old, and the limit is %s", now.Unix()-created, short(v.config.maxAge()))
	}
	return nil
}

// spend records each nonce for as long as its signature is fresh. One without created is kept for as long from now.
func (v *Verifier) spend(ctx context.Context, signatures []httpsig.Signature, now time.Time) error {
	spent := map[string]bool{}
	for _, s := range signatures {
		keyID, _ := s.Params.Text("keyid")
		nonce, has := s.Params.Text("nonce")
		if nonce = keyID + "\n" + nonce; !has || spent[nonce] {
			continue
		}
		spent[nonce] = true
		from := now
		if created, dated := s.Params.Int("created"); dated {
			from = time.Unix(created, 0)
		}
		if v.start.Misses(from.Unix()) {
			return refuse(ErrReplayed, "the signature is dated before the verifier started, so its nonce may have been used")
		}
		since, expiry := from.Add(-httpsig.DefaultSkew), from.Add(v.config.maxAge()+time.Second)
		unseen, err := replay.Offer(ctx, v.config.Nonces, keyID, nonce, since, now, expiry)
		if err != nil {
			return fmt.Errorf("the nonce store: %w", err)
		}
		if !unseen {
			return refuse(ErrReplayed, "the nonce has been used")
		}
	}
	return nil
}

func refuse(reason httpsig.Reason, format string, args ...any) error {
	return &httpsig.Error{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
