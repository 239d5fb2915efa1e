package wire

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// chunkSize makes a small body span several chunks.
const chunkSize = 7

// frame returns the bytes of a request, or a [*core.Skip] if a server would read them as another request.
func (e Endpoint) frame(r *carrier.Request) ([]byte, error) {
	if err := Check(r); err != nil {
		return nil, err
	}
	has := func(headers []carrier.Header, name string) bool {
		return slices.ContainsFunc(headers, func(h carrier.Header) bool { return strings.EqualFold(h.Name, name) })
	}
	text := r.Head()
	for _, h := range e.Headers {
		if !has(r.Headers, h.Name) {
			text = fmt.Appendf(text, "%s: %s\r\n", h.Name, h.Value)
		}
	}
	if !has(r.Headers, "Host") && !has(e.Headers, "Host") {
		text = fmt.Appendf(text, "Host: %s\r\n", e.URL.Host)
	}
	if !r.KeepAlive {
		text = append(text, "Connection: close\r\n"...)
	}
	if r.Chunked {
		text = append(text, "Transfer-Encoding: chunked\r\n\r\n"...)
		for chunk := range slices.Chunk(r.Body, max(chunkSize, len(r.Body)/chunkSize)) {
			text = fmt.Appendf(text, "%x\r\n%s\r\n", len(chunk), chunk)
		}
		return append(text, "0\r\n\r\n"...), nil
	}
	if len(r.Body) > 0 || r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch {
		text = fmt.Appendf(text, "Content-Length: %d\r\n", len(r.Body))
	}
	return append(append(text, "\r\n"...), r.Body...), nil
}

// Check returns a [*core.Skip] for a request that HTTP cannot carry unchanged.
func Check(r *carrier.Request) error {
	if !httpguts.ValidHeaderFieldName(r.Method) {
		return carrier.Cannot("HTTP cannot carry this method")
	}
	if r.Target == "" || strings.ContainsFunc(r.Target, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return carrier.Cannot("HTTP cannot carry this path")
	}
	for _, h := range r.Headers {
		if !httpguts.ValidHeaderFieldName(h.Name) || !httpguts.ValidHeaderFieldValue(h.Value) {
			return carrier.Cannot("an HTTP header cannot carry control characters")
		}
	}
	return nil
}
