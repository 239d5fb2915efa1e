package explain

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/gtp-conform/gtp-conform/internal/target/wire"
)

var (
	// startLine is the first line of a request or a response, behind the indent or the "> " that pasting may have added.
	startLine = regexp.MustCompile(`(?m)^([ \t]*(?:> )?)(HTTP/[\d.]+ \d{3}\b|[\w-]+ \S+ HTTP/[\d.]+[ \t\r]*$|[A-Z]+ (?:/|https?://)\S*[ \t\r]*$)`)
	// noVersion is a request line that leaves the version out, and laterHTTP a start line of HTTP/2 or HTTP/3.
	noVersion = regexp.MustCompile(`\A([A-Z]+ \S+)(\n|\z)`)
	laterHTTP = regexp.MustCompile(`\A((?:\S+ \S+ )?HTTP/)[23](?:\.0)?\b`)
	endOfHead = regexp.MustCompile(`\n[ \t]*\r?\n`)
	// lineEnd includes the blanks that copying from a terminal leaves, which no signature covers.
	lineEnd = regexp.MustCompile(`[ \t]*\r?\n`)
	// folded is how an RFC breaks a long line (RFC 8792).
	folded = regexp.MustCompile(`\\\n[ \t]+`)
)

// fence is a Markdown block of code, at the start of the text or after one line.
var fence = regexp.MustCompile("\\A\\s*(?:.*\\n\\s*)?```\\w*\\r?\\n((?s).*?)\\r?\\n```")

// unfence returns what is inside a fence, or else the text.
func unfence(text []byte) []byte {
	if match := fence.FindSubmatch(text); match != nil {
		return match[1]
	}
	return text
}

// splitPasted finds an HTTP message in text as people paste it: indented, after
// other lines, or in the output of curl -v. The head's lines end in LF.
func splitPasted(text string) (head, body string, err error) {
	at := startLine.FindStringSubmatchIndex(text)
	if at == nil {
		return "", "", errors.New(`neither JSON nor an HTTP request, which starts with a line such as "POST /path HTTP/1.1"`)
	}
	margin, message := text[at[2]:at[3]], text[at[0]:]
	if margin != "" {
		message = removeMargin(message, margin)
	}
	parts := append(endOfHead.Split(message, 2), "")
	head = lineEnd.ReplaceAllString(strings.TrimRight(parts[0], " \t\r\n"), "\n")
	head = noVersion.ReplaceAllString(folded.ReplaceAllString(head, ""), "$1 HTTP/1.1$2")
	return laterHTTP.ReplaceAllString(head, "${1}1.1"), parts[1], nil
}

// removeMargin takes the margin off each line. If it is "> ", the lines without it are curl's own remarks.
func removeMargin(text, margin string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if rest, has := strings.CutPrefix(line, margin); has || !strings.Contains(margin, ">") {
			out.WriteString(rest)
		} else if strings.TrimSpace(line) == ">" {
			out.WriteString("\n")
		}
	}
	return out.String()
}

var curlCommand = regexp.MustCompile(`\A\s*(?:\$ )?curl\s`)

// splitCurl returns the request that a curl command sends. Nothing is run, and no file is read.
func splitCurl(command string) (head, body string, err error) {
	words, err := shellquote.Split(strings.ReplaceAll(strings.TrimSpace(command), "\\\r\n", "\\\n"))
	if err != nil {
		return "", "", fmt.Errorf("the curl command cannot be read: %w", err)
	}
	var method, url string
	var headers []string
	usualMethod := http.MethodGet
	for i := 0; i < len(words); i++ {
		word, value := words[i], ""
		if i+1 < len(words) {
			value = words[i+1]
		}
		switch word {
		case "-X", "--request":
			method = value
		case "-I", "--head":
			usualMethod = http.MethodHead
		case "-H", "--header":
			if !strings.Contains(value, ":") { // "name;" is curl's way to send an empty one
				value = strings.TrimSuffix(value, ";") + ":"
			}
			headers = append(headers, value)
		case "-d", "--data", "--data-raw", "--data-binary", "--json":
			usualMethod = http.MethodPost
			if word != "--data-raw" && strings.HasPrefix(value, "@") {
				headers = append(headers, "Transfer-Encoding: chunked") // there is a body, of unknown length, and it is not here
			} else {
				body = value
				headers = append(headers, fmt.Sprintf("Content-Length: %d", len(value)))
			}
			i++ // a body may look like a URL
		default:
			if url == "" && wire.IsURL(word) {
				url = word
			}
		}
	}
	if url == "" {
		return "", "", errors.New("the curl command has no http or https URL")
	}
	start := cmp.Or(method, usualMethod) + " " + url + " HTTP/1.1"
	return strings.Join(append([]string{start}, headers...), "\n"), body, nil
}

// absoluteTarget is a request line with a whole URL in it.
var absoluteTarget = regexp.MustCompile(`\A(\S+) (https?)://([^/?\s]+)/?(\S*)( .*)`)

// toOriginForm rewrites a head that starts with a whole URL as a client would send it to that server, and returns the scheme.
func toOriginForm(head string) (rewritten, scheme string) {
	parts := absoluteTarget.FindStringSubmatch(head)
	if parts == nil {
		return head, ""
	}
	line, method, scheme, host, target, version := parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]
	rewritten = method + " /" + target + version + head[len(line):]
	if !strings.Contains(strings.ToLower(head), "\nhost:") {
		rewritten += "\nHost: " + host
	}
	return rewritten, scheme
}
