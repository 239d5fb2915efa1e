package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
	"github.com/gtp-conform/gtp-conform/internal/suite/webbotauth"
)

func webBotAuthGate(ctx context.Context, c Config) (http.Handler, error) {
	text, err := textfile.Read(c.Substrate)
	if err != nil {
		return nil, err
	}
	site, err := webbotauth.ParseSite(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Substrate, err)
	}
	if c.Exposed && site.HasGoldenKey() {
		return nil, errors.New("an agent has a golden vector's key, whose secret is published: it is only allowed on loopback")
	}
	config, err := site.Config(discovery.Config{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Substrate, err)
	}
	if config.Nonces, err = c.nonces(ctx, webbotauth.Name, config.Policy.ReplayHorizon()); err != nil {
		return nil, err
	}
	ran, err := c.witness()
	if err != nil {
		return nil, err
	}
	return site.Gate(config, ran)
}
