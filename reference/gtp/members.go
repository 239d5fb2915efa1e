package gtp

import (
	"fmt"
	"strings"
)

// Members are the name=value pieces of one field.
type Members map[string]string

// ParseMembers reads a field such as `type=agent; id="clerk"`. This is not
// RFC 8941: pieces are split on ";" and at their first "=", trimmed, and lose
// one pair of enclosing quotes. There are no escapes, and empty pieces are ignored.
//
// A piece with no "=", a stray quote and a member given twice are errors.
func ParseMembers(field string) (Members, error) {
	members := Members{}
	for piece := range strings.SplitSeq(field, ";") {
		piece = trim(piece)
		if piece == "" {
			continue
		}
		name, value, found := strings.Cut(piece, "=")
		if !found {
			return nil, fmt.Errorf(`has a piece with no "=": %.80q`, piece)
		}
		name, value = trim(name), unquote(trim(value))
		if strings.Contains(name, `"`) || strings.Contains(value, `"`) {
			return nil, fmt.Errorf("has a stray quote in %.80q", piece)
		}
		if _, repeated := members[name]; repeated {
			return nil, fmt.Errorf("gives %.80q twice", name)
		}
		members[name] = value
	}
	return members, nil
}

func trim(s string) string { return strings.Trim(s, " \t") }

func unquote(s string) string {
	if len(s) >= 2 && s[0] == '"' && s[len(s)-1] == '"' {
		return s[1 : len(s)-1]
	}
	return s
}

// members parses one field. An absent field has no members.
func (f fields) members(name string) (Members, error) {
	if f[name] == "" {
		return nil, nil
	}
	members, err := ParseMembers(f[name])
	if err != nil {
		return nil, &fieldError{name, err.Error()}
	}
	return members, nil
}

func isDigits(s string) bool {
	return s != "" && strings.Trim(s, "0123456789") == ""
}
