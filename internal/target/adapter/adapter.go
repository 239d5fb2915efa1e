package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Command returns an adapter. It has one process, which serves one case at a time. The time-out is that of one exchange.
// One that does not answer hello is shown how to declare the example suite.
func Command(command child.Command, timeout time.Duration, exampleSuite string) carrier.Target {
	a := &adapter{command: command, timeout: timeout, exampleSuite: exampleSuite}
	a.Launch = a.launch
	return a
}

type adapter struct {
	command      child.Command
	timeout      time.Duration
	exampleSuite string
	child.Keeper[*process]
	inUse sync.Mutex
}

type process struct {
	*child.Lines
	hello Response
}

const contract = "An adapter logs to stderr, and answers each line on stdin with one flushed line on stdout that has the same id"

func (a *adapter) Start(ctx context.Context) (carrier.Info, error) {
	p, err := a.Get(ctx)
	if err != nil {
		return carrier.Info{}, err
	}
	name := clip.Text(cmp.Or(p.hello.Name, a.command.Line), 100)
	return carrier.Info{Name: name, Carrier: core.Adapter, Suites: p.hello.Suites, SilenceHint: contract + "."}, nil
}

func (a *adapter) launch(ctx context.Context) (*process, error) {
	lines, err := a.command.StartLines(nil, interpret)
	if err != nil {
		return nil, err
	}
	ctx, cancel := child.Starting(ctx, a.timeout)
	defer cancel()
	p := &process{Lines: lines}
	if err := p.greet(ctx); err != nil {
		lines.Stop()
		return nil, &core.Unreachable{
			Err: fmt.Errorf("%q did not answer hello: %w", a.command.Line, err), Log: lines.Log(),
			Hint: fmt.Sprintf(`%s, the first like {"id":1,"protocol":1,"suites":{%q:["verify"]}}.`, contract, a.exampleSuite),
		}
	}
	return p, nil
}

// interpret tells a response, even one with a wrong id or none, from a stray print.
func interpret(line []byte) child.Line {
	var members struct{ ID, Output, Suites json.RawMessage }
	if json.Unmarshal(line, &members) != nil {
		return child.Line{}
	}
	_, notNumber := strconv.ParseFloat(string(members.ID), 64)
	if notNumber != nil && members.Output == nil && members.Suites == nil {
		return child.Line{}
	}
	return child.Line{Answers: cmp.Or(string(members.ID), "null")}
}

func (p *process) greet(ctx context.Context) (err error) {
	p.hello, err = p.ask(ctx, Request{Op: "hello", Protocol: Protocol})
	switch {
	case err != nil:
		return err
	case p.hello.Protocol != Protocol:
		return fmt.Errorf("it speaks protocol %d, not %d", p.hello.Protocol, Protocol)
	case len(p.hello.Suites) == 0:
		return errors.New("it declares no suite")
	}
	return nil
}

func (p *process) ask(ctx context.Context, request Request) (response Response, err error) {
	line, err := p.Ask(ctx, func(id int64) []byte {
		request.ID = id
		text, _ := plainjson.Marshal(request) // its JSON was made by an encoder
		return text
	})
	if err != nil {
		return response, err
	}
	err = json.Unmarshal(line, &response)
	switch {
	case err != nil:
		return response, &carrier.Fault{Err: fmt.Errorf("not an adapter's response: %w, in %.200q", err, line)}
	case response.Unsupported != "":
		return response, &core.Unsupported{Capability: response.Unsupported}
	case response.Error != "":
		return response, &carrier.Fault{Err: fmt.Errorf("failed: %s", response.Error)}
	}
	return response, nil
}

func (a *adapter) Open(_ context.Context, setup carrier.Setup) (carrier.Instance, error) {
	return instance{a, setup}, nil
}

func (a *adapter) Close() error {
	a.Stop()
	return nil
}

type instance struct {
	*adapter
	setup carrier.Setup
}

func (in instance) Begin(ctx context.Context) (carrier.Conn, error) {
	in.inUse.Lock()
	p, err := in.Get(ctx)
	if err != nil {
		in.inUse.Unlock()
		return nil, err
	}
	return &conn{instance: in, process: p}, nil
}

// conn sends the set-up before its first message, and so within that one's time limit.
type conn struct {
	instance
	process *process

	once     sync.Once
	setupErr error
}

func (c *conn) End() { c.inUse.Unlock() }

func (c *conn) sendSetup(ctx context.Context) error {
	_, err := c.process.ask(ctx, Request{Op: "setup", Suite: c.setup.Suite, Setup: c.setup.Text})
	if _, answered := errors.AsType[*carrier.Fault](err); answered {
		return fmt.Errorf("%w: %w", carrier.ErrSetupRefused, err)
	}
	return err
}

func (c *conn) Send(ctx context.Context, m carrier.Message) (carrier.Reply, error) {
	c.once.Do(func() { c.setupErr = c.sendSetup(ctx) })
	if c.setupErr != nil {
		return carrier.Reply{Log: c.process.Log()}, c.setupErr
	}
	request := Request{Op: m.Operation.Op, Suite: c.setup.Suite, Input: m.Operation.Input}
	if !m.Operation.Now.IsZero() {
		request.Now = m.Operation.Now.UnixMilli()
	}
	response, err := c.process.ask(ctx, request)
	reply := carrier.Reply{Body: response.Output}
	if err != nil {
		reply.Log = c.process.Log()
	}
	return reply, err
}
