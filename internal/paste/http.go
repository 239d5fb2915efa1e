package paste

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http/httputil"
	"regexp"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

var (
	// startLine is the first line of a request or a response, behind the indent or the mark that pasting may have added.
	startLine = regexp.MustCompile(`(?m)^([ \t]*(?:[<>] )?)` +
		`(?:HTTP/[\d.]+ (\d{3})\b.*|([\w-]+) (\S+) HTTP/[\d.]+|([A-Z]+) ((?:/|https?://)\S*))[ \t\r]*$`)
	// statusLine starts the response that follows a request.
	statusLine = regexp.MustCompile(`(?m)^HTTP/[\d.]+ \d{3}\b`)
	headerLine = regexp.MustCompile("\\A([\\w!#$%&'*+.^`|~-]+):[ \\t]*(.*)")
	endOfHead  = regexp.MustCompile(`\n[ \t]*\r?\n`)
	// lineEnd includes the blanks that copying from a terminal leaves, which no signature covers.
	lineEnd = regexp.MustCompile(`[ \t]*\r?\n`)
	// folded is how an RFC breaks a long line (RFC 8792), and obsoleteFold how HTTP once did.
	folded       = regexp.MustCompile(`\\\n[ \t]+`)
	obsoleteFold = regexp.MustCompile(`\n[ \t]+`)

	// straightened undoes what chat programs and web pages do to a header.
	straightened = strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ", "&quot;", `"`).Replace
)

// errFraming is a body that does not end where its head says.
var errFraming = errors.New("it was cut off, or saving it changed its line ends")

// inHTTP reads a request, a response, or one and then the other, as people paste them: indented, after other lines, or from curl -v.
func inHTTP(text string) (Reading, error) {
	at := startLine.FindStringSubmatchIndex(text)
	margin := text[at[2]:at[3]]
	if strings.ContainsAny(margin, "<>") {
		return inTranscript(text)
	}
	var message strings.Builder
	for line := range strings.Lines(text[at[0]:]) {
		message.WriteString(strings.TrimPrefix(line, margin))
	}

	first, rest, err := readHead(message.String(), Message{})
	if err != nil {
		return nil, err
	}
	var answer string
	if next := statusLine.FindStringIndex(rest); first.Response == nil && next != nil && first.header("Content-Length") != fmt.Sprint(len(rest)) {
		rest, answer = strings.TrimRight(rest[:next[0]], "\r\n"), rest[next[0]:]
	}
	if first, err = first.framed(rest); err != nil || answer == "" {
		return Reading{first}, err
	}
	second, rest, err := readHead(answer, first)
	if err == nil {
		second, err = second.framed(rest)
	}
	return Reading{first, second}, err
}

// readHead reads the message at the start of a text, up to its body. A response is taken to answer the request before it.
func readHead(text string, before Message) (p Message, rest string, err error) {
	parts := append(endOfHead.Split(text, 2), "")
	head := folded.ReplaceAllString(lineEnd.ReplaceAllString(strings.TrimRight(parts[0], " \t\r\n"), "\n"), "")
	first, lines, _ := strings.Cut(straightened(head), "\n")
	start := startLine.FindStringSubmatch(first)
	if start == nil {
		return p, "", fmt.Errorf("the HTTP message cannot be read: %.80q is no request line or status line", first)
	}
	headers, err := readHeaders(lines)
	if status, _ := strconv.Atoi(start[2]); status != 0 {
		return before.answered(status, headers), parts[1], err
	}
	return request(start[3]+start[5], start[4]+start[6], headers), parts[1], err
}

func readHeaders(text string) (headers []carrier.Header, err error) {
	for line := range strings.Lines(obsoleteFold.ReplaceAllString(strings.TrimSpace(text), " ")) {
		parts := headerLine.FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("the HTTP message cannot be read: %.80q is no header", strings.TrimSpace(line))
		}
		headers = append(headers, carrier.Header{Name: parts[1], Value: strings.TrimSpace(parts[2])})
	}
	return headers, nil
}

// framed takes a message's body from the text after its head.
func (p Message) framed(rest string) (Message, error) {
	length, err := strconv.ParseUint(p.header("Content-Length"), 10, 31)
	hasLength, chunked := err == nil, strings.Contains(strings.ToLower(p.header("Transfer-Encoding")), "chunked")
	switch {
	case strings.TrimSpace(rest) == "" && (rest == "" || !hasLength || len(rest) < int(length)):
		p.BodyLeftOut = length > 0 || chunked || p.Response != nil && !hasLength
		return p, nil
	case chunked:
		chunks := bufio.NewReader(strings.NewReader(rest))
		if body, err := io.ReadAll(httputil.NewChunkedReader(chunks)); err == nil {
			trailer, _ := io.ReadAll(chunks) // it is in memory
			p = p.WithBody(body)
			p.Trailers, err = readHeaders(string(trailer))
			return p, err
		} else if chunkSize.MatchString(rest) {
			return p, fmt.Errorf("the chunks of the body cannot be read: %w", errFraming)
		}
	case hasLength && p.header("Content-Encoding") != "" && len(rest) != int(length):
	case hasLength && len(rest) < int(length):
		return p, fmt.Errorf("the body is shorter than its Content-Length: %w", errFraming)
	case hasLength && strings.TrimSpace(rest[length:]) != "":
		return p, fmt.Errorf("%d bytes follow the body, by its Content-Length: that is too small, or %w", len(rest[length:]), errFraming)
	case hasLength:
		return p.WithBody([]byte(rest[:length])), nil
	}
	return p.withShownBody(rest), nil // a tool has taken the framing off, or there was none
}

var (
	chunkSize = regexp.MustCompile(`\A[[:xdigit:]]+\r?\n`)
	// meter is curl's progress meter, and remark a line of its own, which may follow a body on the same line.
	meter  = regexp.MustCompile(`(?m)^ +% Total .*\n.*Dload.*\n|\r? *\d+ +[\d.]+[kM]? .*(?:--:--:--|\d:\d\d:\d\d) +[\d.]+[kM]?(?:\r?\n)?`)
	remark = regexp.MustCompile(`(?m)^(?:\*(?: .*)?|[{}] \[\d+ bytes data\]|\$ .*)\r?(?:\n|\z)|` +
		`\* (?:Connection #\d+ to host|Closing connection).*\n?`)
	// curlScheme is what shows the scheme in curl's output.
	curlScheme = regexp.MustCompile(`\[:scheme: (https?)\]|(?m)^\W*curl .*\b(https?)://|(?m)^\* Connected to .* port (80)\b`)
)

// maxMessagesRead is far more than curl sends in following redirects.
const maxMessagesRead = 1000

// inTranscript reads what curl -v prints: requests behind ">", responses behind "<", and their bodies behind nothing.
func inTranscript(text string) (messages Reading, err error) {
	scheme := ""
	if found := curlScheme.FindStringSubmatch(text); found != nil {
		scheme = cmp.Or(found[1], found[2], "http")
	}
	var heads, bodies [][]byte
	inHead := false
	for line := range strings.Lines(remark.ReplaceAllString(meter.ReplaceAllString(text, ""), "")) {
		marked := strings.TrimLeft(line, " \t")
		content, last := strings.TrimPrefix(marked[min(1, len(marked)):], " "), len(heads)-1
		switch isMarked := strings.HasPrefix(marked, ">") || strings.HasPrefix(marked, "<"); {
		case isMarked && startLine.MatchString(marked):
			heads, bodies, inHead = append(heads, []byte(content)), append(bodies, nil), true
		case isMarked && inHead:
			heads[last] = append(heads[last], content...)
			inHead = strings.TrimSpace(content) != ""
		case last >= 0: // a quoted request has its body behind the mark too
			bodies[last] = append(bodies[last], strings.TrimPrefix(line, "> ")...)
		}
		if len(heads) > maxMessagesRead {
			return nil, fmt.Errorf("it holds more than %d messages: keep those that matter", maxMessagesRead)
		}
	}

	var asked Message
	for i, head := range heads {
		p, _, err := readHead(string(head), asked)
		if err != nil {
			return nil, err
		}
		p.Scheme = cmp.Or(p.Scheme, scheme)
		if p.Response == nil {
			asked = p
		}
		if length, err := strconv.Atoi(p.header("Content-Length")); err == nil && length >= 0 && p.header("Content-Encoding") == "" {
			bodies[i] = bodies[i][:min(length, len(bodies[i]))] // a prompt may follow it
		}
		framed, err := p.framed(string(bodies[i]))
		if err != nil { // curl shows only the size of some bodies
			framed.BodyLeftOut = true
		}
		messages = append(messages, framed)
	}
	return messages, nil
}
