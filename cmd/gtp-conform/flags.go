package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/cli/publish"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// addFilterFlags adds the flags that choose cases.
func addFilterFlags(cmd *cobra.Command, filter *runner.Filter) {
	addFlags(cmd, filterFlags, func(flags *pflag.FlagSet) {
		flags.StringSliceVar(&filter.Suites, "suite", nil, "only the suite `NAME`: "+strings.Join(suiteNames(), ", "))
		flags.StringSliceVar(&filter.Rules, "rule", nil, "only the cases of the rule `ID`")
		flags.StringSliceVar(&filter.IDs, "case", nil, "only the cases whose id matches `GLOB`, such as gtp/commit or '*replay*'")
		flags.StringArrayVar(&filter.Paths, "cases", nil, "the .feature or .json files at `PATH`, instead of the built-in cases")
		flags.BoolVar(&filter.BuiltIn, "built-in", false, "the built-in cases too, beside those of --cases")
	})
	completeWith(cmd, "suite", suiteNames()...)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rule", completeListed("rules", 1)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("case", completeListed("cases", 0)))
}

// addAcceptFlag adds the flag that goes with --write-known-failures.
func addAcceptFlag(cmd *cobra.Command, accept *bool) {
	cmd.Flags().BoolVar(accept, "accept-let-through", false, "with --write-known-failures, also record what is newly let through")
}

func suiteNames() []string { return suite.Names(runner.Suites()) }

func addReportFlag(cmd *cobra.Command, asked *[]string) {
	cmd.Flags().StringArrayVar(asked, "report", nil,
		"also write a report, as `FORMAT:PATH`: "+strings.Join(publish.Formats(), ", ")+"; - is stdout; repeatable")
	var prefixes []string
	for _, format := range publish.Formats() {
		prefixes = append(prefixes, format+":")
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("report", cobra.FixedCompletions(prefixes, cobra.ShellCompDirectiveNoSpace)))
}

// addDialectFlags adds the flags for what each protocol leaves open.
func addDialectFlags(cmd *cobra.Command, settings *core.Settings) {
	for _, s := range runner.Suites() {
		if s.Dialect != nil {
			addFlags(cmd, dialectHeading(s), func(flags *pflag.FlagSet) { s.Dialect(flags, settings) })
		}
	}
}

func dialectHeading(s *suite.Suite) string { return "What " + s.Protocol + " leaves open" }
