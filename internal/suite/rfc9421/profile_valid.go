package rfc9421

import (
	"cmp"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sort"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// usualRequest stands for the samples of a profile that has none.
var usualRequest = profile.Request{
	Method: http.MethodPost, Path: "/", Headers: map[string]string{"Content-Type": "application/json"}, Body: `{"id":"{id}"}`,
}

func (p demands) requests() []profile.Request {
	if len(p.Requests) == 0 {
		return []profile.Request{usualRequest}
	}
	return p.Requests
}

// requestsTo returns the valid requests to a deployment: the profile's samples, or else the user's routes
// with the headers of the most similar sample. Those that may be sent, and then those with a body, come first.
func (p demands) requestsTo(to core.Deployment) (requests []profile.Request) {
	samples := p.requests()
	if len(to.Routes) == 0 {
		return samples
	}
	rank := func(r core.Route) int {
		if carrier.PermitRole(to, r.Role, "") != nil {
			return 2
		}
		return 1 - min(1, len(r.Body))
	}
	routes := slices.Clone(to.Routes)
	sort.SliceStable(routes, func(i, j int) bool { return rank(routes[i]) < rank(routes[j]) })
	for _, route := range routes {
		like := samples[max(0, slices.IndexFunc(samples, func(s profile.Request) bool { return (s.Body == "") == (route.Body == "") }))]
		r := profile.Request{Method: route.Method, Path: route.Path, Headers: map[string]string{}, Body: string(route.Body)}
		for name, value := range like.Headers {
			r.Headers[http.CanonicalHeaderKey(name)] = value
		}
		if r.Headers["Content-Type"] = cmp.Or(route.ContentType, r.Headers["Content-Type"], "application/json"); r.Body == "" {
			delete(r.Headers, "Content-Type")
		}
		requests = append(requests, r)
	}
	return requests
}

// suits reports whether the recipe can be made from a valid request.
func (r profiled) suits(valid profile.Request) bool {
	switch hasQuery := strings.Contains(valid.Path, "?"); r.With {
	case "":
		return r.Shape.Method == "" || r.Shape.Method == valid.Method
	case withBody, withoutBody:
		return (valid.Body != "") == (r.With == withBody)
	case withQuery, withoutQuery:
		return hasQuery == (r.With == withQuery)
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(valid.Headers)), func(name string) bool { return strings.EqualFold(name, r.With) })
}

// validRequest returns the request that the recipe starts from. Where no valid one has the query or
// the header that the recipe is about, it gives the first one that, which a server may then refuse.
func (d *profiledDraft) validRequest(c *suite.Context) (m forge.Message, err error) {
	all := d.of.requestsTo(c.Settings.Deployment)
	if d.Sample > len(all) || d.Sample < 0 {
		return m, carrier.Cannot("there are only %d valid requests", len(all))
	}
	at := slices.IndexFunc(all, d.suits)
	sample := all[max(0, at, d.Sample-1)]
	m = forge.Message{Method: sample.Method, Scheme: d.values["scheme"], Body: core.Bytes(d.values.Fill(sample.Body))}
	m.Target = c.Settings.BasePath + d.Shape.TargetFor(d.values.Fill(sample.Path))
	m.Headers.Add("Host", d.Shape.HostFor(d.values["authority"]))
	for _, name := range slices.Sorted(maps.Keys(sample.Headers)) {
		m.Headers.Add(name, d.values.Fill(sample.Headers[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(addedHeaders(c.Env))) {
		m.Headers.Set(name, c.Settings.Added.Get(name))
	}

	switch {
	case at >= 0 || d.With == "" || m.Headers.Values(d.With) != nil:
	case d.With == withBody || d.With == withoutBody:
		return m, carrier.Cannot("no valid request has %s", d.With)
	case d.With == withQuery:
		m.Target, d.Optional = m.Target+"?page=1", true
	case d.With == withoutQuery:
		m.Target, d.Optional = forge.WithoutQuery(m.Target), true
	default:
		m.Headers.Add(d.With, "test")
		d.Optional = true
	}
	if d.Shape.Method != "" {
		m.Method, m.Body = d.Shape.Method, core.Bytes(d.Shape.Body)
		if m.Headers.Remove("Content-Type"); len(m.Body) > 0 {
			m.Headers.Add("Content-Type", cmp.Or(d.Shape.ContentType, "application/json"))
		}
	}
	for _, required := range d.of.coverage(&m) {
		if name := required.component; !isMade(name) && m.Headers.Values(name) == nil {
			m.Headers.Add(name, "test")
		}
	}
	return m, nil
}

// isMade reports whether a component is derived, or a header that a signer or HTTP itself makes.
func isMade(name string) bool {
	return name[0] == '@' || slices.Contains([]string{"host", "date", "content-length", contentDigest}, name)
}

// usualAuthority is that of a server made for testing.
const usualAuthority = "shop.example"

// originFor returns the origin that requests are signed for. It is that of a gate's URL unless that is on
// loopback, where it says nothing of the name that the server goes by. The user's own Host header comes first.
func originFor(env *suite.Env) (scheme, authority string) {
	scheme, authority = "https", usualAuthority
	if own := env.Settings.Address; env.Carrier == core.Gate && own != nil && (env.Has(hasOwnOrigin) || !isLoopback(own)) {
		scheme, authority = own.Scheme, own.Host
	}
	if env.Has(isCleartext) {
		scheme = "http"
	}
	if env.Carrier == core.Gate {
		authority = cmp.Or(env.Settings.Added.Get("Host"), authority)
	}
	return scheme, authority
}

func isLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

// addedHeaders returns those that the user has added to each request of a gate, but for Host.
func addedHeaders(env *suite.Env) http.Header {
	if env.Carrier != core.Gate {
		return nil
	}
	added := env.Settings.Added.Clone()
	added.Del("Host")
	return added
}
