package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/text/near"
)

// The headings under which a command's help lists its flags, in order. Those of the protocols come last.
const (
	targetFlags     = "The target"
	filterFlags     = "Which cases"
	otherFlags      = "Flags"
	deploymentFlags = "Your own routes and tools"
	transportFlags  = "A server at a URL"
)

const headingKey = "heading"

// addFlags adds the flags that define makes, under a heading.
func addFlags(cmd *cobra.Command, heading string, define func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	flags.SortFlags = false
	define(flags)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{headingKey: {heading}} })
	cmd.Flags().AddFlagSet(flags)
}

func headingOf(flag *pflag.Flag) string {
	return cmp.Or(strings.Join(flag.Annotations[headingKey], ""), otherFlags)
}

// flagsByHeading is the part of a command's help that lists its flags.
func flagsByHeading(all *pflag.FlagSet) string {
	headings := []string{targetFlags, filterFlags, otherFlags, deploymentFlags, transportFlags}
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(headings, headingOf(flag)) {
			headings = append(headings, headingOf(flag))
		}
	})
	var parts []string
	for _, heading := range headings {
		flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
		flags.SortFlags = false
		all.VisitAll(func(flag *pflag.Flag) {
			if headingOf(flag) == heading {
				flags.AddFlag(flag)
			}
		})
		if flags.HasAvailableFlags() {
			parts = append(parts, heading+":\n"+flags.FlagUsagesWrapped(helpWidth))
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

const helpWidth = 110

// improveUsage gives every command its flags under headings, and errors that say what to type.
func improveUsage(root *cobra.Command) {
	cobra.AddTemplateFunc("flagsByHeading", flagsByHeading)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}", "{{flagsByHeading .Flags}}", 1))
	root.SetFlagErrorFunc(flagError)
	eachCommand(root, func(cmd *cobra.Command) { cmd.Flags().SortFlags = false })
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s\nSee `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// flagError says which command has an unknown flag, or what was probably meant.
func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return usageError(cmd, "%v", err)
	}
	name := unknown.GetSpecifiedName()
	var owners, names []string
	eachCommand(cmd.Root(), func(other *cobra.Command) {
		if other.Flags().Lookup(name) != nil {
			owners = append(owners, other.Name())
		}
	})
	if owners != nil {
		return usageError(cmd, "--%s is not a flag of `%s`, but of %s", name, cmd.CommandPath(), strings.Join(owners, ", "))
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return usageError(cmd, "there is no flag --%s%s", name, near.Suggest("--"+name, names))
}

// needsSubcommand is the Args of a command that only has others under it.
func needsSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	names := []string{"--help", "--version"}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return usageError(cmd, "there is no command %q%s", args[0], near.Suggest(args[0], names))
}

// onlyFlags is the Args of a command that takes a target. It does not quote a stray word, which may be part of a secret header.
func onlyFlags(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return usageError(cmd,
		"%s takes only flags: name the target with one, and put a value of several words in quotes, as in --gate 'node gate.js'", cmd.Name())
}

// oneArgument is the Args of a command that needs one thing.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, "name one %s", what)
		}
		return nil
	}
}

// conflict reports the first pair of flags that were both given, and must not be.
func conflict(cmd *cobra.Command, pairs ...[2]string) error {
	for _, pair := range pairs {
		if cmd.Flags().Changed(pair[0]) && cmd.Flags().Changed(pair[1]) {
			return usageError(cmd, "give --%s or --%s, not both", pair[0], pair[1])
		}
	}
	return nil
}

// completeWith offers a flag's values to the shell.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
