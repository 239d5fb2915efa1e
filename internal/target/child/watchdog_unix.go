//go:build unix

package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// watchdogScript keeps the last line of its stdin, which lists process groups. When
// stdin closes the runner has gone, however it ended, and those groups are stopped.
const watchdogScript = `
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 1
for group in $groups; do kill -s KILL -- "-$group"; done`

// orphans stops the commands that a killed runner leaves behind.
var orphans watchdog

// watchdog is a shell that outlives the runner. Where there is no shell, there is none.
type watchdog struct {
	mu     sync.Mutex
	stdin  io.Writer
	groups []string
}

func (w *watchdog) watch(p *os.Process) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stdin == nil {
		w.stdin = startWatchdog()
	}
	w.tell(append(w.groups, strconv.Itoa(p.Pid)))
}

func (w *watchdog) forget(p *os.Process) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tell(slices.DeleteFunc(w.groups, func(group string) bool { return group == strconv.Itoa(p.Pid) }))
}

func (w *watchdog) tell(groups []string) {
	w.groups = groups
	_, _ = fmt.Fprintln(w.stdin, strings.Join(groups, " ")) // it fails only if someone has killed the watchdog
}

func startWatchdog() io.Writer {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "gtp-conform-watchdog")
	cmd.Dir = "/"
	ownGroup(cmd) // a signal to the runner's group must not reach it
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return io.Discard
	}
	return stdin
}
