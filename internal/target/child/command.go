// Package child runs the commands that are tested, and always stops them whole.
//
// [Parse] reads a command line, and [Command.Start] runs it as a [Process] in a
// process group of its own. [Lines] is a process that answers JSON lines, as
// adapters and MCP servers do. A [Keeper] starts a server again when it has
// ended, and counts its crashes. [Scratch] owns a target's temporary files.
package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/gtp-conform/gtp-conform/runner/core"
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
	words, err := split(line, runtime.GOOS)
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
	for _, operator := range []string{"|", "&", "&&", "||", ">", "<"} {
		if slices.Contains(words, operator) {
			return Command{}, fmt.Errorf("the command %q is not run by a shell, so %q means nothing: wrap it in sh -c", line, operator)
		}
	}
	return Command{Line: line, Dir: dir, env: words[:program], words: words[program:]}, nil
}

// split returns the words of a command. On Windows a backslash separates folders, so it escapes only a double quote.
func split(line, system string) ([]string, error) {
	if system == "windows" {
		line = keepBackslashes(line)
	}
	return shellquote.Split(line)
}

// keepBackslashes escapes each backslash that is neither between single quotes nor before a double quote.
func keepBackslashes(line string) string {
	var kept strings.Builder
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != '\'' && strings.HasPrefix(line[i:], `\"`):
			kept.WriteByte(c)
			i++
		case quote != '\'' && c == '\\':
			kept.WriteByte(c)
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
		kept.WriteByte(line[i])
	}
	return kept.String()
}

// prepare returns the command with the user's environment and then env, where an empty value unsets a variable.
func (c Command) prepare(env map[string]string) *exec.Cmd {
	cmd := exec.Command(c.words[0], c.words[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = slices.DeleteFunc(append(os.Environ(), c.env...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, overridden := env[name]
		return overridden
	})
	for name, value := range env {
		if value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	ownGroup(cmd)
	return cmd
}

var hostAndPort = regexp.MustCompile(`^[^/\\]+:\d+(/|$)`)

// unstartable explains why the command's program could not be run.
func (c Command) unstartable(err error) error {
	program := c.words[0]
	hint := "The first word must be a program on PATH, or the path of an executable file such as ./check."
	if _, missing := os.Stat(filepath.Join(c.Dir, program)); !errors.Is(missing, os.ErrNotExist) {
		hint = fmt.Sprintf("Name what runs it, as in 'node %s', or make it executable and give its path, as in ./check.", program)
	} else if hostAndPort.MatchString(program) {
		hint = fmt.Sprintf("If that is a server's address, give it as a URL: http://%s.", program)
	}
	return &core.Unreachable{Err: fmt.Errorf("cannot start %q: %w", c.Line, err), Hint: hint}
}
