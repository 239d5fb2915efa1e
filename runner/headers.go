package runner

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/httpfield"
)

// Headers are extra header lines, as in "Authorization: Bearer ${TOKEN}", where
// ${NAME} is an environment variable. Their values are secret: no error has one,
// and they print and encode as [Headers.Masked].
type Headers []string

var (
	variable      = regexp.MustCompile(`\$\{\w+\}`)
	notInVariable = regexp.MustCompile(`\W`)
	// onlyVariable matches a value that gives nothing away.
	onlyVariable = regexp.MustCompile(`^((?i:bearer|basic) )?` + variable.String() + `$`)
	// decided matches the headers that a case or the framing of its request decides.
	decided = regexp.MustCompile(`(?i)^(signature(-.*)?|content-(digest|length|type)|transfer-encoding|connection)$`)
)

// Masked returns the lines with an environment variable in place of each value, so that a command which has them can be run again.
func (h Headers) Masked() []string {
	masked := make([]string, len(h))
	for i, line := range h {
		name, value, ok := cutHeader(line)
		if !ok {
			name = "Header"
		}
		if !onlyVariable.MatchString(value) {
			value = "${HEADER_" + strings.ToUpper(notInVariable.ReplaceAllString(name, "_")) + "}"
		}
		masked[i] = name + ": " + value
	}
	return masked
}

func (h Headers) String() string { return strings.Join(h.Masked(), ", ") }

// MarshalText keeps the values out of JSON and YAML.
func (h Headers) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalYAML reads a mapping from names to values, or a list of lines. The decoder's own errors would quote a value.
func (h *Headers) UnmarshalYAML(node *yaml.Node) error {
	var byName map[string]string
	if node.Decode(&byName) != nil {
		if node.Decode((*[]string)(h)) != nil {
			return fmt.Errorf("line %d: headers is a mapping from each name, once, to its value", node.Line)
		}
		return nil
	}
	*h = nil
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		*h = append(*h, name+": "+byName[name])
	}
	return nil
}

func cutHeader(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, ":")
	return name, strings.TrimSpace(value), ok && httpfield.IsToken(name)
}

// resolve returns the headers to send, and the secrets in them.
func (h Headers) resolve() (headers []carrier.Header, secrets []string, err error) {
	for i, line := range h {
		name, value, ok := cutHeader(line)
		if !ok {
			return nil, nil, fmt.Errorf(`header %d is not "Name: value"`, i+1)
		}
		value = variable.ReplaceAllStringFunc(value, func(reference string) string {
			text := strings.TrimSpace(os.Getenv(strings.Trim(reference, "${}")))
			secrets = append(secrets, text)
			if text == "" {
				err = fmt.Errorf("the header %s needs the environment variable %s, which is not set", name, strings.Trim(reference, "${}"))
			}
			return text
		})
		switch {
		case err != nil:
			return nil, nil, err
		case decided.MatchString(name) || slices.ContainsFunc(Suites(), hasHeader(name)):
			return nil, nil, fmt.Errorf("the header %s cannot be added, since each case decides it", name)
		case value == "" || !httpfield.IsValue(value):
			return nil, nil, fmt.Errorf("the header %s is empty or holds a control character", name)
		}
		headers = append(headers, carrier.Header{Name: name, Value: value})
		secrets = append(secrets, value)
	}
	return headers, secrets, nil
}

func hasHeader(name string) func(*suite.Suite) bool {
	return func(s *suite.Suite) bool {
		return s.HeaderPrefix != "" && strings.HasPrefix(strings.ToLower(name), s.HeaderPrefix)
	}
}
