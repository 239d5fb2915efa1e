package gtp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/echo"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp/gtpmcp"
)

// ServerVerifier returns the verifier of a reference server.
func ServerVerifier(s suite.Server, substrate ref.Substrate) (*ref.Verifier, error) {
	if s.Exposed {
		if err := checkExposable(substrate); err != nil {
			return nil, err
		}
	}
	if err := s.Settings.GTP.Validate(); err != nil {
		return nil, err
	}
	nonces, err := s.Nonces(Name, 2*cmp.Or(substrate.Window, ref.DefaultWindow))
	return &ref.Verifier{Substrate: substrate, Nonces: nonces, Dialect: s.Settings.GTP}, err
}

// checkExposable reports what makes a substrate fit only for tests.
func checkExposable(substrate ref.Substrate) error {
	if substrate.Clock != nil {
		return errors.New(`the substrate freezes the clock with "now", which is only allowed on loopback`)
	}
	for name := range Drivers {
		for keyID, key := range substrate.Keys {
			if key.Public.Equal(suite.GoldenKeys.Public(name)) {
				return fmt.Errorf("the key %q is a golden vector's, whose secret is published: it is only allowed on loopback", keyID)
			}
		}
	}
	return nil
}

func loadVerifier(s suite.Server) (*ref.Verifier, error) {
	substrate, err := ref.LoadSubstrate(s.Setup)
	if err != nil {
		return nil, err
	}
	return ServerVerifier(s, substrate)
}

// serveGate answers every turn that goes ahead with its check result.
func serveGate(s suite.Server) (http.Handler, error) {
	verifier, err := loadVerifier(s)
	if err != nil {
		return nil, err
	}
	return verifier.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Ran()
		result, _ := ref.FromContext(r.Context())
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result) // it fails only if the client has gone
	})), nil
}

// serveMCP has a tool for each slug of the catalog.
func serveMCP(s suite.Server) (suite.MCPServer, error) {
	verifier, err := loadVerifier(s)
	if err != nil {
		return nil, err
	}
	server := echo.Tools(slices.Collect(maps.Keys(verifier.Catalog)), s.Ran)
	server.AddReceivingMiddleware(gtpmcp.Guard(verifier))
	return server, nil
}
