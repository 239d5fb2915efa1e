package forge

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/dunglas/httpsfv"
)

// Lines returns the line of the signature base for each of some identifiers, such as `"@method" "accept";bs`.
//
// Where RFC 9421 gives a component no value, the line is the one that a careless verifier would build: it ignores the
// parameters that it cannot apply, and takes what is absent as empty. Then only the rule that is broken can refuse the signature.
func (m *Message) Lines(identifiers string) ([]string, error) {
	list, err := httpsfv.UnmarshalList([]string{"(" + identifiers + ")"})
	if err != nil || len(list) != 1 {
		return nil, fmt.Errorf("%q is not a list of components, each in double quotes", identifiers)
	}
	lines := []string{}
	for _, item := range list[0].(httpsfv.InnerList).Items {
		name, _ := item.Value.(string)
		identifier, _ := httpsfv.Marshal(item) // it has just been parsed
		lines = append(lines, identifier+": "+m.component(name, item.Params))
	}
	return lines, nil
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// component follows sections 2.1 and 2.2, for a target in origin form.
func (m *Message) component(name string, params *httpsfv.Params) string {
	if _, ofRequest := params.Get("req"); ofRequest {
		m = cmp.Or(m.Request, m)
	}
	path, query, _ := strings.Cut(m.Target, "?")
	switch name {
	case "@method":
		return m.Method
	case "@target-uri":
		return m.AbsoluteURI()
	case "@authority":
		return strings.TrimSuffix(strings.ToLower(m.Headers.Get("Host")), defaultPorts[m.Scheme])
	case "@scheme":
		return m.Scheme
	case "@request-target":
		return m.Target
	case "@path":
		return path
	case "@query":
		return "?" + query
	case "@query-param":
		written, _ := params.Get("name")
		wanted, _ := url.QueryUnescape(fmt.Sprint(written))
		values, _ := url.ParseQuery(query) // what does not parse is absent
		return EscapeQueryParam(values.Get(wanted))
	case "@status":
		if m.Status != 0 {
			return strconv.Itoa(m.Status)
		}
	}
	if _, ofTrailer := params.Get("tr"); ofTrailer {
		return fieldValue(m.Trailers.Values(name), params)
	}
	return fieldValue(m.Headers.Values(name), params)
}

// EscapeQueryParam writes a decoded name or value as @query-param does.
func EscapeQueryParam(text string) string {
	return strings.NewReplacer("+", "%20", "~", "%7E", "%2A", "*").Replace(url.QueryEscape(text))
}

// fieldValue takes a field that is covered with sf or key to be a Dictionary.
func fieldValue(lines []string, params *httpsfv.Params) string {
	if _, wrapped := params.Get("bs"); wrapped {
		for i, line := range lines {
			lines[i] = ":" + base64.StdEncoding.EncodeToString([]byte(line)) + ":"
		}
	}
	text := strings.Join(lines, ", ")
	key, hasKey := params.Get("key")
	if _, strict := params.Get("sf"); !strict && !hasKey {
		return text
	}
	members, err := httpsfv.UnmarshalDictionary(lines)
	if err != nil {
		return text
	}
	if !hasKey {
		text, _ = httpsfv.Marshal(members) // what parses can be written
	} else if member, found := members.Get(fmt.Sprint(key)); found {
		text, _ = httpsfv.Marshal(httpsfv.List{member})
	}
	return text
}

// ContentDigest returns the Content-Digest field of a body, by SHA-256.
func ContentDigest(body []byte) string {
	sum := sha256.Sum256(body)
	return "sha-256=:" + base64.StdEncoding.EncodeToString(sum[:]) + ":"
}
