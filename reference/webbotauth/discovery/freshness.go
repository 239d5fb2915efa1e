package discovery

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultLifetime = time.Minute
	// minLifetime holds even for a set that may not be cached, or whoever names its
	// agent could have it fetched for every request (appendix C.4).
	minLifetime = 10 * time.Second
	// maxLifetime bounds how long a set is kept after its receipt, and so how soon
	// we see that a key has been removed.
	maxLifetime = 5 * time.Minute

	minBackoff = time.Minute
	maxBackoff = 5 * time.Minute
)

// updateCaching returns the fields that govern the caching of a response, after one that
// has revalidated it (RFC 9111, section 4.3.4). For a new response, stored is nil.
func updateCaching(stored, received http.Header) http.Header {
	updated := http.Header{"Date": received["Date"], "Age": received["Age"]}
	for _, name := range [...]string{"Cache-Control", "Pragma", "Expires", "Etag", "Last-Modified"} {
		if updated[name] = received[name]; updated[name] == nil {
			updated[name] = stored[name]
		}
	}
	return updated
}

// askIfChanged makes a request conditional, and reports whether the stored response allows that.
func askIfChanged(request, stored http.Header) bool {
	switch {
	case strings.Contains(strings.ToLower(strings.Join(stored.Values("Cache-Control"), ",")), "no-store"):
		return false
	case stored.Get("Etag") != "":
		request.Set("If-None-Match", stored.Get("Etag"))
	case stored.Get("Last-Modified") != "":
		request.Set("If-Modified-Since", stored.Get("Last-Modified"))
	default:
		return false
	}
	return true
}

// freshFor returns how long after its receipt a response stays fresh, by RFC
// 9111. Freshness data that is repeated or malformed makes it stale at once.
func freshFor(h http.Header, requested, received time.Time) time.Duration {
	for _, name := range []string{"Date", "Expires", "Age"} {
		if len(h.Values(name)) > 1 {
			return 0
		}
	}
	date, age := received, received.Sub(requested)
	if text := h.Get("Date"); text != "" {
		var err error
		if date, err = http.ParseTime(text); err != nil {
			return 0
		}
	}
	if text := h.Get("Age"); text != "" {
		cached, ok := seconds(text)
		if !ok {
			return 0
		}
		age += cached
	}
	return min(max(0, lifetime(h, date)-max(age, received.Sub(date), 0)), maxLifetime)
}

func lifetime(h http.Header, date time.Time) time.Duration {
	if strings.Contains(strings.ToLower(strings.Join(h.Values("Pragma"), ",")), "no-cache") {
		return 0
	}
	stated := map[string]time.Duration{}
	for directive := range strings.SplitSeq(strings.Join(h.Values("Cache-Control"), ","), ",") {
		name, value, _ := strings.Cut(strings.ToLower(strings.TrimSpace(directive)), "=")
		switch name {
		case "no-cache", "no-store", "private":
			return 0
		case "max-age", "s-maxage":
			limit, ok := seconds(strings.Trim(value, `"`))
			if _, repeated := stated[name]; !ok || repeated {
				return 0
			}
			stated[name] = limit
		}
	}
	if len(stated) > 0 {
		return slices.Min(slices.Collect(maps.Values(stated)))
	}
	if len(h.Values("Expires")) == 0 {
		return defaultLifetime
	}
	expires, err := http.ParseTime(h.Get("Expires"))
	if err != nil {
		return 0
	}
	return max(0, expires.Sub(date))
}

// backoff returns how long to leave a directory alone after a failed fetch.
func backoff(h http.Header, now time.Time) time.Duration {
	wait, _ := seconds(h.Get("Retry-After"))
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		wait = at.Sub(now)
	}
	return min(max(wait, minBackoff), maxBackoff)
}

// seconds parses delta-seconds, which saturate rather than overflow.
func seconds(text string) (time.Duration, bool) {
	if text == "" || strings.Trim(text, "0123456789") != "" {
		return 0, false
	}
	n, _ := strconv.ParseUint(text, 10, 31)
	return time.Duration(n) * time.Second, true
}
