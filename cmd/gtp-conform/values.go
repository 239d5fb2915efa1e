package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/text/secret"
	"github.com/gtp-conform/gtp-conform/runner"
)

// targetFlag refuses an empty value, which an unset shell variable would give, and which would test the reference instead.
type targetFlag struct{ value *string }

func (f targetFlag) String() string { return withoutSecrets(*f.value) }
func (f targetFlag) Type() string   { return "string" }

func (f targetFlag) Set(value string) error {
	switch {
	case value == "":
		return errors.New("it is empty")
	case *f.value != "":
		return errors.New("it is given twice; `gtp-conform matrix` tests several targets")
	}
	*f.value = value
	return nil
}

// withoutSecrets hides a URL's user, password and query values. A command stays as it is.
func withoutSecrets(target string) string {
	masked, _ := secret.InURL(target)
	return masked
}

// listFlag parses each of its values into a list.
type listFlag[T any] struct {
	list  *[]T
	parse func(string) (T, error)
	given []string
}

func (f *listFlag[T]) String() string     { return strings.Join(f.given, ", ") }
func (f *listFlag[T]) Type() string       { return "stringArray" }
func (f *listFlag[T]) GetSlice() []string { return f.given }

func (f *listFlag[T]) Set(text string) error {
	value, err := f.parse(text)
	*f.list = append(*f.list, value)
	f.given = append(f.given, text)
	return err
}

// headersFlag gives back its values masked. It checks none, since pflag would quote a bad one, secret and all.
type headersFlag struct{ headers *runner.Headers }

func (f headersFlag) String() string     { return f.headers.String() }
func (f headersFlag) Type() string       { return "stringArray" }
func (f headersFlag) GetSlice() []string { return f.headers.Masked() }

func (f headersFlag) Set(line string) error {
	*f.headers = append(*f.headers, line)
	return nil
}

// timeFlag takes Unix seconds or RFC 3339.
type timeFlag struct{ value *time.Time }

func (f timeFlag) String() string { return "" }

func (f timeFlag) Type() string { return "time" }

func (f timeFlag) Set(text string) (err error) {
	const bits = 47 // with more, the time in milliseconds would overflow
	if seconds, err := strconv.ParseUint(text, 10, bits); err == nil {
		*f.value = time.Unix(int64(seconds), 0)
		return nil
	}
	if *f.value, err = time.Parse(time.RFC3339, text); err != nil {
		return errors.New("it is neither Unix seconds nor a time such as 2027-01-02T09:00:00Z")
	}
	return nil
}
