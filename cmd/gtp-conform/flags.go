package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/cli/publish"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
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

func suiteNames() (names []string) {
	for _, suite := range runner.Suites() {
		names = append(names, suite.Name)
	}
	return names
}

func addReportFlag(cmd *cobra.Command, asked *[]string) {
	cmd.Flags().StringArrayVar(asked, "report", nil,
		"also write a report, as `FORMAT:PATH`: "+strings.Join(publish.Formats(), ", ")+"; - is stdout; repeatable")
	var prefixes []string
	for _, format := range publish.Formats() {
		prefixes = append(prefixes, format+":")
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("report", cobra.FixedCompletions(prefixes, cobra.ShellCompDirectiveNoSpace)))
}

func addDialectFlags(cmd *cobra.Command, d *gtp.Dialect) {
	addFlags(cmd, dialectFlags, func(flags *pflag.FlagSet) {
		flags.StringVar(&d.DigestAfter, "digest-after", "", "the `LINE` of the signature base that content-digest follows (default gtp-commit)")
		flags.StringVar(&d.CallMethod, "call-method", "", "the signed `METHOD` of an MCP call (default MCP)")
		flags.StringVar(&d.CallPath, "call-path", "", "the signed `PATH` of an MCP call (default tools/call/{tool})")
		flags.StringVar(&d.AbsentArguments, "absent-arguments", "",
			"the `FORM` in which absent arguments are hashed: {}, null, empty or none (default {})")
	})
}
