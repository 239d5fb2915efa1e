package explain

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// parseHTTP reads a request, a response or a curl command.
func parseHTTP(text string) (capture, error) {
	if first, _, _ := strings.Cut(text, "\n"); strings.Contains(strings.TrimSpace(first), "\r") {
		return capture{}, errors.New("a line ends in CR alone: save it with LF or CRLF")
	}
	split := splitPasted
	if curlCommand.MatchString(text) && !startLine.MatchString(text) {
		split = splitCurl
	}
	head, body, err := split(text)
	if err != nil {
		return capture{}, err
	}
	head, scheme := toOriginForm(head)
	rest := bufio.NewReader(strings.NewReader(head + "\n\n" + body))
	if strings.HasPrefix(head, "HTTP/") {
		return parseResponse(rest, body)
	}
	c, err := parseRequest(rest, body)
	c.scheme = scheme
	return c, err
}

func parseRequest(text *bufio.Reader, body string) (capture, error) {
	request, err := http.ReadRequest(text)
	if err != nil {
		return capture{}, fmt.Errorf("the HTTP request cannot be read: %w", err)
	}
	c := capture{bodyLeftOut: request.ContentLength != 0 && body == ""}
	if c.bodyLeftOut {
		request.Body = http.NoBody
	}
	message, err := httpsig.FromRequest(request)
	if err != nil {
		return capture{}, cutShort(err)
	}
	if unframed, _ := io.ReadAll(text); len(bytes.TrimSpace(unframed)) > 0 {
		if request.Header["Content-Length"] != nil || request.TransferEncoding != nil {
			return capture{}, fmt.Errorf("%d bytes follow the request: its Content-Length is too small, "+
				"or saving it changed the body's line ends", len(unframed))
		}
		message.Body = unframed
	}
	return c.classify(request, message), nil
}

func parseResponse(text *bufio.Reader, body string) (c capture, err error) {
	response, err := http.ReadResponse(text, nil) //nolint:bodyclose // it reads from memory
	if err != nil {
		return c, fmt.Errorf("the HTTP response cannot be read: %w", err)
	}
	c.bodyLeftOut = response.ContentLength != 0 && body == ""
	if c.bodyLeftOut {
		response.Body = http.NoBody
	}
	c.message, err = httpsig.FromResponse(response)
	return c, cutShort(err)
}

func cutShort(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the body is shorter than its Content-Length: it was cut off, or saving it changed its line ends")
	}
	return err
}

// classify tells the protocols apart, since both use the fields Signature and Signature-Input.
func (c capture) classify(request *http.Request, message *httpsig.Message) capture {
	c.kind, c.envelope = "an HTTP request", gtp.FromRequest(request)
	if _, hasDigest := c.envelope.Fields[gtp.FieldDigest]; hasDigest && !c.bodyLeftOut || len(message.Body) > 0 {
		c.body = append([]byte{}, message.Body...)
	}
	for name := range c.envelope.Fields {
		if strings.HasPrefix(name, "gtp-") {
			c.kind += " with a GTP envelope"
			return c
		}
	}
	if inner, ok := unwrap(message.Body); ok && inner.call != nil && inner.envelope.Fields != nil {
		return inner
	}
	if _, err := httpsig.Signatures(message); !errors.Is(err, httpsig.ErrNoSignature) {
		c.message = message
	}
	return c
}
