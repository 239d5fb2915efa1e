//go:build unix

// Command bench measures the reference beside its peers, and prints a Markdown
// table. Run it with `make bench`, which builds the binaries that it times.
//
// Both sides of a row take turns in one run, so that a busy machine slows them
// alike. Each figure is the median of several rounds.
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// fewRounds are for whole runs, which take seconds.
	rounds, fewRounds = 7, 3
	// batch is how many messages one round checks: each of 100 keys is used 40 times.
	batch = 4000
)

// groups are run in order. Arguments choose some of them.
var groups = []struct {
	name string
	run  func()
}{
	{"memory", memory}, {"suites", suites},
	{"slow-gate", slowServer("--gate", "gate", "../gtp-node/gate.mjs")},
	{"slow-mcp", slowServer("--mcp", "MCP server", "../gtp-node/mcp-server.mjs")},
	{"first-failure", firstFailure}, {"routes", routes}, {"fuzz", fuzzing}, {"hook", hooks}, {"overhead", overhead},
	{"rfc9421", rfc9421}, {"web-bot-auth", agents}, {"gtp", turns}, {"receipt", receipts},
}

func main() {
	if len(os.Args) == 3 && os.Args[1] == forgetfulCommand {
		serveForgetful(os.Args[2])
	}
	check(os.Unsetenv("NODE_EXTRA_CA_CERTS")) // reading them doubles the time that Node takes to start
	fmt.Println("| What | Ours | Beside | Theirs | Ratio | Goal |\n|---|--:|---|--:|--:|---|")
	for _, group := range groups {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], group.name) {
			group.run()
		}
	}
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// side runs one round, and returns what one operation took.
type side func() time.Duration

// timing returns the side that calls prepare, untimed, and then times n calls of what it returns.
func timing(n int, prepare func() (do func(i int) error)) side {
	return func() time.Duration {
		do := prepare()
		start := time.Now()
		for i := range n {
			check(do(i))
		}
		return time.Since(start) / time.Duration(n)
	}
}

func medians(sides ...side) []time.Duration { return mediansOf(rounds, sides...) }

// mediansOf lets the sides take turns. A first round that is slow for being cold does not move a median.
func mediansOf(rounds int, sides ...side) []time.Duration {
	times := make([][]time.Duration, len(sides))
	for range rounds {
		for i, s := range sides {
			times[i] = append(times[i], s())
		}
	}
	middle := make([]time.Duration, len(sides))
	for i := range times {
		middle[i] = slices.Sorted(slices.Values(times[i]))[rounds/2]
	}
	return middle
}

// faster prints a row whose goal is to be so many times as fast as a peer.
func faster(what string, ours time.Duration, peer string, theirs time.Duration, goal float64) {
	ratio := float64(theirs) / float64(ours)
	row(what, brief(ours), peer, brief(theirs), fmt.Sprintf("%.2f× as fast", ratio), verdict(fmt.Sprintf("%g×", goal), ratio >= goal))
}

// costs prints a row whose goal is to cost at most so much of something else. A goal of 0 is none.
func costs(what string, ours time.Duration, measure string, theirs time.Duration, goal float64) {
	ratio, met := float64(ours)/float64(theirs), ""
	if goal > 0 {
		met = verdict(fmt.Sprintf("≤ %g", goal), ratio <= goal)
	}
	row(what, brief(ours), measure, brief(theirs), fmt.Sprintf("%.2f of it", ratio), met)
}

func verdict(goal string, met bool) string {
	if met {
		return goal + ": met"
	}
	return goal + ": **missed**"
}

func brief(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.1f µs", d.Seconds()*1e6)
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
