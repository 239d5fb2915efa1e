package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestParse(t *testing.T) {
	c, err := Parse(`A=1 B='x y' ./a=b "two words" $HOME C=3`, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"A=1", "B=x y"}, c.env)
	assert.Equal(t, []string{"./a=b", "two words", "$HOME", "C=3"}, c.words)

	for line, problem := range map[string]string{"": "no program", "A=1": "no program", `node "a`: "Unterminated", "cd x && make": "sh -c"} {
		_, err := Parse(line, "")
		assert.ErrorContains(t, err, problem, line)
	}
}

func script(t *testing.T, text string) Command {
	c, err := Parse("OWN=own "+shellquote.Join(testenv.Need(t, "sh"), "-c", text), t.TempDir())
	require.NoError(t, err)
	return c
}

func TestEnvironmentAndFolder(t *testing.T) {
	for _, name := range []string{"KEPT", "REPLACED", "UNSET"} {
		t.Setenv(name, "user's")
	}
	c := script(t, `echo $OWN $KEPT $REPLACED ${UNSET-unset} > seen`)
	p, err := c.Start(map[string]string{"REPLACED": "ours", "UNSET": ""}, nil)
	require.NoError(t, err)
	<-p.Done()
	seen, err := os.ReadFile(filepath.Join(c.Dir, "seen"))
	require.NoError(t, err)
	assert.Equal(t, "own user's ours unset\n", string(seen))
}

func TestLogKeepsItsEnd(t *testing.T) {
	var log Log
	for i := range 5000 {
		fmt.Fprintln(&log, i)
	}
	assert.Len(t, log.String(), maxLog)
	assert.True(t, strings.HasSuffix(log.String(), "4998\n4999\n"))
}

func startLines(t *testing.T, text string) *Lines {
	lines, err := script(t, text).StartLines(nil, byID)
	require.NoError(t, err)
	t.Cleanup(lines.Stop)
	return lines
}

// byID takes a line for an answer if it has an id, and for an unaddressed one if it is "?".
func byID(line []byte) Line {
	var answer struct{ ID json.RawMessage }
	_ = json.Unmarshal(line, &answer)
	return Line{Answers: string(answer.ID), Unaddressed: string(line) == "?"}
}

func withID(id int64) []byte { return fmt.Appendf(nil, `{"id":%d}`, id) }

func TestAnswersArePairedByID(t *testing.T) {
	lines := startLines(t, `read a; read b; printf "\357\273\277"; echo hello; echo "$b"; printf '%s\r\n' "$a"; read c`)
	var asking sync.WaitGroup
	for range 2 {
		asking.Go(func() {
			var sent []byte
			answer, err := lines.Ask(t.Context(), func(id int64) []byte { sent = withID(id); return sent })
			assert.Equal(t, string(sent), string(answer), err)
		})
	}
	asking.Wait()
	assert.Contains(t, lines.Log(), "[stdout] hello\n")
}

func TestUnaddressedAnswerGoesToTheRequestThatIsLeft(t *testing.T) {
	var p pending
	_, first := p.add()
	_, second := p.add()
	p.answerUnaddressed([]byte("?"))
	_, later := p.add()
	assert.Empty(t, first, "either request may be the one")
	require.NoError(t, p.answer("1.0", []byte("one")))
	assert.Equal(t, []string{"one", "?"}, []string{string(<-first), string(<-second)})
	assert.Empty(t, later)
}

func TestOutputThatFollowsTheEndIsRead(t *testing.T) {
	var output []byte
	p, err := script(t, "exec 3<&0; (read go <&3; echo late) & exit").Start(nil,
		func(_ *Process, stdout io.Reader) { output, _ = io.ReadAll(stdout) })
	require.NoError(t, err)
	<-p.exited
	p.Tell(nil)
	<-p.Done()
	assert.Equal(t, "late\n", string(output))
}

func TestCommandThatCannotStartGetsAHint(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "gate.mjs"), nil, 0o600))
	for line, hint := range map[string]string{"gate.mjs": "'node gate.mjs'", "localhost:8080": "http://localhost:8080", "./absent": "on PATH"} {
		c, err := Parse(line, dir)
		require.NoError(t, err)
		_, err = c.Start(nil, nil)
		var unreachable *core.Unreachable
		require.ErrorAs(t, err, &unreachable)
		assert.Contains(t, unreachable.Hint, hint)
	}
}

func TestAskEndsAWriteThatIsNeverRead(t *testing.T) {
	lines := startLines(t, "sleep 60")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := lines.Ask(ctx, func(int64) []byte { return make([]byte, 4<<20) })
	require.ErrorIs(t, err, context.DeadlineExceeded)
	<-lines.Done()
	assert.Nil(t, lines.Crash(), "it was stopped, and did not end by itself")
}

func TestClosedStdoutIsNotWaitedFor(t *testing.T) {
	_, err := startLines(t, "exec >&-; sleep 60").Ask(t.Context(), withID)
	assert.EqualError(t, err, "the target closed its stdout: it went on running")
}

func TestCrashIsSeenThoughAnotherGroupHoldsThePipes(t *testing.T) {
	// The grandchild ends when the runner closes stdin.
	lines := startLines(t,
		"read a; exec 3<&0; "+testenv.Need(t, "setsid")+" sh -c ': > left; read b <&3' & until [ -e left ]; do sleep 0.01; done; exit 7")
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	_, err := lines.Ask(ctx, withID)
	assert.Equal(t, &carrier.Crash{What: "ended", How: "exit status 7"}, err)
}

func TestKeeperCountsCrashesButNotStops(t *testing.T) {
	keeper := Keeper[*Lines]{Launch: func(context.Context) (*Lines, error) { return startLines(t, "read a; exit 3"), nil }}
	for _, end := range []func(*Lines){func(l *Lines) { l.Process.Stop() }, func(l *Lines) { l.Tell(nil) }, (*Lines).Stop} {
		lines, err := keeper.Get(t.Context())
		require.NoError(t, err)
		end(lines)
		<-lines.Done()
	}
	count, latest := keeper.Crashes()
	assert.Equal(t, 1, count)
	assert.Equal(t, "exit status 3", latest.How)
}

func TestKeeperGivesUpOnlyAfterAFairTry(t *testing.T) {
	launches := 0
	keeper := Keeper[*Lines]{Launch: func(context.Context) (*Lines, error) {
		launches++
		return nil, errors.New("no")
	}}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, ctx := range []context.Context{interrupted, t.Context(), t.Context()} {
		_, err := keeper.Get(ctx)
		require.Error(t, err)
	}
	assert.Equal(t, 2, launches)
}
