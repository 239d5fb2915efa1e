// Package discovery fetches the keys that Web Bot Auth agents publish.
//
// The sender of a request chooses the URL, so a [Client] treats it as hostile.
// It fetches from no origin until told which to allow, connects only to public
// addresses, follows no redirect, and bounds the size, time, number and rate of
// its fetches. Sets are cached and revalidated as HTTP says, for ten seconds to
// five minutes. A fetched set replaces the last one, which is how a key is
// revoked; a failed fetch leaves the last one until it expires.
//
// Sets are cached by their whole URL, so one agent's keys never answer for another's.
package discovery

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/internal/origin"
)

const (
	defaultTimeout = 3 * time.Second
	// refetchInterval is how often an unknown keyid may renew a set that is still fresh.
	refetchInterval = 30 * time.Second

	maxCached       = 1000
	maxCachedBytes  = 16 << 20
	maxActive       = 16
	maxQueued       = 64
	startsPerSecond = 32
	// perLane bounds both the fetches that wait in one lane, so that it cannot
	// fill the queue, and the burst of new URLs that a sender can aim at it.
	perLane = 8
)

// Reasons for which a [Client] does not even try to fetch.
var (
	ErrOriginDenied = errors.New("origin-denied")
	ErrBackoff      = errors.New("backoff")
	ErrBusy         = errors.New("capacity")
)

// Config says where a [Client] may fetch from. The zero value allows nothing.
type Config struct {
	// Allow lists the URLs of key sets, such as an agent's directory. An origin, such
	// as "https://agent.example", stands for every URL there.
	Allow []string
	// Open also allows every host name on port 443. The address policy still holds.
	Open bool
	// AllowAddresses exempts ranges from the address policy.
	AllowAddresses []netip.Prefix
	// RequireProof keeps only the keys that have signed the directory's response.
	RequireProof bool
	// Timeout bounds a fetch, its time in the queue, and a request's wait for both.
	// It is three seconds unless set.
	Timeout time.Duration
	// RootCAs replaces the system's certificate authorities.
	RootCAs *x509.CertPool

	// Lookup replaces [net.Resolver.LookupNetIP].
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// Dial replaces [net.Dialer.DialContext], for instance to go through a proxy.
	// It is given only IP addresses that passed the policy. Proxies named in the
	// environment are never used.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Transport replaces the network altogether, and with it the address policy.
	Transport http.RoundTripper

	// Now replaces [time.Now] in deciding freshness.
	Now func() time.Time
	// Observe is told of each fetch when it ends; err is nil on success.
	Observe func(url string, err error)
}

// Client is a [webbotauth.KeySource]. It is safe for concurrent use.
type Client struct {
	config  Config
	allowed map[place]bool
	active  chan struct{}
	starts  *rate.Limiter

	mu      sync.Mutex
	flights map[string]*flight
	cached  int // the size of the bodies behind sets
	// Failures are kept apart from sets, so that junk URLs cannot evict good keys.
	sets     *simplelru.LRU[string, *directory]
	failures *simplelru.LRU[string, failure]
	lanes    *simplelru.LRU[laneID, *lane]
}

// place is an entry of [Config.Allow]. Its path is empty if it is a whole origin.
type place struct {
	origin origin.Origin
	path   string
}

// flight is one fetch, shared by all who need it. Read its outcome once done is closed.
type flight struct {
	done      chan struct{}
	directory *directory
	err       error
}

type failure struct {
	err   error
	until time.Time
}

// laneID gives an origin two lanes: one for its well-known directory, and one for
// the other URLs, of which a sender can make up enough to keep a lane full.
type laneID struct {
	origin    origin.Origin
	wellKnown bool
}

// lane spares an origin: it has one fetch at a time, and few for new URLs.
type lane struct {
	active  chan struct{}
	flights int
	newURLs *rate.Limiter
}

// New returns a Client, or an error that names what is wrong with config.
func New(config Config) (*Client, error) {
	allowed := map[place]bool{}
	for _, url := range config.Allow {
		agent, err := webbotauth.ParseAgent(strconv.Quote(url), "", webbotauth.Draft01) // which normalizes it
		if err != nil {
			return nil, fmt.Errorf("allowed directory: %w", err)
		}
		if strings.ContainsAny(url, "?#") {
			return nil, fmt.Errorf("allowed directory: %q has a query or fragment, which is no part of an agent's name", url)
		}
		at, path, _ := origin.Split(agent.URL) // It has just been parsed.
		allowed[place{at, path}] = true
	}
	if config.Timeout < 0 {
		return nil, fmt.Errorf("a timeout of %s allows no fetch", config.Timeout)
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	if config.Transport == nil {
		config.Transport = guardedTransport(config)
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	c := &Client{
		config:   config,
		allowed:  allowed,
		active:   make(chan struct{}, maxActive),
		starts:   rate.NewLimiter(startsPerSecond, startsPerSecond),
		flights:  map[string]*flight{},
		failures: newCache[string, failure](nil),
		lanes:    newCache[laneID, *lane](nil),
	}
	c.sets = newCache(func(_ string, d *directory) { c.cached -= d.size })
	return c, nil
}

func newCache[K comparable, V any](evicted func(K, V)) *simplelru.LRU[K, V] {
	cache, _ := simplelru.NewLRU(maxCached, evicted) // fails only for a size below one
	return cache
}

// Key implements [webbotauth.KeySource]. It fetches the agent's set if none is
// fresh, or if the fresh one lacks the key and is 30 seconds old. A full queue
// reads as [webbotauth.ResourceLimit], any other failure as [webbotauth.UnknownKey].
func (c *Client) Key(ctx context.Context, agent webbotauth.Agent, thumbprint string) (webbotauth.Key, error) {
	d, err := c.directory(ctx, agent, func(d *directory) bool {
		_, err := d.key(ctx, agent, thumbprint)
		return err == nil
	})
	if errors.Is(err, ErrBusy) {
		return webbotauth.Key{}, &webbotauth.Error{Reason: webbotauth.ResourceLimit, Err: err}
	}
	if err != nil {
		return webbotauth.Key{}, err
	}
	return d.key(ctx, agent, thumbprint)
}

// Refresh fetches an agent's set before a request needs it, unless that was
// done in the last 30 seconds.
func (c *Client) Refresh(ctx context.Context, agent webbotauth.Agent) error {
	_, err := c.directory(ctx, agent, func(*directory) bool { return false })
	return err
}

func (c *Client) directory(ctx context.Context, agent webbotauth.Agent, suffices func(*directory) bool) (*directory, error) {
	at, target, err := origin.Split(agent.KeysURL)
	path, _, _ := strings.Cut(target, "?")
	permitted := c.allowed[place{origin: at}] || c.allowed[place{at, path}] || c.config.Open && at.IsPublicName()
	if err != nil || at.Scheme != "https" || !permitted {
		return nil, fmt.Errorf("%w: keys may not be fetched from %q", ErrOriginDenied, agent.KeysURL)
	}

	c.mu.Lock()
	now := c.config.Now()
	d, known := c.sets.Get(agent.KeysURL)
	if known && now.Before(d.expires) && (suffices(d) || now.Sub(d.fetched) < refetchInterval) {
		c.mu.Unlock()
		return d, nil
	}
	f, err := c.join(laneID{at, target == webbotauth.DirectoryPath}, agent.KeysURL, d, now)
	c.mu.Unlock()
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	select {
	case <-f.done:
		return f.directory, f.err
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for %s: %w", agent.KeysURL, ctx.Err())
	}
}

// join returns the fetch of url that is under way, or starts one to replace last, which may be nil. c.mu is held.
func (c *Client) join(id laneID, url string, last *directory, now time.Time) (*flight, error) {
	if f := c.flights[url]; f != nil {
		return f, nil
	}
	if failure, failed := c.failures.Get(url); failed && now.Before(failure.until) {
		return nil, fmt.Errorf("%w after %w", ErrBackoff, failure.err)
	}
	l, ok := c.lanes.Get(id)
	if !ok {
		l = &lane{active: make(chan struct{}, 1), newURLs: rate.NewLimiter(rate.Every(refetchInterval/perLane), perLane)}
		c.lanes.Add(id, l)
	}
	if len(c.flights) >= maxActive+maxQueued {
		return nil, fmt.Errorf("%w: %d fetches are under way", ErrBusy, len(c.flights))
	}
	if l.flights >= perLane || last == nil && !l.newURLs.AllowN(now, 1) {
		return nil, fmt.Errorf("%w: too many fetches from %s", ErrBusy, id.origin)
	}
	f := &flight{done: make(chan struct{})}
	c.flights[url] = f
	l.flights++
	go c.fly(f, l, url, last)
	return f, nil
}

// fly outlives the request that started it, as others may have joined.
func (c *Client) fly(f *flight, l *lane, url string, last *directory) {
	var header http.Header
	leave, err := c.admit(l)
	if err == nil {
		f.directory, header, err = c.fetch(url, last)
		leave()
	}
	if err != nil {
		f.err = fmt.Errorf("fetching %s: %w", url, err)
	}

	c.mu.Lock()
	delete(c.flights, url)
	l.flights--
	if now := c.config.Now(); err == nil {
		c.keep(url, f.directory)
	} else if !errors.Is(err, ErrBusy) {
		c.failures.Add(url, failure{f.err, now.Add(backoff(header, now))})
	}
	c.mu.Unlock()

	close(f.done)
	if c.config.Observe != nil {
		c.config.Observe(url, f.err)
	}
}

// keep replaces the set at url. c.mu is held.
func (c *Client) keep(url string, d *directory) {
	c.sets.Remove(url)
	c.sets.Add(url, d)
	for c.cached += d.size; c.cached > maxCachedBytes; {
		c.sets.RemoveOldest()
	}
}

// admit waits for the lane, the rate of starts and a free place. The wait is not
// taken from the fetch's time, or a crowd could make a sound directory fail and back off.
func (c *Client) admit(l *lane) (leave func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), c.config.Timeout)
	defer cancel()
	enter := func(places chan struct{}) bool {
		select {
		case places <- struct{}{}:
			return true
		case <-ctx.Done():
			return false
		}
	}
	if enter(l.active) {
		if c.starts.Wait(ctx) == nil && enter(c.active) {
			return func() { <-c.active; <-l.active }, nil
		}
		<-l.active
	}
	return nil, fmt.Errorf("%w: the fetch did not leave the queue in %s", ErrBusy, c.config.Timeout)
}
