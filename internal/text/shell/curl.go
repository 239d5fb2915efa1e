package shell

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gtp-conform/gtp-conform/internal/text/httpfield"
)

// maxInlineBody keeps an argument well under the 128 KiB that Linux allows one.
const maxInlineBody = 32 << 10

// Curl returns the POSIX shell command that sends exactly this request.
func Curl(method, url string, headers map[string]string, body []byte) (string, error) {
	verb := "--request " + Quote(method)
	switch {
	case !httpfield.IsToken(method):
		return "", fmt.Errorf("%q is not an HTTP method", method)
	case method == http.MethodHead && body != nil:
		return "", errors.New("curl sends no body with HEAD")
	case method == http.MethodHead:
		verb = "--head" // or curl would wait for a body
	}
	lines := []string{"curl --silent --show-error --globoff --path-as-is " + verb + " " + Quote(url)}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		line := name + ": " + headers[name]
		if !printable(strings.ReplaceAll(line, "\t", " ")) {
			return "", fmt.Errorf("the header %q has a character that cannot be shown", line)
		}
		if headers[name] == "" {
			line = name + ";" // with a colon, curl would leave it out
		}
		lines = append(lines, "--header "+Quote(line))
	}
	switch {
	case body == nil:
	case len(body) <= maxInlineBody && printable(string(body)):
		lines = append(lines, "--data-raw "+Quote(string(body)))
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
