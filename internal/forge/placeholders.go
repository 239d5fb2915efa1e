package forge

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Values holds what the placeholders in a recipe's text stand for. Every suite writes them alike:
//
//	{nonce}         the value of that name
//	{now+60}        a value that is a whole number, plus or minus another
//	{keyid:other}   what the suite works out from a name and an argument, which follows a colon or a space
//
// What is filled in is not read again.
type Values map[string]string

var placeholder = regexp.MustCompile(`\{[a-z][^{}]*\}`)

// Fill fills in the placeholders that have a value, and leaves any other as it is.
func (v Values) Fill(text string) string {
	filled, _ := v.FillWith(text, nil)
	return filled
}

// FillWith also asks compute for each placeholder that has no value.
func (v Values) FillWith(text string, compute func(name, argument string) (string, error)) (filled string, err error) {
	if !strings.Contains(text, "{") {
		return text, nil
	}
	filled = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		inner := match[1 : len(match)-1]
		if value, known := v.lookup(inner); known {
			return value
		}
		if compute == nil {
			return match
		}
		name, argument := inner, ""
		if at := strings.IndexAny(inner, ": "); at >= 0 {
			name, argument = inner[:at], inner[at+1:]
		}
		value, problem := compute(name, argument)
		if problem != nil {
			err = fmt.Errorf("%s: %w", match, problem)
		}
		return value
	})
	return filled, err
}

func (v Values) lookup(name string) (string, bool) {
	value, known := v[name]
	sign := strings.LastIndexAny(name, "+-")
	if known || sign < 0 {
		return value, known
	}
	number, notNumber := strconv.ParseInt(v[name[:sign]], 10, 64)
	offset, notOffset := strconv.ParseInt(name[sign:], 10, 64)
	return strconv.FormatInt(number+offset, 10), notNumber == nil && notOffset == nil
}
