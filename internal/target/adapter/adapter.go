package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/child"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Target is an adapter command. It has one process, which serves one case at a time.
type Target struct {
	Command child.Command
	// Timeout is that of one exchange.
	Timeout time.Duration

	keeper child.Keeper[*process]
	inUse  sync.Mutex
}

type process struct {
	*child.Lines
	hello Response
}

// Start implements [core.Target].
func (t *Target) Start(ctx context.Context) (core.Info, error) {
	t.keeper.Launch = t.launch
	p, err := t.keeper.Get(ctx)
	if err != nil {
		return core.Info{}, err
	}
	return core.Info{Name: core.Clip(cmp.Or(p.hello.Name, t.Command.Line), 100), Carrier: core.Adapter, Suites: p.hello.Suites}, nil
}

func (t *Target) launch(ctx context.Context) (*process, error) {
	lines, err := t.Command.StartLines(nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := child.Starting(ctx, t.Timeout)
	defer cancel()
	p := &process{Lines: lines}
	switch p.hello, err = p.ask(ctx, Request{Op: "hello", Protocol: Protocol}); {
	case err != nil:
	case p.hello.Protocol != Protocol:
		err = fmt.Errorf("it speaks protocol %d, not %d", p.hello.Protocol, Protocol)
	case len(p.hello.Suites) == 0:
		err = errors.New("it declares no suite")
	default:
		return p, nil
	}
	lines.Stop()
	return nil, &core.Unreachable{
		Err: fmt.Errorf("%q did not answer hello: %w", t.Command.Line, err), Log: lines.Log(),
		Hint: `An adapter answers each line on stdin with one flushed line on stdout, the first like {"id":1,"protocol":1,"suites":{"gtp":["verify"]}}.`,
	}
}

func (p *process) ask(ctx context.Context, request Request) (response Response, err error) {
	line, err := p.Ask(ctx, func(id int64) []byte {
		request.ID = id
		text, _ := core.Marshal(request) // its JSON was made by an encoder
		return text
	})
	if err != nil {
		return response, err
	}
	switch err := json.Unmarshal(line, &response); {
	case err != nil:
		return response, &core.Fault{Err: fmt.Errorf("not an adapter's response: %w, in %.200q", err, line)}
	case response.Unsupported != "":
		return response, &core.Unsupported{Capability: response.Unsupported}
	case response.Error != "":
		return response, &core.Fault{Err: fmt.Errorf("failed: %s", response.Error)}
	}
	return response, nil
}

// Open implements [core.Target].
func (t *Target) Open(_ context.Context, setup core.Setup) (core.Instance, error) {
	return instance{t, setup}, nil
}

// Close implements [core.Target].
func (t *Target) Close() error {
	t.keeper.Stop()
	return nil
}

type instance struct {
	target *Target
	setup  core.Setup
}

func (instance) Witness() string { return "" }

func (in instance) Crashes() (int, *core.Crash) { return in.target.keeper.Crashes() }

func (in instance) Begin(ctx context.Context) (core.Conn, error) {
	in.target.inUse.Lock()
	p, err := in.target.keeper.Get(ctx)
	if err != nil {
		in.target.inUse.Unlock()
		return nil, err
	}
	return &conn{instance: in, process: p}, nil
}

type conn struct {
	instance
	process *process

	once     sync.Once
	setupErr error
}

func (c *conn) End() { c.target.inUse.Unlock() }

func (c *conn) Send(ctx context.Context, m core.Message) (reply core.Reply, err error) {
	c.once.Do(func() {
		if _, err := c.process.ask(ctx, Request{Op: "setup", Suite: c.setup.Suite, Setup: c.setup.Text}); err != nil {
			c.setupErr = fmt.Errorf("did not take the set-up: %w", err)
		}
	})
	if err = c.setupErr; err == nil {
		request := Request{Op: m.Operation.Op, Suite: c.setup.Suite, Input: m.Operation.Input}
		if !m.Operation.Now.IsZero() {
			request.Now = m.Operation.Now.UnixMilli()
		}
		var response Response
		response, err = c.process.ask(ctx, request)
		reply.Body = response.Output
	}
	if err != nil {
		reply.Log = c.process.Log()
	}
	return reply, err
}
