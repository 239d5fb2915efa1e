package wire_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
)

const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

// exchange sends a request to a server that reads so many bytes, writes the
// response and then neither reads nor hangs up. It returns what each side got.
func exchange(ctx context.Context, t *testing.T, r *carrier.Request, reads int, response string) (received, body string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close() //nolint:errcheck // a test's own
	endpoint, err := wire.Parse("http://" + listener.Addr().String())
	require.NoError(t, err)
	client, err := endpoint.Dial(ctx)
	require.NoError(t, err)
	defer client.Close()
	server, err := listener.Accept()
	require.NoError(t, err)
	defer server.Close() //nolint:errcheck // a test's own

	read := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(server, int64(reads)))
		read <- text
		_, _ = io.WriteString(server, response)
	}()
	err = client.Do(ctx, r, func(response *http.Response) error {
		text, err := wire.ReadBody(response)
		body = string(text)
		return err
	})
	return string(<-read), body, err
}

func TestRequestIsSentAsGiven(t *testing.T) {
	host := carrier.Header{Name: "host", Value: "shop"}
	for want, r := range map[string]*carrier.Request{
		"get //a/../%7e? HTTP/1.1\r\nhost: shop\r\nx-A: 1\r\nX-a: \r\nConnection: close\r\n\r\n": {
			Method: "get", Target: "//a/../%7e?", Headers: []carrier.Header{host, {Name: "x-A", Value: "1"}, {Name: "X-a"}},
		},
		"POST / HTTP/1.1\r\nhost: shop\r\nContent-Length: 0\r\n\r\n": {Method: "POST", Target: "/", Headers: []carrier.Header{host}, Framing: carrier.Framing{KeepAlive: true}},
		"PUT / HTTP/1.1\r\nhost: shop\r\nTransfer-Encoding: chunked\r\n\r\n7\r\n0123456\r\n3\r\n789\r\n0\r\n\r\n": {
			Method: "PUT", Target: "/", Headers: []carrier.Header{host}, Body: []byte("0123456789"),
			Framing: carrier.Framing{KeepAlive: true, Chunked: true},
		},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		received, body, err := exchange(ctx, t, r, len(want), ok)
		cancel()
		assert.Equal(t, want, received)
		require.NoError(t, err)
		assert.Equal(t, "ok", body)
	}
}

func TestWhatHTTPCannotCarryIsSkipped(t *testing.T) {
	for _, r := range []carrier.Request{
		{Method: "GET /", Target: "/"},
		{Method: "GET", Target: "/a b"},
		{Method: "GET", Target: "/é"},
		{Method: "GET", Target: "/", Headers: []carrier.Header{{Name: "a", Value: "1\r\nb: 2"}}},
		{Method: "GET", Target: "/", Headers: []carrier.Header{{Name: "a: 1", Value: "2"}}},
	} {
		var skip *carrier.Skip
		assert.ErrorAs(t, wire.Check(&r), &skip, r)
	}
}

func zipped(body string) string {
	var text strings.Builder
	w, _ := gzip.NewWriterLevel(&text, gzip.BestSpeed) // the level is valid, and memory takes any write
	_, _ = io.WriteString(w, body)
	_ = w.Close()
	return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", text.Len(), &text)
}

func TestResetEndsOnlyABodyOfNoStatedLength(t *testing.T) {
	read := func(length int64) ([]byte, error) {
		body := io.MultiReader(strings.NewReader("ok"), iotest.ErrReader(os.NewSyscallError("read", syscall.ECONNRESET)))
		return wire.ReadBody(&http.Response{ContentLength: length, Body: io.NopCloser(body)})
	}
	body, err := read(-1)
	require.NoError(t, err)
	assert.Equal(t, "ok", string(body))
	_, err = read(3)
	assert.ErrorContains(t, err, "cut short")
}

func TestResponses(t *testing.T) {
	dated := func(offset time.Duration) string {
		return strings.Replace(ok, "\r\n", "\r\nDate: "+time.Now().Add(offset).UTC().Format(http.TimeFormat)+"\r\n", 1)
	}
	huge := strings.Repeat("x", 17<<20)
	for name, test := range map[string]struct{ response, problem string }{
		"after an interim one": {"HTTP/1.1 100 Continue\r\n\r\n" + ok, ""},
		"with a near date":     {dated(2 * time.Second), ""},
		"zipped":               {zipped("ok"), ""},
		"zipped from too much": {zipped(huge), "cannot be unzipped"},
		"from the future":      {dated(time.Hour), "the server's clock"},
		"from the past":        {dated(-time.Hour), "the server's clock"},
		"not HTTP":             {"SSH-2.0\r\n", "no HTTP response"},
		"with an endless body": {"HTTP/1.1 200 OK\r\n\r\n" + huge, "flooded"},
		"with an endless head": {"HTTP/1.1 200 OK\r\nX: " + huge, "flooded"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The server answers without reading a body that fills every buffer.
			_, body, err := exchange(t.Context(), t, &carrier.Request{Method: "POST", Target: "/", Body: []byte(huge)}, 1, test.response)
			if test.problem != "" {
				require.ErrorContains(t, err, test.problem)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, "ok", body)
		})
	}
}

func TestSilenceEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, _, err := exchange(ctx, t, &carrier.Request{Method: "GET", Target: "/"}, 0, "")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestParse(t *testing.T) {
	for address, problem := range map[string]string{"http://": "no host", "http://me:secret@127.0.0.1": "user name", "http://127.0.0.1:x": "port"} {
		_, err := wire.Parse(address)
		require.ErrorContains(t, err, problem)
		assert.NotContains(t, err.Error(), "secret")
	}
}
