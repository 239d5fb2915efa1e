package webbotauth

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
)

func serveGate(s suite.Server) (http.Handler, error) {
	text, err := textfile.Read(s.Setup)
	if err != nil {
		return nil, err
	}
	site, err := ParseSite(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Setup, err)
	}
	if s.Exposed && site.hasGoldenKey() {
		return nil, errors.New("an agent has a golden vector's key, whose secret is published: it is only allowed on loopback")
	}
	config, err := site.Config(discovery.Config{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Setup, err)
	}
	if config.Nonces, err = s.Nonces(Name, config.Policy.ReplayHorizon()); err != nil {
		return nil, err
	}
	return site.Gate(config, s.Ran)
}
