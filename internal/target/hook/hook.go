// Package hook tests a gtp-check style command, which is run once for each message.
//
// The hook is given the message on stdin, and its substrate and nonce files in
// GTP_SUBSTRATE and GTP_NONCES. Its exit code and stdout are the reply. Each case
// has a nonce file of its own, so cases can run at once.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// noncesVariable names the file in which a hook keeps seen nonces. Each case has its own.
	noncesVariable = "GTP_NONCES"
	// maxStdout is a thousand times a verdict.
	maxStdout = 1 << 20
	// maxSpareDirs is above the number of cases that usually run at once.
	maxSpareDirs = 256
)

// Command returns a hook.
func Command(command child.Command) carrier.Target { return &hook{command: command} }

type hook struct {
	command child.Command
	// pace is how long its latest run took, of those that were in no race.
	pace atomic.Int64
	// spareDirs holds the emptied folders of cases that are over, since a new one is slow to make.
	spareDirs chan string

	child.Scratch
}

func (h *hook) Start(context.Context) (carrier.Info, error) {
	h.spareDirs = make(chan string, maxSpareDirs)
	return carrier.Info{
		Name: h.command.Line, Carrier: core.Hook,
		SilenceHint: "A hook reads stdin to its end, prints its verdict and exits. Give a server with --gate or --mcp instead.",
	}, nil
}

func (h *hook) Open(_ context.Context, setup carrier.Setup) (carrier.Instance, error) {
	substrate, err := h.File("substrate.json", setup.Text)
	return instance{h, substrate}, err
}

type instance struct {
	*hook
	substrate string
}

func (in instance) Begin(context.Context) (_ carrier.Conn, err error) {
	c := &conn{instance: in, usualRun: time.Duration(in.pace.Load())}
	select {
	case c.dir = <-in.spareDirs:
	default:
		c.dir, err = in.Dir()
	}
	return c, err
}

type conn struct {
	instance
	// dir holds the files of the case, and whatever the hook puts beside them.
	dir      string
	usualRun time.Duration
}

func (c *conn) End() {
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(c.dir, entry.Name())))
	}
	if err == nil { // otherwise it is left for Close
		select {
		case c.spareDirs <- c.dir:
		default:
		}
	}
}

func (c *conn) Send(ctx context.Context, m carrier.Message) (reply carrier.Reply, err error) {
	env, err := c.prepare(m.Hook)
	if err != nil {
		return reply, &carrier.Trouble{Err: err}
	}
	began, output := time.Now(), make(chan []byte, 1)
	process, err := c.command.Start(env, func(p *child.Process, stdout io.Reader) {
		text, _ := io.ReadAll(io.LimitReader(stdout, maxStdout+1)) // it is cut off only once the hook has ended
		if len(text) > maxStdout {
			go p.Stop()
		}
		output <- text
	})
	if err != nil {
		return reply, err
	}
	defer context.AfterFunc(ctx, process.Stop)()
	if m.Race != nil {
		c.awaitRivals(ctx, m.Race)
	}
	_, _ = process.Stdin.Write(m.Hook.Stdin) // a hook need not read it
	_ = process.Stdin.Close()
	<-process.Done()
	if m.Race == nil && ctx.Err() == nil {
		c.pace.Store(int64(time.Since(began)))
	}

	reply = carrier.Reply{Status: process.State().ExitCode(), Log: process.Log()}
	if len(output) > 0 {
		reply.Body = <-output
	}
	switch {
	case len(reply.Body) > maxStdout:
		return reply, fmt.Errorf("flooded stdout: more than %d MiB", maxStdout>>20)
	case reply.Status == 126 || reply.Status == 127: // a shell's way to say that it could not run the program
		return reply, &core.Unreachable{Err: fmt.Errorf("cannot start %q: %v", c.command.Line, process.State()), Log: reply.Log}
	}
	return reply, ctx.Err()
}

// awaitRivals holds back a hook's stdin until all in its race have had time to
// start. Otherwise the first is often done before the second reads a nonce.
func (c *conn) awaitRivals(ctx context.Context, race *carrier.Race) {
	headStart := c.usualRun * time.Duration(1+race.Size/runtime.GOMAXPROCS(0))
	if deadline, ok := ctx.Deadline(); ok {
		headStart = min(headStart, deadline.Sub(race.Began)/4)
	}
	select {
	case <-time.After(time.Until(race.Began.Add(headStart))):
	case <-ctx.Done():
	}
}

// prepare writes the files of one run, and returns its variables.
func (c *conn) prepare(run *carrier.HookRun) (map[string]string, error) {
	env := map[string]string{child.SubstrateVariable: c.substrate, noncesVariable: filepath.Join(c.dir, "nonces.json")}
	if run.Nonces != nil {
		if err := os.WriteFile(env[noncesVariable], run.Nonces, 0o600); err != nil {
			return nil, err
		}
	}
	if run.Substrate != nil {
		file, err := os.CreateTemp(c.dir, "substrate-*.json")
		if err != nil {
			return nil, err
		}
		_, err = file.Write(run.Substrate)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		env[child.SubstrateVariable] = file.Name()
	}
	maps.Copy(env, run.Env)
	if env[noncesVariable] == "" { // a hook may then choose a file, which must not be the user's own
		env["XDG_STATE_HOME"] = c.dir
	}
	return env, nil
}
