package testenv

import (
	"bufio"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// Redis is a real redis-server on loopback that lasts as long as a test. It
// writes a snapshot only when told to SAVE, and loads that on restart.
type Redis struct {
	URL string

	t       testing.TB
	command []string
	process *exec.Cmd
}

// StartRedis starts an empty server, or gives up as [Missing] does.
func StartRedis(t testing.TB) *Redis {
	t.Helper()
	program := Need(t, "redis-server")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	_ = listener.Close() // it was only to find a free port

	r := &Redis{URL: "redis://" + address.String(), t: t, command: []string{
		program, "--bind", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--dir", t.TempDir(), "--save", "",
	}}
	t.Cleanup(r.Kill)
	r.Restart()
	return r
}

// Kill ends the server as a crash would.
func (r *Redis) Kill() {
	if r.process != nil {
		_ = r.process.Process.Kill()
		_ = r.process.Wait() // reports the kill
		r.process = nil
	}
}

// Restart kills the server if it runs, and returns once a new one listens on the same port.
func (r *Redis) Restart() {
	r.t.Helper()
	r.Kill()
	process := exec.Command(r.command[0], r.command[1:]...)
	stdout, err := process.StdoutPipe()
	if err != nil {
		r.t.Fatal(err)
	}
	process.Stderr = process.Stdout
	if err := process.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.process = process

	var log strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			go io.Copy(io.Discard, stdout) //nolint:errcheck // only keeps the pipe from filling
			return
		}
		log.WriteString(lines.Text() + "\n")
	}
	r.t.Fatalf("redis-server did not start:\n%s", &log)
}
