package core

import (
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Settings are what the user says about a target.
type Settings struct {
	// GTP holds the details of GTP that its documents leave open.
	GTP gtp.Dialect `yaml:"gtp,omitempty"`

	Deployment `yaml:",inline"`
}

// Validate reports a setting of a protocol that has no meaning.
func (s Settings) Validate() error { return s.GTP.Validate() }

// Dialect returns only the settings that change how a message is signed.
func (s Settings) Dialect() Settings { return Settings{GTP: s.GTP} }
