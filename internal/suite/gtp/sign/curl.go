package sign

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/gtp-conform/gtp-conform/internal/text/shell"
)

// maxInlineBody keeps an argument well under the 128 KiB that Linux allows one.
const maxInlineBody = 32 << 10

// urlPattern leaves out what curl would drop or escape, since the path is signed as it is sent.
var urlPattern = regexp.MustCompile(`\A(https?://[!"$-.0->@-~]+)(/[!"$-~]*)?\z`)

// Curl signs the turn for a URL, and returns the POSIX shell command that sends exactly those bytes.
func (t Turn) Curl(url string) (string, error) {
	parts := urlPattern.FindStringSubmatch(url)
	if parts == nil {
		return "", fmt.Errorf("%q is not an http or https URL in ASCII, with no blank or fragment", url)
	}
	origin, path := parts[1], parts[2]
	if path != "" && t.Path != "" {
		return "", errors.New("give the path in the URL or with --path, not both")
	}
	if !t.Call { // a call signs a path of its own, whatever the URL
		t.Path = cmp.Or(path, t.Path, "/")
		url = origin + t.Path
		if !strings.HasPrefix(t.Path, "/") || !urlPattern.MatchString(url) {
			return "", fmt.Errorf("the path %q must start with /, be in ASCII, and have no blank or fragment", t.Path)
		}
	}
	s, err := t.Sign()
	if err != nil {
		return "", err
	}
	method, headers := s.Envelope.Method, maps.Clone(s.Envelope.Fields)
	if s.isCall {
		method = http.MethodPost
		headers = map[string]string{"accept": "application/json, text/event-stream"}
	}
	if s.body != nil && headers["content-type"] == "" {
		headers["content-type"] = "application/octet-stream"
		if json.Valid(s.body) {
			headers["content-type"] = "application/json"
		}
	}
	return curl(method, url, headers, s.body)
}

func curl(method, url string, headers map[string]string, body []byte) (string, error) {
	verb := "--request " + shell.Quote(method)
	switch {
	case !httpguts.ValidHeaderFieldName(method): // both are tokens
		return "", fmt.Errorf("%q is not an HTTP method", method)
	case method == http.MethodHead && body != nil:
		return "", errors.New("curl sends no body with HEAD")
	case method == http.MethodHead:
		verb = "--head" // or curl would wait for a body
	}
	lines := []string{"curl --silent --show-error --globoff --path-as-is " + verb + " " + shell.Quote(url)}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		line := name + ": " + headers[name]
		if !printable(strings.ReplaceAll(line, "\t", " ")) {
			return "", fmt.Errorf("the header %q has a character that cannot be shown", line)
		}
		if headers[name] == "" {
			line = name + ";" // with a colon, curl would leave it out
		}
		lines = append(lines, "--header "+shell.Quote(line))
	}
	switch {
	case body == nil:
	case len(body) <= maxInlineBody && printable(string(body)):
		lines = append(lines, "--data-raw "+shell.Quote(string(body)))
	default:
		lines[0] = "printf '" + octal(body) + "' |\n" + lines[0]
		lines = append(lines, "--data-binary @-")
	}
	return strings.Join(lines, " \\\n  "), nil
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })
}

// octal writes bytes as a format for printf, which is built into the shell and so takes any length.
func octal(body []byte) string {
	var format strings.Builder
	for _, c := range body {
		if c < ' ' || c > '~' || strings.IndexByte(`'\%-`, c) >= 0 {
			fmt.Fprintf(&format, `\%03o`, c)
		} else {
			format.WriteByte(c)
		}
	}
	return format.String()
}
