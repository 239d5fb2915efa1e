package httpsig_test

import (
	"crypto/ed25519"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

var testKey = must(httpsig.NewKey("", ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// request returns a GET of https://example.com with further "Name: value" lines.
func request(target string, lines ...string) *httpsig.Message {
	m := &httpsig.Message{Method: "GET", Scheme: "https", Target: target}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ":")
		m.Header.Add(name, value)
	}
	if m.Header.Values("host") == nil {
		m.Header.Add("Host", "example.com")
	}
	return m
}

func baseOf(m *httpsig.Message, components string, types httpsig.FieldTypes) (string, error) {
	input, err := httpsig.ParseInput("(" + components + ")")
	if err != nil {
		return "", err
	}
	base, err := httpsig.Base(m, input, types)
	return string(base), err
}

func valueOf(m *httpsig.Message, component string, types httpsig.FieldTypes) (string, error) {
	base, err := baseOf(m, component, types)
	line, _, _ := strings.Cut(base, "\n")
	return strings.TrimPrefix(line, component+": "), err
}
