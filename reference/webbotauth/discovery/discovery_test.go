package discovery_test

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
)

// home is a name in httptest's certificate. No test resolves or dials it: each
// injects a transport, or both a resolver and a dialer.
const home = "https://example.com"

var key, otherKey = newKey(), newKey()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() httpsig.Key {
	_, private, _ := ed25519.GenerateKey(nil)
	return must(httpsig.NewKey("", private))
}

func agentAt(url string) webbotauth.Agent {
	return must(webbotauth.ParseAgent(`a="`+url+`"`, "a", webbotauth.Draft00))
}

func find(t *testing.T, c *discovery.Client, agent webbotauth.Agent, key httpsig.Key) error {
	t.Helper()
	_, err := c.Key(t.Context(), agent, must(webbotauth.Thumbprint(key)))
	return err
}

// verify has a default verifier judge what a signer sends.
func verify(t *testing.T, c *discovery.Client, signer webbotauth.SignerConfig) webbotauth.Result {
	verifier := must(webbotauth.NewVerifier(webbotauth.Config{Policy: webbotauth.DraftPolicy(), Keys: c}))
	m := &httpsig.Message{Method: "GET", Target: "https://shop.example/"}
	require.NoError(t, must(webbotauth.NewSigner(signer)).Sign(m))
	return verifier.Verify(t.Context(), m)
}

// publish serves a key, with header names and values in pairs.
func publish(key httpsig.Key, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", webbotauth.DirectoryMediaType)
		for i := 0; i < len(header); i += 2 {
			w.Header()[header[i]] = strings.Split(header[i+1], "\n")
		}
		_ = json.NewEncoder(w).Encode(map[string][]httpsig.JWK{"keys": {must(key.JWK())}})
	}
}

// web is a transport that answers from a handler, without sockets.
type web struct {
	handler http.HandlerFunc
	fetches atomic.Int32
}

func (w *web) RoundTrip(r *http.Request) (*http.Response, error) {
	w.fetches.Add(1)
	recorder := httptest.NewRecorder()
	w.handler(recorder, r)
	return recorder.Result(), r.Context().Err()
}

func openClient(handler http.HandlerFunc) (*discovery.Client, *web) {
	w := &web{handler: handler}
	return must(discovery.New(discovery.Config{Open: true, Transport: w})), w
}

// network records what a client would look up and dial. It connects to nothing
// but server, a loopback listener of the test, whatever it is asked for.
type network struct {
	answers         []string
	server          *httptest.Server
	lookups, dialed []string
}

func (n *network) config() discovery.Config {
	return discovery.Config{
		Open:    true,
		Timeout: time.Minute, // for a loaded machine
		Lookup: func(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
			n.lookups = append(n.lookups, host)
			for _, answer := range n.answers {
				addrs = append(addrs, netip.MustParseAddr(answer))
			}
			return addrs, nil
		},
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			if n.dialed = append(n.dialed, address); n.server == nil {
				return nil, errors.New("recorded, not dialled")
			}
			return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
		},
	}
}

func TestOnlyPublicAddressesReachTheDialer(t *testing.T) {
	const public4, public6 = "100.128.0.1", "2c0f::1"
	for answers, want := range map[string][]string{
		public4:                         {public4 + ":443"},
		public6:                         {"[" + public6 + "]:443"},
		public6 + " ::ffff:" + public4:  {public4 + ":443"},
		public4 + " 10.0.0.1":           nil,
		strings.Repeat(public4+" ", 17): nil,
		"":                              nil,
	} {
		n := &network{answers: strings.Fields(answers)}
		require.Error(t, find(t, must(discovery.New(n.config())), agentAt(home), key))
		assert.Equal(t, want, n.dialed, answers)
		assert.Equal(t, []string{"example.com."}, n.lookups)
	}
	for answer := range strings.FieldsSeq(`0.0.0.0 10.1.2.3 100.127.255.255 127.0.0.1 169.254.0.1 172.31.0.1 192.0.2.1
		192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 fc00::1 fe80::1
		2c0f::1%lo 2001::1 2001:db8::1 2002:7f00:1:: 3fff::1 ff02::1`) {
		n := &network{answers: []string{answer}}
		require.ErrorIs(t, find(t, must(discovery.New(n.config())), agentAt(home), key), discovery.ErrAddressDenied, answer)
		assert.Empty(t, n.dialed, answer)
	}
}

func TestOriginsAreDeniedBeforeAnyTraffic(t *testing.T) {
	n := &network{}
	config := n.config()
	for _, url := range []string{"https://127.0.0.1", "https://[::1]", "https://localhost", "https://example.com:8443"} {
		require.ErrorIs(t, find(t, must(discovery.New(config)), agentAt(url), key), discovery.ErrOriginDenied, url)
	}
	config.Open = false
	require.ErrorIs(t, find(t, must(discovery.New(config)), agentAt(home), key), discovery.ErrOriginDenied)
	config.Allow = []string{"https://127.0.0.1"}
	require.ErrorIs(t, find(t, must(discovery.New(config)), agentAt("https://127.0.0.1"), key), discovery.ErrAddressDenied)
	assert.Empty(t, n.lookups)
	assert.Empty(t, n.dialed)

	for url, want := range map[string]string{
		"agent.example": "not an absolute URL", "http://agent.example": "not an https URL", home + "?a": "has a query",
	} {
		_, err := discovery.New(discovery.Config{Allow: []string{url}})
		assert.ErrorContains(t, err, want)
	}
}

func TestASignedDirectoryOverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(must(webbotauth.NewDirectory(webbotauth.DirectoryConfig{Agent: home, Keys: []httpsig.Key{key}})))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	config := (&network{answers: []string{"127.0.0.1"}, server: server}).config()
	config.AllowAddresses, config.RequireProof = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, true
	config.RootCAs = x509.NewCertPool()
	require.ErrorContains(t, find(t, must(discovery.New(config)), agentAt(home), key), "certificate")
	config.RootCAs.AddCert(server.Certificate())

	result := verify(t, must(discovery.New(config)), webbotauth.SignerConfig{Key: key, Agent: home})
	require.Equal(t, webbotauth.Verified, result.Status, result.Detail)
	assert.Equal(t, webbotauth.TrustFetched, result.Verified()[0].Identity.Trust)

	config.Transport = &web{handler: publish(key)}
	assert.ErrorIs(t, find(t, must(discovery.New(config)), agentAt(home), key), httpsig.ErrNoSignature)
}

func TestBadResponsesGiveNoKeys(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"302": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/moved", http.StatusFound) },
		"203": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", webbotauth.DirectoryMediaType)
			w.WriteHeader(http.StatusNonAuthoritativeInfo)
			publish(key)(w, r)
		},
		"application/json": publish(key, "Content-Type", "application/json"),
		"utf-16":           publish(key, "Content-Type", webbotauth.DirectoryMediaType+"; charset=utf-16"),
		"gzip":             publish(key, "Content-Encoding", "gzip"),
		"longer than": func(w http.ResponseWriter, r *http.Request) {
			publish(key)(w, r)
			fmt.Fprint(w, strings.Repeat(" ", webbotauth.MaxKeySetBytes))
		},
		"deadline": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		synctest.Test(t, func(t *testing.T) {
			client, web := openClient(handler)
			require.ErrorContains(t, find(t, client, agentAt(home), key), want)
			assert.EqualValues(t, 1, web.fetches.Load())
		})
	}
}

func TestHowLongASetIsKept(t *testing.T) {
	const start = "Sat, 01 Jan 2000 00:00:00 GMT" // when synctest's clock begins
	for _, c := range []struct {
		seconds time.Duration
		header  []string
	}{
		{60, nil},
		{120, []string{"Cache-Control", `public, MAX-AGE="120"`}},
		{20, []string{"Cache-Control", "max-age=120, s-maxage=20"}},
		{300, []string{"Cache-Control", "max-age=99999999999999999999"}},
		{100, []string{"Cache-Control", "max-age=3600", "Age", "3500"}},
		{300, []string{"Cache-Control", "max-age=86400", "Age", "5000"}},
		{50, []string{"Date", "Fri, 31 Dec 1999 23:59:50 GMT"}},
		{90, []string{"Date", start, "Expires", "Sat, 01 Jan 2000 00:01:30 GMT"}},
		{10, []string{"Cache-Control", "max-age=0"}},
		{10, []string{"Expires", "0"}},
		{10, []string{"Cache-Control", "max-age=60, no-store"}},
		{10, []string{"Cache-Control", "max-age=60\nmax-age=60"}},
		{10, []string{"Cache-Control", "max-age=-1"}},
		{10, []string{"Pragma", "no-cache"}},
		{10, []string{"Age", "1\n1"}},
		{10, []string{"Date", "today"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, web := openClient(publish(key, c.header...))
			require.NoError(t, find(t, client, agentAt(home), key), c.header)
			web.handler = publish(otherKey)
			time.Sleep(c.seconds*time.Second - 1)
			require.NoError(t, find(t, client, agentAt(home), key), c.header)
			time.Sleep(time.Nanosecond)
			assert.Error(t, find(t, client, agentAt(home), key), "%q: a removed key", c.header)
		})
	}
}

func TestAnUnknownKeyRenewsTheSetAtMostTwiceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, web := openClient(publish(key))
		require.NoError(t, client.Refresh(t.Context(), agentAt(home)))
		web.handler = publish(otherKey)
		require.Error(t, find(t, client, agentAt(home), otherKey))
		time.Sleep(30 * time.Second)
		require.NoError(t, find(t, client, agentAt(home), otherKey))
		require.Error(t, find(t, client, agentAt(home), key))
		assert.EqualValues(t, 2, web.fetches.Load())
	})
}

func TestAFailureBacksOffAndEvictsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, web := openClient(publish(key, "Cache-Control", "max-age=100"))
		require.NoError(t, find(t, client, agentAt(home), key))
		web.handler = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		time.Sleep(30 * time.Second)
		require.ErrorContains(t, find(t, client, agentAt(home), otherKey), "503")
		require.NoError(t, find(t, client, agentAt(home), key))

		web.handler = publish(key)
		time.Sleep(299 * time.Second)
		require.ErrorIs(t, find(t, client, agentAt(home), key), discovery.ErrBackoff, "a stale set verifies nothing")
		time.Sleep(time.Second)
		assert.NoError(t, find(t, client, agentAt(home), key))
	})
}

func setAt(url string) webbotauth.Agent {
	return must(webbotauth.ParseAgent(`"`+url+`"`, "", webbotauth.Draft01))
}

func TestMadeUpURLsDoNotHoldUpTheirOriginsDirectory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := openClient(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery != "" {
				time.Sleep(2 * time.Second)
			}
			publish(key)(w, r)
		})
		var wg sync.WaitGroup
		for i := range 20 {
			wg.Go(func() { _ = find(t, client, setAt(fmt.Sprint(home, webbotauth.DirectoryPath, "?", i)), key) })
		}
		synctest.Wait()
		require.NoError(t, find(t, client, agentAt(home), key))
		wg.Wait()
		time.Sleep(time.Minute) // for the fetches to end
	})
}

func TestTimeInTheQueueIsNotHeldAgainstADirectory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcomes := make(chan error, 2)
		client := must(discovery.New(discovery.Config{
			Open: true, Observe: func(_ string, err error) { outcomes <- err },
			Transport: &web{handler: func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(2 * time.Second)
				publish(key)(w, r)
			}},
		}))
		go func() { _ = find(t, client, setAt(home+"/first"), key) }()
		synctest.Wait()
		require.ErrorIs(t, find(t, client, setAt(home+"/second"), key), context.DeadlineExceeded, "a request waits for 3 s")
		require.NoError(t, errors.Join(<-outcomes, <-outcomes))
		assert.NoError(t, find(t, client, setAt(home+"/second"), key))
	})
}

func TestFetchesAreMergedAndBounded(t *testing.T) {
	for name, c := range map[string]struct {
		url           func(i int) string
		fetches, busy int
	}{
		"one URL":      {func(int) string { return home }, 1, 0},
		"one origin":   {func(i int) string { return fmt.Sprint(home, "/keys?", i) }, 8, 92},
		"many origins": {func(i int) string { return fmt.Sprintf("https://a%d.example", i) }, 80, 20},
	} {
		synctest.Test(t, func(t *testing.T) {
			var active, busy atomic.Int32
			client, web := openClient(func(w http.ResponseWriter, r *http.Request) {
				assert.LessOrEqual(t, active.Add(1), int32(16))
				time.Sleep(100 * time.Millisecond)
				active.Add(-1)
				publish(key)(w, r)
			})
			var wg sync.WaitGroup
			for i := range 100 {
				wg.Go(func() {
					err := find(t, client, setAt(c.url(i)), key)
					if err != nil && assert.ErrorContains(t, err, string(webbotauth.ResourceLimit)) {
						busy.Add(1)
					}
				})
			}
			wg.Wait()
			assert.EqualValues(t, c.fetches, web.fetches.Load(), name)
			assert.EqualValues(t, c.busy, busy.Load(), name)
		})
	}
}
