package mcpserver

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
)

// endpointPath is where a server that the runner starts is looked for.
const endpointPath = "/mcp"

// started is the transport to a streamable HTTP server that the runner has started.
type started struct {
	*target.Listening
	http *streamable
}

func startHTTP(ctx context.Context, listener target.Listener, env map[string]string) (transport, error) {
	process, err := listener.Launch(ctx, maps.Clone(env))
	if err != nil {
		return nil, err
	}
	process.Endpoint.URL.Path = endpointPath
	return started{process, &streamable{endpoint: process.Endpoint}}, nil
}

func (s started) Ended() bool { return s.Listening.Ended() || s.http.Ended() }

func (s started) another(ctx context.Context, opening carrier.Opening) (transport, error) {
	return s.http.another(ctx, opening)
}

func (s started) tell(ctx context.Context, r request) error { return s.http.tell(ctx, r) }

func (s started) try(ctx context.Context, a *attempt) error { return s.http.try(ctx, a) }

// ask follows the one redirect that a user has no URL to mend: that of the first request to /mcp/, which Starlette sends.
func (s started) ask(ctx context.Context, r request) ([]byte, error) {
	first := s.http.lastID.Load() == 0
	answer, err := s.http.ask(ctx, r)
	if moved, ok := errors.AsType[*redirect](err); ok && first && strings.HasSuffix(moved.location, endpointPath+"/") {
		s.Endpoint.URL.Path += "/"
		answer, err = s.http.ask(ctx, r)
	}
	if err != nil {
		err = s.Explain(ctx, err)
	}
	return answer, err
}
