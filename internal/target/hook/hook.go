// Package hook tests a gtp-check style command, which is run once for each message.
package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/child"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// NoncesVariable names the file in which a hook keeps seen nonces. Each case has its own.
const NoncesVariable = "GTP_NONCES"

// maxStdout is a thousand times a verdict.
const maxStdout = 1 << 20

// Target is a hook command.
type Target struct {
	Command child.Command

	child.Scratch
}

// Start implements [core.Target].
func (t *Target) Start(context.Context) (core.Info, error) {
	return core.Info{Name: t.Command.Line, Carrier: core.Hook}, nil
}

// Open implements [core.Target].
func (t *Target) Open(_ context.Context, setup core.Setup) (core.Instance, error) {
	env, err := t.Files(setup)
	return &instance{target: t, substrate: env[child.SubstrateVariable]}, err
}

type instance struct {
	target    *Target
	substrate string
}

func (in *instance) Witness() string { return "" }

func (in *instance) Begin(context.Context) (core.Conn, error) {
	dir, err := in.target.Dir()
	return &conn{instance: in, dir: dir}, err
}

type conn struct {
	*instance
	dir      string
	inFlight atomic.Int32
}

func (c *conn) End() { _ = os.RemoveAll(c.dir) } // Close tries again

func (c *conn) Send(ctx context.Context, m core.Message) (core.Reply, error) {
	c.inFlight.Add(1)
	defer c.inFlight.Add(-1)
	stdin := io.MultiReader(startingLine{c, time.Now().Add(headStart)}, bytes.NewReader(m.Hook.Stdin))
	env, err := c.prepare(m.Hook)
	if err != nil {
		return core.Reply{}, err
	}
	stdout := &bounded{full: make(chan struct{})}
	process, err := c.target.Command.Start(env, stdin, stdout)
	if err != nil {
		return core.Reply{}, err
	}
	select {
	case <-process.Done():
	case <-stdout.full:
	case <-ctx.Done():
		err = ctx.Err()
	}
	process.Kill()
	reply := core.Reply{Status: process.State().ExitCode(), Body: stdout.text, Log: process.Log()}
	switch {
	case len(stdout.text) > maxStdout:
		return reply, fmt.Errorf("flooded stdout: more than %d MiB", maxStdout>>20)
	case reply.Status == 126 || reply.Status == 127: // a shell's way to say that it could not run the program
		return reply, &core.Unreachable{Err: fmt.Errorf("cannot start %q: %v", c.target.Command.Line, process.State()), Log: reply.Log}
	}
	return reply, err
}

// headStart is about what eight Node processes take to start on two cores.
const headStart = 400 * time.Millisecond

// startingLine is empty, and holds back the stdin of hooks that run at once until all
// have had time to start. Otherwise the first is often done before the second reads a nonce.
type startingLine struct {
	conn *conn
	off  time.Time
}

func (s startingLine) Read([]byte) (int, error) {
	if s.conn.inFlight.Load() > 1 {
		time.Sleep(time.Until(s.off))
	}
	return 0, io.EOF
}

// prepare writes the files of one run, and returns its variables.
func (c *conn) prepare(run *core.HookRun) (map[string]string, error) {
	env := map[string]string{child.SubstrateVariable: c.substrate, NoncesVariable: filepath.Join(c.dir, "nonces.json")}
	if run.Nonces != nil {
		if err := os.WriteFile(env[NoncesVariable], run.Nonces, 0o600); err != nil {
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
	return env, nil
}

// bounded keeps what is written to it, and closes full when that passes maxStdout.
type bounded struct {
	text []byte
	full chan struct{}
}

func (b *bounded) Write(p []byte) (int, error) {
	if len(b.text) <= maxStdout {
		if b.text = append(b.text, p...); len(b.text) > maxStdout {
			close(b.full)
		}
	}
	return len(p), nil
}
