package secret

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	userOfURL = regexp.MustCompile(`^(\w+://)[^/]*@`)
	urlInText = regexp.MustCompile(`\b(?i:https?)://[^\s"']+`)
)

// InURL returns a URL with [Mask] for its user, its password and each value
// of its query, and those values as they are written and as they are meant.
// Text that is no URL is returned as it is.
func InURL(address string) (masked string, values []string) {
	if at := urlInText.FindStringIndex(address); at == nil || at[0] > 0 {
		return userOfURL.ReplaceAllString(address, "${1}"+Mask+"@"), nil
	}
	masked, query, _ := strings.Cut(address, "?")
	masked = userOfURL.ReplaceAllString(masked, "${1}"+Mask+"@")
	if query == "" {
		return masked, nil
	}
	var parameters []string
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		if strings.Trim(value, "=") == "" { // a token may stand alone, and end in padding
			value = parameter
			parameters = append(parameters, Mask)
		} else {
			parameters = append(parameters, name+"="+Mask)
		}
		meant, _ := url.QueryUnescape(value) // one that is malformed means nothing
		values = append(values, value, meant)
	}
	return masked + "?" + strings.Join(parameters, "&"), values
}

// HideInURLs masks every URL in a text as [InURL] does.
func HideInURLs(text string) string {
	return urlInText.ReplaceAllStringFunc(text, func(found string) string {
		address := strings.TrimRight(found, ":,.;")
		masked, _ := InURL(address)
		return masked + found[len(address):]
	})
}
