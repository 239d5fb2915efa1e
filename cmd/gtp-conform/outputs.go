package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/textfile"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// outputs sends the results of run or matrix to the terminal and to each --report.
type outputs struct{ files []string }

func (o *outputs) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.files, "report", nil, "also write a report, as `FORMAT:PATH`; repeatable")
}

// publish checks that the reports can be written, calls run, and writes its
// results everywhere. It returns the exit code of their conclusion.
func (o *outputs) publish(cmd *cobra.Command, run func() (core.Results, error)) error {
	for _, output := range o.files {
		if format, path, _ := strings.Cut(output, ":"); format != "json" || path == "" {
			return fmt.Errorf("--report takes json:PATH, not %q", output)
		}
	}
	results, err := run()
	if err != nil {
		return err
	}
	for _, output := range o.files {
		var text bytes.Buffer
		err = errors.Join(err, reports.JSON(&text, results), textfile.Write(strings.TrimPrefix(output, "json:"), text.Bytes(), 0o644))
	}
	if err = errors.Join(err, reports.TerminalMatrix(cmd.OutOrStdout(), results.Matrix(), useColour())); err != nil {
		return err
	}
	return exitCode(results.Conclusion().ExitCode())
}
