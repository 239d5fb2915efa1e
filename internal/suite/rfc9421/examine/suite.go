package examine

import (
	"context"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
)

// Capture is the [suite.Judge] of RFC 9421, alone or under the profile in the settings.
func Capture(_ context.Context, c suite.Capture, g suite.Given) suite.Judgement {
	name := g.Settings.Profile
	if name == "" || c.Response != nil {
		return Message(c, g, Plain)
	}
	p, err := profile.Load(name)
	if err != nil {
		return suite.Judgement{Err: err, Checks: []suite.Check{suite.Require("its profile can be read", err)}}
	}
	return Message(c, g, Profile(p))
}

// Fits says how surely a capture is signed by RFC 9421.
func Fits(c suite.Capture, g suite.Given) suite.Fit {
	headers := MessageOf(c).Headers
	switch {
	case c.Request == nil && c.Response == nil:
		return suite.FitsNot
	case g.Settings.Profile != "" && c.Response == nil:
		return suite.FitsSettings
	case headers.Values(httpsig.FieldSignature) != nil || headers.Values(httpsig.FieldSignatureInput) != nil:
		return suite.FitsFormat
	case c.Response != nil:
		return suite.FitsUnsigned
	}
	return suite.FitsNot
}
