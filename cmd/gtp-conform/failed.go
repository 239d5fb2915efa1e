package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/cli/lastrun"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// checkAndRemember is [check], narrowed if asked to what failed last time. It notes what fails for the next time.
func checkAndRemember(cmd *cobra.Command, spec runner.Spec, opts runner.Options, onlyFailed bool) (_ *core.Report, err error) {
	last := lastrun.Target{spec.Dir, spec.Profile, spec.Hook, spec.Adapter, spec.Client}
	for _, server := range []string{spec.Gate, spec.MCP, spec.MCPHTTP, spec.Directory} {
		last = append(last, withoutSecrets(server)) // a new token makes no new target
	}
	if onlyFailed {
		if opts.Only, err = last.Failed(); err != nil {
			return nil, err
		}
	}
	report, err := check(cmd, spec, opts)
	if onlyFailed && errors.Is(err, runner.ErrNoSelection) {
		return nil, errors.New("no case that failed last time is selected: give the same --suite, --case, --rule and --cases as then")
	}
	if err != nil {
		return nil, err
	}
	report.OnlyFailed = onlyFailed
	_ = last.Remember(report, opts.Narrows() || report.Quick) // a run needs no cache folder, and --failed says if it has none
	return report, nil
}
