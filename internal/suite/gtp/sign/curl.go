package sign

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/text/shell"
)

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
		headers["content-type"] = forge.ContentType(s.body)
	}
	return shell.Curl(method, url, headers, s.body)
}
