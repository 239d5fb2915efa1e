// Package secret keeps secrets out of text that a target wrote. A target may
// echo one escaped, encoded or cut short, so any long piece of one is hidden too.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[hidden]"

// piece is the shortest part of a secret that is hidden. Shorter runs of
// letters turn up in any text, so a secret that short is hidden only as a whole word.
const piece = 6

// Set is some secrets. The zero Set hides nothing.
type Set struct {
	pieces map[string]bool
	words  []string
}

// HeaderValues returns the set of some header values, and of the credentials within them.
func HeaderValues(values ...string) Set {
	s := Set{pieces: map[string]bool{}}
	for _, value := range values {
		secrets := []string{value}
		if scheme, credential, ok := strings.Cut(value, " "); ok {
			secrets = append(secrets, credential)
			if pair, err := base64.StdEncoding.DecodeString(credential); err == nil && strings.EqualFold(scheme, "Basic") {
				_, password, _ := strings.Cut(string(pair), ":")
				secrets = append(secrets, string(pair), password)
			}
		}
		for _, text := range secrets {
			for _, form := range forms(text) {
				s.add(lower(form))
			}
		}
	}
	return s
}

// forms lists the ways in which a target, and then our own quoting of its answer, may write a text.
func forms(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := json.Marshal(text) // a string always encodes
	all := []string{url.QueryEscape(text), url.PathEscape(text), html.EscapeString(text), base64.RawStdEncoding.EncodeToString([]byte(text))}
	for _, form := range []string{text, inner(strconv.Quote(text)), inner(string(asJSON)), strings.ReplaceAll(text, "/", `\/`)} {
		all = append(all, form, inner(strconv.Quote(form)))
	}
	return all
}

func (s *Set) add(form string) {
	if form != "" && len(form) < piece {
		s.words = append(s.words, form)
	}
	for i := 0; i+piece <= len(form); i++ {
		s.pieces[form[i:i+piece]] = form[i] != ' '
	}
}

// Hide returns text with [Mask] in place of every secret.
func (s Set) Hide(text string) string {
	if len(s.pieces)+len(s.words) == 0 {
		return text
	}
	var out strings.Builder
	folded, hiddenTo := lower(text), -1
	for i := range len(text) {
		if length := s.match(folded, i); length > 0 {
			if i > hiddenTo {
				out.WriteString(Mask)
			}
			hiddenTo = max(hiddenTo, i+length)
		} else if i >= hiddenTo {
			out.WriteByte(text[i])
		}
	}
	return strings.ToValidUTF8(out.String(), "")
}

// match returns the length of the secret that starts at text[i], or 0.
func (s Set) match(text string, i int) (length int) {
	if i+piece <= len(text) && s.pieces[text[i:i+piece]] {
		return piece
	}
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && ('a' <= text[at] && text[at] <= 'z' || '0' <= text[at] && text[at] <= '9')
	}
	for _, word := range s.words {
		if strings.HasPrefix(text[i:], word) && !inWord(i-1) && !inWord(i+len(word)) {
			length = max(length, len(word))
		}
	}
	return length
}

// lower folds ASCII alone, so that every byte keeps its place.
func lower(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}
