// Command gtp-conform checks verifiers of signed agent requests against their protocols.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/version"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// exitCode is the error of a command that has already said what happened.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit %d", int(e)) }

const couldNotRun = 2

// exitWith returns the error, or else the conclusion's exit code.
func exitWith(conclusion core.Conclusion, err error) error {
	return cmp.Or(err, error(exitCode(conclusion.ExitCode())))
}

func main() { os.Exit(run()) }

func run() int {
	// With SIGPIPE caught, `gtp-conform run | head` still stops its children.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := rootCommand().ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprint(os.Stderr, "gtp-conform: ", reports.Error(err))
		return couldNotRun
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gtp-conform",
		Short: "Check verifiers of signed agent requests against their protocols",
		Long: `gtp-conform tells you whether a verifier is right and, if not, what to fix.

Exit 0: it conforms. Exit 1: it does not. Exit 2: it could not be tested.`,
		Example: `  gtp-conform run                          the built-in reference
  gtp-conform run --hook 'node check.js'   your hook
  gtp-conform run --gate 'node gate.js'    your HTTP gate
  gtp-conform init node                    a starter adapter for your library, and a CI workflow`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          needsSubcommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.AddCommand(
		runCommand(),
		fuzzCommand(),
		matrixCommand(),
		listCommand(),
		profileCommand(),
		fixturesCommand(),
		signCommand(),
		explainCommand(),
		listenCommand(),
		serveCommand(),
		initCommand(),
	)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	eachCommand(completion, func(cmd *cobra.Command) {
		cmd.Example = `  source <(gtp-conform completion bash)
  source <(gtp-conform completion zsh)
  gtp-conform completion fish | source
  gtp-conform completion powershell | Out-String | Invoke-Expression`
	})
	improveUsage(root)
	return root
}
