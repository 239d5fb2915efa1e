// Package redisstore keeps used nonces in Redis, so that a fleet of verifiers
// accepts a message once.
//
// Redis can lose what it was told. The store notices a flush, a restart (with or
// without a snapshot) and a failover, and then answers [ErrQuarantine] for every
// message old enough to have been accepted before. A first start looks like a
// flush, and is quarantined too unless [Options].FirstUse says otherwise.
//
// A call is made once: there is no retry, and no fallback to memory.
package redisstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed" // for the script
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// ErrQuarantine means that the message may have been accepted before Redis lost
// its state. Messages signed late enough are accepted again.
var ErrQuarantine = errors.New("the nonce store is new or has lost state, and is in quarantine")

// clockSpread is how far apart the clocks of a fleet are allowed to be.
const clockSpread = 30 * time.Second

//go:embed use.lua
var useSource string

var useScript = redis.NewScript(1, useSource)

// Options configure a [Store]. The zero value suits a window of up to five minutes.
type Options struct {
	// Namespace names the set of nonces. The default is "default".
	Namespace string
	// Horizon is the longest that a nonce must be kept: for GTP, twice the
	// window. It sets the length of a quarantine, and must be the same throughout
	// a namespace. The default is ten minutes.
	Horizon time.Duration
	// Capacity bounds the nonces held. The default is [replay.DefaultCapacity].
	Capacity int
	// Timeout bounds each call. The default is two seconds.
	Timeout time.Duration
	// FirstUse vouches that no message has been accepted yet, so that if Open
	// finds no state it starts no quarantine. Set it once, by hand: left on, it
	// would also excuse a flush that is followed by an Open.
	FirstUse bool
}

// Store is a [replay.Sharing] and [replay.Quarantining] store in Redis.
type Store struct {
	pool    *redis.Pool
	options Options
}

// Open connects to a redis://, rediss:// or unix:// URL. It fails if the server
// cannot be reached or may evict keys, or if the namespace has another horizon.
// It succeeds during a quarantine.
func Open(ctx context.Context, redisURL string, options Options) (*Store, error) {
	if options.Horizon < 0 || options.Capacity < 0 || options.Timeout < 0 {
		return nil, errors.New("redis: the horizon, capacity and timeout cannot be negative")
	}
	options.Namespace = cmp.Or(options.Namespace, "default")
	options.Horizon = cmp.Or(options.Horizon, 10*time.Minute)
	options.Capacity = cmp.Or(options.Capacity, replay.DefaultCapacity)
	options.Timeout = cmp.Or(options.Timeout, 2*time.Second)

	server, err := parseURL(redisURL)
	if err != nil {
		return nil, fmt.Errorf("redis: %w", err)
	}
	s := &Store{newPool(server, options.Timeout), options}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) start(ctx context.Context) error {
	info, err := redis.String(s.call(ctx, func(ctx context.Context, conn redis.Conn) (any, error) {
		return redis.DoContext(conn, ctx, "INFO", "memory") // hosted servers often disable CONFIG
	}))
	if err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	_, rest, _ := strings.Cut(info, "\nmaxmemory_policy:")
	if policy, _, _ := strings.Cut(rest, "\r"); policy != "noeviction" {
		return fmt.Errorf("redis: maxmemory-policy is %q, and must be noeviction", policy)
	}
	// With no nonce the script only checks the state, so a quarantine runs from now.
	_, err = s.run(ctx, offer{now: time.Now(), firstUse: s.options.FirstUse})
	return err
}

// Use implements [replay.Store]. Besides failures of Redis, its errors are
// [ErrQuarantine], [replay.ErrFull] and an expiry beyond the horizon. After a
// time-out the nonce may or may not have been recorded.
func (s *Store) Use(ctx context.Context, nonce string, now, expiry time.Time) (bool, error) {
	return s.UseSince(ctx, nonce, time.Time{}, now, expiry)
}

// UseSince implements [replay.Quarantining].
func (s *Store) UseSince(ctx context.Context, nonce string, since, now, expiry time.Time) (bool, error) {
	return s.UseAs(ctx, "", nonce, since, now, expiry)
}

// UseAs implements [replay.Sharing]. An owner has one share throughout the fleet.
func (s *Store) UseAs(ctx context.Context, owner, nonce string, since, now, expiry time.Time) (bool, error) {
	if keep := expiry.Sub(now).Truncate(time.Millisecond); keep > s.options.Horizon {
		return false, fmt.Errorf("redis: a nonce must be kept for %v, and the horizon is only %v", keep, s.options.Horizon)
	}
	if owner != "" {
		owner = digest(owner)
	}
	return s.run(ctx, offer{nonce: digest(nonce), owner: owner, since: since, now: now, expiry: expiry})
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// An offer is what changes between calls of the script.
type offer struct {
	nonce, owner       string // as digests
	since, now, expiry time.Time
	firstUse           bool
}

func (s *Store) run(ctx context.Context, o offer) (bool, error) {
	reply, err := redis.Strings(s.call(ctx, func(ctx context.Context, conn redis.Conn) (any, error) {
		return useScript.DoContext(ctx, conn, s.key(), o.nonce, o.now.UnixMilli(), o.expiry.UnixMilli(),
			s.options.Horizon.Milliseconds(), clockSpread.Milliseconds(), s.options.Capacity, o.firstUse, o.since.UnixMilli(), o.owner)
	}))
	switch refusal, _ := errors.AsType[redis.Error](err); {
	case strings.Contains(string(refusal), "OOM command not allowed"):
		return false, fmt.Errorf("redis: %w: the server is at its maxmemory", replay.ErrFull)
	case err != nil:
		return false, fmt.Errorf("redis: %w", err)
	case len(reply) != 2:
		return false, fmt.Errorf("redis: unexpected reply %q", reply)
	}
	switch answer, detail := reply[0], reply[1]; answer {
	case "quarantine":
		return false, fmt.Errorf("redis: %w until messages are signed %s ms later than this one", ErrQuarantine, detail)
	case "full":
		return false, fmt.Errorf("redis: %w at %d nonces", replay.ErrFull, s.options.Capacity)
	case "quota":
		return false, fmt.Errorf("redis: %w", replay.ErrQuota)
	case "horizon":
		return false, s.otherHorizon(detail)
	default:
		return answer == "unseen", nil
	}
}

func (s *Store) key() string { return "gtp-conform:nonces:v1:" + s.options.Namespace }

// otherHorizon says how to change the horizon of a namespace. The quarantine that
// follows is only as long as the new one, so the rest of a longer one must be waited out.
func (s *Store) otherHorizon(storedMS string) error {
	stored, _ := time.ParseDuration(storedMS + "ms") // the script wrote it
	wait := ""
	if stored > s.options.Horizon {
		wait = fmt.Sprintf(" wait %v,", stored-s.options.Horizon)
	}
	return fmt.Errorf("redis: namespace %q has a horizon of %v, not %v (for GTP that is twice windowMs): "+
		"set it back, or stop every verifier that uses the namespace,%s delete the key %q, "+
		"and start them without FirstUse (--redis-is-new), which begins a quarantine",
		s.options.Namespace, stored, s.options.Horizon, wait, s.key())
}

// call lends a connection to do, for one time-out in all. It never retries: a call
// that did arrive would then report its own nonce as a replay.
func (s *Store) call(ctx context.Context, do func(context.Context, redis.Conn) (any, error)) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	conn, err := s.pool.GetContext(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close() //nolint:errcheck // it only goes back to the pool
	return do(ctx, conn)
}

// Close releases the connections.
func (s *Store) Close() error { return s.pool.Close() }
