// Package inprocess tests Go code without starting a process. It is sent the
// same operations as an adapter.
package inprocess

import (
	"context"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Library returns a target for Go code.
func Library(name string, library core.Library) carrier.Target { return local{name, library} }

type local struct {
	name    string
	library core.Library
}

func (t local) Start(context.Context) (carrier.Info, error) {
	return carrier.Info{Name: t.name, Carrier: core.Adapter, Suites: t.library.Declared()}, nil
}

func (t local) Open(_ context.Context, setup carrier.Setup) (carrier.Instance, error) {
	support, ok := t.library[setup.Suite]
	if !ok {
		return nil, &carrier.Skip{Reason: "the target does not declare this suite"}
	}
	fresh, err := support.Open(setup.Text)
	if err != nil {
		return nil, &core.Unreachable{Err: err}
	}
	return instance(fresh), nil
}

func (local) Close() error { return nil }

type instance func() core.Handler

func (fresh instance) Begin(context.Context) (carrier.Conn, error) { return conn(fresh()), nil }

type conn core.Handler

func (conn) End() {}

// Send runs the handler on a goroutine of its own, so that one that panics or never returns only fails its case.
func (handle conn) Send(ctx context.Context, m carrier.Message) (carrier.Reply, error) {
	var reply carrier.Reply
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				reply.Log = target.PanicStack()
				done <- fmt.Errorf("panicked: %v", cause)
			}
		}()
		output, err := handle(ctx, *m.Operation)
		if err != nil {
			done <- fmt.Errorf("failed: %w", err)
			return
		}
		reply.Body, err = plainjson.Marshal(output)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return reply, &carrier.Fault{Err: err}
		}
		return reply, nil
	case <-ctx.Done():
		return carrier.Reply{}, ctx.Err()
	}
}
