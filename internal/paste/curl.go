package paste

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

var (
	curlCommand = regexp.MustCompile(`\A\s*(?:\$ )?curl(?:\.exe)?\s`)
	// shellString finds the $'…' of bash among the other strings of a command.
	shellString = regexp.MustCompile(`(?s)\$'(?:[^'\\]|\\.)*'|'[^']*'|"(?:[^"\\]|\\.)*"|\\.`)
	// caret escapes a character, or continues a line, for the cmd of Windows.
	caret = regexp.MustCompile(`\^\r?\n|\^(.)`)
	// joinedValue is an option with its value in the same word.
	joinedValue = regexp.MustCompile(`(?s)\A(?:-[sSvikLg]*([XHdAebuFT])|(--[a-z-]+)=)(.*)`)
)

// curlWords splits a command as the shell that it was written for would, with each option apart from its value.
func curlWords(command string) ([]string, error) {
	if strings.Contains(command, ` ^"`) || strings.Contains(command, " ^\n") || strings.Contains(command, " ^\r\n") {
		command = caret.ReplaceAllString(command, "$1")
	}
	command = shellString.ReplaceAllStringFunc(strings.ReplaceAll(command, "\\\r\n", "\\\n"), func(text string) string {
		if quoted, isBash := strings.CutPrefix(text, "$"); isBash {
			return shellquote.Join(unquote(quoted))
		}
		return text
	})
	return shellquote.Split(strings.TrimSpace(command))
}

// curlHeaders gives the header that each option sets, and curlValued the other options that take a value.
var (
	curlHeaders = map[string]string{
		"-A": "User-Agent", "--user-agent": "User-Agent", "-e": "Referer", "--referer": "Referer", "-b": "Cookie", "--cookie": "Cookie",
	}
	curlValued = []string{"-x", "--proxy", "-o", "--output", "--resolve", "--connect-to", "-w", "--write-out"}
)

// curlRequest is what the options of a curl command say.
type curlRequest struct {
	method, usualMethod, url string
	// usual headers are sent unless headers has their names.
	headers, usual []carrier.Header
	data           []string
	// fromFile says that there is a body, and that it is not here.
	fromFile, inQuery, asIs bool
}

// inCurlCommand returns the request that a curl command sends. Nothing is run, and no file is read.
func inCurlCommand(command string) (Reading, error) {
	words, err := curlWords(command)
	if err != nil {
		return nil, fmt.Errorf("the curl command cannot be read: %w", err)
	}
	c := curlRequest{usualMethod: http.MethodGet}
	for i := 0; i < len(words); i++ {
		if parts := joinedValue.FindStringSubmatch(words[i]); parts != nil && parts[3] != "" {
			c.take(cmp.Or(parts[2], "-"+parts[1]), parts[3])
		} else if parts != nil && i+1 < len(words) {
			i++
			c.take(cmp.Or(parts[2], "-"+parts[1]), words[i])
		} else if c.take(words[i], words[min(i+1, len(words)-1)]) {
			i++
		}
	}
	if c.url == "" {
		return nil, errors.New("the curl command has no http or https URL")
	}

	body := strings.Join(c.data, "&")
	if c.inQuery && body != "" {
		c.url, body, c.usual = c.url+map[bool]string{true: "&", false: "?"}[strings.Contains(c.url, "?")]+body, "", nil
		c.usualMethod = http.MethodGet
	} else if c.data != nil && !c.fromFile {
		c.usual = append(c.usual, carrier.Header{Name: "Content-Length", Value: fmt.Sprint(len(body))})
	}
	for _, h := range c.usual {
		if !slices.ContainsFunc(c.headers, func(given carrier.Header) bool { return given.Is(h.Name) }) {
			c.headers = append(c.headers, h)
		}
	}
	p := request(cmp.Or(c.method, c.usualMethod), c.url, c.headers).WithBody([]byte(body))
	if !c.asIs {
		p.normalised(c.url)
	}
	p.Partial, p.BodyLeftOut = true, c.fromFile // curl adds headers of its own
	return Reading{p}, nil
}

// take reads one word of the command, and reports whether the next was its value.
func (c *curlRequest) take(word, value string) bool {
	usually := func(name, value string) { c.usual = append(c.usual, carrier.Header{Name: name, Value: value}) }
	switch word {
	case "-X", "--request":
		c.method = value
	case "--url":
		c.url = value
	case "-H", "--header":
		name, value, _ := strings.Cut(value, ":") // "name;" is curl's way to send an empty one
		c.headers = append(c.headers, carrier.Header{Name: strings.TrimSuffix(name, ";"), Value: strings.TrimSpace(value)})
	case "-u", "--user":
		usually("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(value)))
	case "--json":
		usually("Content-Type", "application/json")
		usually("Accept", "application/json")
		fallthrough
	case "-d", "--data", "--data-raw", "--data-binary", "--data-ascii":
		usually("Content-Type", "application/x-www-form-urlencoded")
		c.usualMethod = http.MethodPost
		if word != "--data-raw" && strings.HasPrefix(value, "@") {
			c.fromFile = true
		} else {
			c.data = append(c.data, value)
		}
	case "-F", "--form", "--data-urlencode":
		c.usualMethod, c.fromFile = http.MethodPost, true
	case "-T", "--upload-file":
		c.usualMethod, c.fromFile = http.MethodPut, true
	default:
		if name, setsHeader := curlHeaders[word]; setsHeader {
			usually(name, value)
			return true
		}
		c.takeAlone(word)
		return slices.Contains(curlValued, word)
	}
	return true
}

func (c *curlRequest) takeAlone(word string) {
	switch {
	case word == "-I" || word == "--head":
		c.usualMethod = http.MethodHead
	case word == "-G" || word == "--get":
		c.inQuery = true
	case word == "--path-as-is":
		c.asIs = true
	case c.url == "" && wholeURL.MatchString(word):
		c.url = word
	}
}
