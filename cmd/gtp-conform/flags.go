package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// addTargetFlags adds the flags that say what to test and how to reach it.
func addTargetFlags(cmd *cobra.Command, spec *runner.Spec) {
	flags := cmd.Flags()
	flags.Var(&targetFlag{&spec.Hook}, "hook", "a gtp-check style `CMD`, run once for each turn")
	flags.Var(&targetFlag{&spec.Gate}, "gate", "an HTTP gate: a `CMD|URL`")
	flags.Var(&targetFlag{&spec.MCP}, "mcp", "an MCP server: a stdio `CMD|URL` of streamable HTTP")
	flags.Var(&targetFlag{&spec.Adapter}, "adapter", "a `CMD` that speaks for a library, in JSON lines")
	flags.StringVar(&spec.Fixtures, "fixtures", "", "the `DIR` from the fixtures command that a URL was started on")
	flags.StringVar(&spec.Witness, "witness", "", "the `FILE` that a URL was given in GTP_WITNESS")
	flags.StringSliceVar(&spec.With, "with", nil, "declare a `CAPABILITY` of the target, such as body")
	flags.StringSliceVar(&spec.Without, "without", nil, "do not test a `CAPABILITY`, such as clock")
	flags.DurationVar(&spec.Timeout, "timeout", core.DefaultTimeout, "how long to wait for each answer; a server has three times that to start")
	flags.IntVar(&spec.Jobs, "jobs", 0, "how many cases run at once (default twice the number of processors)")
	addTargetsFileFlags(cmd, spec)
	addDeploymentFlags(flags, spec)
	addDialectFlags(flags, &spec.GTP)
}

// targetFlag refuses an empty value, which an unset shell variable would give, and which would test the reference instead.
type targetFlag struct{ value *string }

func (f *targetFlag) String() string { return *f.value }
func (f *targetFlag) Type() string   { return "string" }

func (f *targetFlag) Set(value string) error {
	switch {
	case value == "":
		return errors.New("it is empty")
	case *f.value != "":
		return errors.New("it is given twice; `gtp-conform matrix` tests several targets")
	}
	*f.value = value
	return nil
}

func addDialectFlags(flags *pflag.FlagSet, d *gtp.Dialect) {
	flags.StringVar(&d.DigestAfter, "digest-after", "", "the `LINE` of the GTP base that content-digest follows (default gtp-commit)")
	flags.StringVar(&d.CallMethod, "call-method", "", "the signed `METHOD` of an MCP call (default MCP)")
	flags.StringVar(&d.CallPath, "call-path", "", "the signed `PATH` of an MCP call (default tools/call/{tool})")
	flags.StringVar(&d.AbsentArguments, "absent-arguments", "", "what a call with no arguments hashes: `{}|null|empty|none` (default {})")
}

// addFilterFlags adds the flags that choose cases.
func addFilterFlags(cmd *cobra.Command, filter *runner.Filter) {
	flags := cmd.Flags()
	flags.StringSliceVar(&filter.Suites, "suite", nil, "only the suite `NAME`: "+strings.Join(suiteNames(), ", "))
	flags.StringSliceVar(&filter.Rules, "rule", nil, "only the cases of the rule `ID`")
	flags.StringSliceVar(&filter.IDs, "case", nil, "only the cases whose id matches `GLOB`")
	flags.StringArrayVar(&filter.Paths, "cases", nil, "the .feature or .json files at `PATH`, instead of the built-in cases")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("suite", cobra.FixedCompletions(suiteNames(), cobra.ShellCompDirectiveNoFileComp)))
}

func suiteNames() (names []string) {
	for _, suite := range runner.Suites() {
		names = append(names, suite.Name)
	}
	return names
}

// commandLine returns the command that was given, without some of its flags.
func commandLine(cmd *cobra.Command, without ...string) string {
	var words []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			switch {
			case slices.Contains(without, flag.Name):
			case flag.Value.Type() != "bool":
				words = append(words, "--"+flag.Name, value)
			case value == "true":
				words = append(words, "--"+flag.Name)
			}
		}
	})
	return strings.TrimSpace(cmd.CommandPath() + " " + shellquote.Join(append(cmd.Flags().Args(), words...)...))
}
