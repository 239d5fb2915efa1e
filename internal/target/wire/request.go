package wire

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/httpfield"
)

// chunkSize makes a small body span several chunks.
const chunkSize = 7

// maxFiller is more header lines than any server reads.
const maxFiller = 10_000

// frame returns the bytes of a request, or a [*carrier.Skip] if a server would read them as another request.
func (e Endpoint) frame(r *carrier.Request) ([]byte, error) {
	if err := Check(r); err != nil {
		return nil, err
	}
	framed := *r
	framed.Headers = slices.Clone(r.Headers)
	for i := range min(r.Filler, maxFiller) {
		framed.Headers = slices.Insert(framed.Headers, max(0, len(framed.Headers)-1), carrier.Header{Name: "X-" + strconv.Itoa(i), Value: "1"})
	}
	add := func(name, value string) {
		if !slices.ContainsFunc(r.Headers, func(h carrier.Header) bool { return h.Is(name) }) {
			framed.Headers = append(framed.Headers, carrier.Header{Name: name, Value: value})
		}
	}
	for _, h := range e.Headers {
		add(h.Name, h.Value)
	}
	if framed.Header("Host") == "" {
		add("Host", e.URL.Host)
	}
	if !r.KeepAlive {
		add("Connection", "close")
	}
	if r.Chunked {
		add("Transfer-Encoding", "chunked")
	} else if len(r.Body) > 0 || r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch {
		add("Content-Length", strconv.Itoa(len(r.Body)))
	}
	if r.Absolute {
		framed.Target = e.URL.Scheme + "://" + framed.Header("Host") + r.Target
	}

	text := append(framed.Head(), "\r\n"...)
	if !r.Chunked {
		return append(text, r.Body...), nil
	}
	for chunk := range slices.Chunk(r.Body, cmp.Or(max(0, r.ChunkSize), max(chunkSize, len(r.Body)/chunkSize))) {
		text = fmt.Appendf(text, "%x\r\n%s\r\n", len(chunk), chunk)
	}
	if text = append(text, "0\r\n"...); r.Trailer != "" {
		text = append(text, r.Trailer+"\r\n"...)
	}
	return append(text, "\r\n"...), nil
}

// Check returns a [*carrier.Skip] for a request that HTTP cannot carry unchanged.
func Check(r *carrier.Request) error {
	if !httpfield.IsToken(r.Method) {
		return carrier.Cannot("HTTP cannot carry this method")
	}
	if r.Target == "" || strings.ContainsFunc(r.Target, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return carrier.Cannot("HTTP cannot carry this path")
	}
	if !httpfield.IsValue(r.Trailer) {
		return carrier.Cannot("an HTTP trailer cannot carry control characters")
	}
	for _, h := range r.Headers {
		if !httpfield.IsToken(h.Name) || !httpfield.IsValue(h.Value) {
			return carrier.Cannot("an HTTP header cannot carry control characters")
		}
	}
	return nil
}

// Headers returns the lines of a header, in the order of their names.
func Headers(header http.Header) (lines []carrier.Header) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			lines = append(lines, carrier.Header{Name: name, Value: value})
		}
	}
	return lines
}
