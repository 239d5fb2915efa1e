package redisstore

import (
	"crypto/tls"
	"io"
	"net"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
)

// relay joins each connection that listener accepts to server, until either end closes.
func relay(t *testing.T, listener net.Listener, server *testenv.Redis) {
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			back, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "redis://"))
			if err != nil {
				return
			}
			go pipe(front, back)
			go pipe(back, front)
		}
	}()
}

func TestEachKindOfURLOutlivesAnIdleClose(t *testing.T) {
	server := testenv.StartRedis(t)
	admin := open(t, server, Options{})
	command(t, admin, "ACL", "SETUSER", "gate", "on", ">p@ss", "~gtp-conform:*", "+info", "+time", "+select", "+@scripting", "+@hash")

	certified := httptest.NewTLSServer(nil) // only for its certificate
	certified.Close()
	secure, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: certified.TLS.Certificates})
	require.NoError(t, err)
	relay(t, secure, server)
	local, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	require.NoError(t, err)
	relay(t, local, server)

	const user = "gate:p%40ss@"
	for db, url := range map[string]string{
		"db1": strings.Replace(server.URL, "//", "//"+user, 1) + "/1",
		"db2": "rediss://" + user + secure.Addr().String() + "/2?skip_verify=true",
		"db3": "unix://" + user + local.Addr().String() + "?db=3",
	} {
		store := open(t, &testenv.Redis{URL: url}, Options{FirstUse: true})
		requirePass(t, store, "a", time.Now())
		assert.Contains(t, string(command(t, admin, "INFO", "keyspace").([]byte)), db+":keys=1")
		require.EqualValues(t, 1, command(t, admin, "CLIENT", "KILL", "USER", "gate"))
		time.Sleep(pingAfter)
		requirePass(t, store, "b", time.Now())
		require.EqualValues(t, 1, command(t, admin, "CLIENT", "KILL", "USER", "gate"))
	}

	_, err = Open(t.Context(), "rediss://"+secure.Addr().String(), Options{Timeout: time.Minute})
	require.ErrorContains(t, err, "unknown authority")
}

func TestMalformedURLs(t *testing.T) {
	for _, url := range []string{"", "host:6379", "http://host", "redis:host", "redis://host/x", "redis://host?pool_size=1", "unix://"} {
		_, err := parseURL(url)
		require.ErrorIs(t, err, errMalformed, url)
	}
}
