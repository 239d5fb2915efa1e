package core

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Settings are what the user says about a target.
type Settings struct {
	// GTP holds the details of GTP that its documents leave open.
	GTP gtp.Dialect `yaml:"gtp,omitempty"`

	// Profile is an application profile of RFC 9421: the name of one that is built in, or a YAML file.
	Profile string `yaml:"profile,omitempty"`
	// KeysAt is the URL at which a server under a profile fetches the test keys. The run serves them if it is on loopback.
	KeysAt string `yaml:"keys-at,omitempty"`

	// Address is a gate's URL, and Added holds the secret headers that each request to a gate is given.
	// Opening a target sets both, for the signatures that cover them.
	Address *url.URL    `yaml:"-" json:"-"`
	Added   http.Header `yaml:"-" json:"-"`

	Deployment `yaml:",inline"`
}

// Validate reports a setting of a protocol that has no meaning.
func (s Settings) Validate() error {
	at, err := url.Parse(s.KeysAt)
	if s.KeysAt != "" && (err != nil || !keysAtPattern.MatchString(s.KeysAt) || at.Hostname() == "") {
		return errors.New("--keys-at is a URL such as https://keys.example/test, with no password, query or escape")
	}
	return s.GTP.Validate()
}

var keysAtPattern = regexp.MustCompile(`^https?://[][\w.:~/-]+$`)

// Dialect returns only the settings that change how a message is signed.
func (s Settings) Dialect() Settings { return Settings{GTP: s.GTP} }
