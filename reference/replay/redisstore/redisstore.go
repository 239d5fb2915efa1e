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

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// ErrQuarantine means that the message may have been accepted before Redis lost
// its state. Messages signed late enough are accepted again.
var ErrQuarantine = errors.New("the nonce store is new or has lost state, and is in quarantine")

// clockSpread is how far apart the clocks of a fleet are allowed to be.
const clockSpread = 30 * time.Second

//go:embed use.lua
var useSource string

var useScript = redis.NewScript(useSource)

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

// Store is a [replay.Quarantining] store in Redis.
type Store struct {
	client  *redis.Client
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

	config, err := redis.ParseURL(redisURL)
	if err != nil && strings.ContainsAny(redisURL, "@?") { // the error may quote a password
		return nil, errors.New("redis: the URL is malformed; write redis://USER:PASSWORD@HOST:PORT/DB, percent-encoded")
	} else if err != nil {
		return nil, err
	}
	// A retry of a call that did arrive would report its own nonce as a replay.
	config.MaxRetries, config.DialerRetries = -1, 1
	config.ContextTimeoutEnabled = true
	config.ReadTimeout, config.PoolTimeout = options.Timeout, options.Timeout
	config.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	s := &Store{redis.NewClient(config), options}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	info := s.client.InfoMap(ctx, "memory") // hosted servers often disable CONFIG
	if err := info.Err(); err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" {
		return fmt.Errorf("redis: maxmemory-policy is %q, and must be noeviction", policy)
	}
	// With no nonce the script only checks the state, so a quarantine runs from now.
	_, err := s.run(ctx, "", time.Time{}, time.Now(), time.Now(), s.options.FirstUse)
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
	if keep := expiry.Sub(now).Truncate(time.Millisecond); keep > s.options.Horizon {
		return false, fmt.Errorf("redis: a nonce must be kept for %v, and the horizon is only %v", keep, s.options.Horizon)
	}
	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	sum := sha256.Sum256([]byte(nonce))
	return s.run(ctx, base64.RawURLEncoding.EncodeToString(sum[:16]), since, now, expiry, false)
}

func (s *Store) run(ctx context.Context, digest string, since, now, expiry time.Time, firstUse bool) (bool, error) {
	o := s.options
	reply, err := useScript.Run(ctx, s.client, []string{"gtp-conform:nonces:v1:" + o.Namespace},
		digest, now.UnixMilli(), expiry.UnixMilli(),
		o.Horizon.Milliseconds(), clockSpread.Milliseconds(), o.Capacity, firstUse, since.UnixMilli(),
	).StringSlice()
	switch {
	case redis.IsOOMError(err):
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
		return false, fmt.Errorf("redis: %w at %d nonces", replay.ErrFull, o.Capacity)
	case "horizon":
		return false, fmt.Errorf("redis: namespace %q has a horizon of %s ms, not %d", o.Namespace, detail, o.Horizon.Milliseconds())
	default:
		return answer == "unseen", nil
	}
}

// Close releases the connections.
func (s *Store) Close() error { return s.client.Close() }
