package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

type message struct {
	Method, Scheme, Target string
	Status                 int
	Request                *message
	Headers, Trailers      [][2]text
	Body                   text
}

// text is the protocol's bytes: a string, or {"base64": "..."}.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	var wrapped struct{ Base64 []byte }
	err := json.Unmarshal(data, &wrapped)
	*t = text(wrapped.Base64)
	return err
}

// parse has net/http read the message from its HTTP/1.1 form, which is how the library's
// users come by theirs. For a request the response is nil; for a response the request may be.
func (m *message) parse() (request *http.Request, response *http.Response, err error) {
	if m.Status == 0 {
		if request, err = http.ReadRequest(m.wire(m.Method + " " + m.Target + " HTTP/1.1")); err != nil {
			return nil, nil, err
		}
		return request, nil, buffer(&request.Body)
	}
	if m.Request != nil {
		if request, _, err = m.Request.parse(); err != nil {
			return nil, nil, err
		}
	}
	if response, err = http.ReadResponse(m.wire(fmt.Sprintf("HTTP/1.1 %d -", m.Status)), request); err != nil {
		return nil, nil, err
	}
	return request, response, buffer(&response.Body)
}

// scheme is what the library is told of the connection.
func (m *message) scheme(*http.Request) string {
	if m.Request != nil {
		return m.Request.Scheme
	}
	return m.Scheme
}

func (m *message) wire(startLine string) *bufio.Reader {
	var wire bytes.Buffer
	write := func(fields ...[2]text) {
		for _, field := range fields {
			fmt.Fprintf(&wire, "%s: %s\r\n", field[0], field[1])
		}
	}
	has := func(name string) bool {
		return slices.ContainsFunc(m.Headers, func(field [2]text) bool { return strings.EqualFold(string(field[0]), name) })
	}

	wire.WriteString(startLine + "\r\n")
	write(m.Headers...)
	if has("Content-Length") || m.Body == "" && len(m.Trailers) == 0 {
		wire.WriteString("\r\n" + string(m.Body))
		return bufio.NewReader(&wire)
	}
	if !has("Transfer-Encoding") {
		write([2]text{"Transfer-Encoding", "chunked"})
	}
	if m.Body != "" {
		fmt.Fprintf(&wire, "\r\n%x\r\n%s", len(m.Body), m.Body)
	}
	wire.WriteString("\r\n0\r\n")
	write(m.Trailers...)
	wire.WriteString("\r\n")
	return bufio.NewReader(&wire)
}

// buffer reads a body to its end, which is when net/http learns the trailer.
func buffer(body *io.ReadCloser) error {
	content, err := io.ReadAll(*body)
	*body = io.NopCloser(bytes.NewReader(content))
	return err
}
