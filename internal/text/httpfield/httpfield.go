// Package httpfield checks the syntax of HTTP fields. The library that does this, httpguts, brings Unicode's tables into a cold build.
package httpfield

import "strings"

const delimiters = `"(),/:;<=>?@[\]{}`

// IsToken reports whether a text can be a field's name or a method (RFC 9110, section 5.6.2).
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(delimiters, c) })
}

// IsValue reports whether a text can be a field's value: it has no control character but the tab (section 5.5).
func IsValue(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' && c != '\t' || c == '\x7f' })
}
