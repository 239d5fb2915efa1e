// Command mutants measures the power of the suites. It breaks the reference one
// way at a time, and asks whether any conformance case notices. docs/power.md
// has the method. Run it from the root of the module:
//
//	go run ./internal/tools/mutants [-v] [-write-quick] [PREFIX...]
//
// A prefix, such as "httpsig." or "gtp.Decide", keeps the mutants whose names start with it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/quick"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const reasonsFile = "internal/tools/mutants/survivors.txt"

// measured lists the packages that are mutated.
var measured = []string{
	"./reference/canon", "./reference/gtp", "./reference/gtp/gtpmcp",
	"./reference/httpsig", "./reference/internal/sfv",
	"./reference/webbotauth", "./reference/receipt",
}

// unmeasured lists the files of those packages that judge no message: they read keys, or are conveniences for Go callers.
var unmeasured = []string{
	"httpsig/jwk.go", "httpsig/key.go", "httpsig/nethttp.go", "httpsig/signer.go", "gtp/transport.go", "webbotauth/transport.go",
}

// dialectFiles are those whose code a dialect of GTP for MCP changes.
var dialectFiles = []string{"base.go", "call.go", "dialect.go", "gtpmcp.go"}

// targets are the ways to run the reference, cheapest first.
var targets = []*target{
	{spec: runner.Spec{Adapter: "gtp-conform serve adapter"}},
	{spec: runner.Spec{Adapter: "gtp-conform serve adapter", With: []string{"agentsig"}}, suites: []string{"web-bot-auth"}},
	{spec: runner.Spec{Adapter: "gtp-conform serve adapter", With: []string{"draft-01"}}, suites: []string{"web-bot-auth"}},
	{spec: runner.Spec{Gate: "gtp-conform serve gate", With: []string{"body", "clock"}}, suites: []string{"gtp"}},
	{
		spec:   runner.Spec{Gate: "gtp-conform serve gate", With: []string{"body", "replay", "freshness", "legacy", "ecdsa", "permissive"}},
		suites: []string{"web-bot-auth"},
	},
	{spec: runner.Spec{MCP: "gtp-conform serve mcp", With: []string{"clock"}}, suites: []string{"gtp-mcp", "gtp"}},
	{spec: runner.Spec{
		MCP: "gtp-conform serve mcp --absent-arguments none --digest-after @path", Without: []string{"clock"},
		Settings: core.Settings{GTP: gtp.Dialect{AbsentArguments: "none", DigestAfter: "@path"}},
	}, suites: []string{"gtp-mcp"}, files: dialectFiles},
	{spec: runner.Spec{
		MCP: "gtp-conform serve mcp --absent-arguments empty --call-path /{tool}", Without: []string{"clock"},
		Settings: core.Settings{GTP: gtp.Dialect{AbsentArguments: "empty", CallPath: "/{tool}"}},
	}, suites: []string{"gtp-mcp"}, files: dialectFiles},
	{spec: runner.Spec{MCP: "gtp-conform serve mcp --suite receipt-guard"}, suites: []string{"receipt-guard"}},
	{spec: runner.Spec{Hook: "gtp-check", With: []string{"clock"}}, suites: []string{"gtp"}},
}

func main() {
	verbose := flag.Bool("v", false, "list each mutant with the case that killed it")
	write := flag.Bool("write-quick", false, "choose the cases of a quick run again")
	flag.Parse()
	debug.SetGCPercent(400) // the cases stay on the heap, and little else does
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	clean, err := run(ctx, flag.Args(), *verbose, *write)
	stop()
	if err != nil {
		fmt.Fprint(os.Stderr, "mutants: ", reports.Error(err))
		os.Exit(2)
	} else if !clean {
		os.Exit(1)
	}
}

func run(ctx context.Context, prefixes []string, verbose, write bool) (clean bool, err error) {
	if write && len(prefixes) > 0 {
		return false, errors.New("-write-quick needs every mutant, so it takes no prefix")
	}
	text, err := textfile.Read(reasonsFile)
	if err != nil {
		return false, err
	}
	excuses, err := parseReasons(string(text))
	if err != nil {
		return false, fmt.Errorf("%s: %w", reasonsFile, err)
	}
	bin, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(bin) //nolint:errcheck // scratch
	mutants, err := build(ctx, bin, measured, []string{"./cmd/gtp-conform", "./cmd/gtp-check"})
	if err != nil {
		return false, err
	}
	rounds, err := plan(bin)
	if err != nil {
		return false, err
	}
	all := slices.Clone(mutants)

	unwanted := func(name string) bool {
		return len(prefixes) > 0 && !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	maps.DeleteFunc(excuses, func(name string, _ kind) bool { return unwanted(name) })
	mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return unwanted(m.name) })
	if len(mutants) == 0 {
		return false, fmt.Errorf("no mutant's name starts with any of %q", prefixes)
	}

	fmt.Fprintln(os.Stderr, "Finding the cases that reach each mutant.")
	if err := each(ctx, len(rounds), func(ctx context.Context, i int) error { return rounds[i].trace(ctx, all) }); err != nil {
		return false, err
	}
	fmt.Fprintf(os.Stderr, "Running %d mutants.\n", len(mutants))
	verdicts := make([]verdict, len(mutants))
	err = each(ctx, len(mutants), func(ctx context.Context, i int) (err error) {
		verdicts[i], err = hunt(ctx, mutants[i])
		if verbose && err == nil {
			fmt.Println(verdicts[i])
		}
		return err
	})
	if err != nil {
		return false, err
	}
	if clean = report(os.Stdout, verdicts, excuses); len(prefixes) > 0 {
		return clean, nil
	}
	covered, listed := coverages(rounds, verdicts), quick.Listed()
	if write {
		listed = chooseQuick(covered)
		err = os.WriteFile(quickFile, quickText(listed), 0o644)
	}
	return reportQuick(os.Stdout, covered, listed) && clean, err
}

// plan returns a round for each suite of each target. The rounds of a suite share its cases.
func plan(bin string) (rounds []*round, err error) {
	selections, err := runner.Select(runner.Filter{}, nil)
	for i, s := range selections {
		undiagnosed := *s.Suite // it does not matter why a mutant refuses everything
		undiagnosed.Diagnose = nil
		selections[i].Suite = &undiagnosed
		selections[i].Cases = slices.DeleteFunc(s.Cases, func(c suite.Case) bool { return c.Continuation != nil }) // sizes and histories
	}
	for _, t := range targets {
		t.spec.Dir = bin
		for _, s := range selections {
			if t.suites == nil || slices.Contains(t.suites, s.Suite.Name) {
				t.rounds = append(t.rounds, &round{target: t, suite: s.Suite, cases: s.Cases})
			}
		}
		rounds = append(rounds, t.rounds...)
	}
	return rounds, err
}

// each does n jobs, two for each processor at a time, since each mostly waits for a child.
func each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	jobs, running := errgroup.WithContext(ctx)
	jobs.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i := 0; i < n && running.Err() == nil; i++ {
		jobs.Go(func() error { return do(running, i) })
	}
	return cmp.Or(jobs.Wait(), ctx.Err())
}
