// Package child runs the commands that are tested, and always stops them whole.
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// grace is how long a process has to end after it is asked to.
	grace = time.Second
	// dying is how long after closing its sockets a process may still be seen to end.
	dying = 200 * time.Millisecond
	// maxLog is how much of the end of stderr is kept.
	maxLog = 8 << 10
)

// Command is a command line that has been split into words.
type Command struct {
	// Line is the command as the user gave it.
	Line string
	// Dir is where it runs, or empty for the user's directory.
	Dir string

	env, words []string
}

// Parse splits a command as a shell would, leading NAME=value words included. Nothing is expanded.
func Parse(line, dir string) (Command, error) {
	words, err := shellquote.Split(line)
	if err != nil {
		return Command{}, fmt.Errorf("the command %q: %w", line, err)
	}
	program := slices.IndexFunc(words, func(word string) bool {
		name, _, assigns := strings.Cut(word, "=")
		return !assigns || strings.ContainsAny(name, `/\.`)
	})
	if program < 0 {
		return Command{}, fmt.Errorf("the command %q names no program", line)
	}
	if at := slices.IndexFunc(words, func(word string) bool { return slices.Contains([]string{"|", "&&", "||", ">", "<"}, word) }); at >= 0 {
		return Command{}, fmt.Errorf("the command %q is not run by a shell, so %q means nothing: wrap it in sh -c", line, words[at])
	}
	return Command{Line: line, Dir: dir, env: words[:program], words: words[program:]}, nil
}

// Process is a running command and everything that it has started.
type Process struct {
	cmd     *exec.Cmd
	log     tail
	done    chan struct{}
	stopped atomic.Bool
}

// Start runs the command in a process group of its own, with the user's
// environment and then env, where an empty value unsets a variable. With a nil
// stdout, that joins stderr in the log.
func (c Command) Start(env map[string]string, stdin io.Reader, stdout io.Writer) (*Process, error) {
	p := &Process{cmd: exec.Command(c.words[0], c.words[1:]...), done: make(chan struct{})}
	p.cmd.Env = slices.DeleteFunc(append(os.Environ(), c.env...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, overridden := env[name]
		return overridden
	})
	for name, value := range env {
		if value != "" {
			p.cmd.Env = append(p.cmd.Env, name+"="+value)
		}
	}
	if stdout == nil {
		stdout = &p.log
	}
	p.cmd.Dir, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = c.Dir, stdin, stdout, &p.log
	p.cmd.WaitDelay = dying // a grandchild may hold the pipes open
	ownGroup(p.cmd)
	if err := p.cmd.Start(); err != nil {
		return nil, &core.Unreachable{
			Err:  fmt.Errorf("cannot start %q: %w", c.Line, err),
			Hint: "The first word must be a program on PATH, or the path of an executable file such as ./check.",
		}
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		killGroup(p.cmd.Process)
		close(p.done)
	}()
	return p, nil
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Ended reports whether the process has ended, or has been told to.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return p.stopped.Load()
	}
}

// State says how the process ended. Call it only after Done.
func (p *Process) State() *os.ProcessState { return p.cmd.ProcessState }

// Log returns the end of what the process has written to stderr.
func (p *Process) Log() string { return p.log.String() }

// Stop asks the process to end, and kills it if it does not.
func (p *Process) Stop() { p.stopAfter(func() {}) }

// stopAfter is Stop with another way to ask first, to which ending is no crash.
func (p *Process) stopAfter(ask func()) {
	if !p.Ended() {
		p.stopped.Store(true)
		ask()
		interruptGroup(p.cmd.Process)
	}
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
	}
}

// Kill ends the process at once, and waits for that.
func (p *Process) Kill() {
	select {
	case <-p.done:
	default:
		p.stopped.Store(true)
		killGroup(p.cmd.Process)
		<-p.done
	}
}

// Crash says how the process ended, if it has done so by itself.
func (p *Process) Crash() *core.Crash {
	if !p.Ended() || p.stopped.Load() {
		return nil
	}
	return &core.Crash{How: p.State().String(), Log: p.Log()}
}

// Explain turns an error in talking to the process into a [*core.Crash] if the process has ended by itself.
func (p *Process) Explain(err error) error {
	select {
	case <-p.done:
	case <-time.After(2 * dying):
		return err
	}
	if crash := p.Crash(); crash != nil {
		return crash
	}
	return errors.New("the target was stopped: another case had timed out")
}

// tail keeps the last maxLog bytes written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-maxLog):]...)
	if len(t.text) > 2*maxLog {
		t.text = append(t.text[:0], t.text[len(t.text)-maxLog:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text[max(0, len(t.text)-maxLog):])
}
