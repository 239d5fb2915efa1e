package adapter

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Serve is an adapter for a Go library. It answers requests in order until its input ends.
func Serve(ctx context.Context, name string, library core.Library, in io.Reader, out io.Writer) error {
	s := server{name: name, library: library}
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), child.MaxLine)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var request Request
		var response Response
		err := json.Unmarshal(lines.Bytes(), &request)
		if err == nil {
			response, err = s.answer(ctx, request)
		}
		if unsupported, ok := errors.AsType[*core.Unsupported](err); ok {
			response.Unsupported = unsupported.Capability
		} else if err != nil {
			response.Error = err.Error()
		}
		response.ID = request.ID
		text, _ := plainjson.Marshal(response) // its JSON was made by an encoder
		if _, err := out.Write(append(text, '\n')); err != nil {
			return err
		}
	}
	return lines.Err()
}

type server struct {
	name    string
	library core.Library

	// setup is the last one that was read. Most cases share one, so it is not read again.
	setup  carrier.Setup
	fresh  func() core.Handler
	handle core.Handler
}

func (s *server) answer(ctx context.Context, r Request) (response Response, err error) {
	switch {
	case r.Op == "hello":
		return Response{Protocol: Protocol, Name: s.name, Suites: s.library.Declared()}, nil
	case r.Op == "setup":
		return response, s.open(carrier.Setup{Suite: r.Suite, Text: r.Setup})
	case s.handle == nil || r.Suite != s.setup.Suite:
		return response, fmt.Errorf("the suite %q has not been set up", r.Suite)
	}
	op := core.Operation{Op: r.Op, Input: r.Input}
	if r.Now != 0 {
		op.Now = time.UnixMilli(r.Now)
	}
	output, err := s.handle(ctx, op)
	if err == nil {
		response.Output, err = plainjson.Marshal(output)
	}
	return response, err
}

func (s *server) open(setup carrier.Setup) (err error) {
	if s.handle == nil || setup.Suite != s.setup.Suite || !bytes.Equal(setup.Text, s.setup.Text) {
		s.setup, s.handle = setup, nil
		support, ok := s.library[setup.Suite]
		if !ok {
			return &core.Unsupported{Capability: setup.Suite}
		}
		if s.fresh, err = support.Open(setup.Text); err != nil {
			return err
		}
	}
	s.handle = s.fresh()
	return nil
}
