package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/text/shell"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// commandLine returns the command that was given, without some of its flags.
func commandLine(cmd *cobra.Command, without ...string) string {
	words := []string{cmd.CommandPath()}
	for _, arg := range cmd.Flags().Args() {
		words = append(words, shell.Quote(arg))
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(without, flag.Name) {
			words = append(words, flagWords(flag)...)
		}
	})
	return strings.Join(words, " ")
}

// flagWords spells a flag as it would be typed again.
func flagWords(flag *pflag.Flag) (words []string) {
	name, value := "--"+flag.Name, flag.Value.String()
	list, isList := flag.Value.(interface{ GetSlice() []string })
	switch {
	case isList:
		for _, value := range list.GetSlice() {
			words = append(words, name, shell.Quote(value))
		}
		return words
	case flag.Value.Type() != "bool":
		return []string{name, shell.Quote(value)}
	case value == "true":
		return []string{name}
	default:
		return []string{name + "=false"}
	}
}

// repeatLine returns the command that repeats this run, without some of its flags. It leaves the known failures as they are.
func repeatLine(cmd *cobra.Command, without ...string) string {
	return commandLine(cmd, append(without, "write-known-failures", "accept-let-through")...)
}

// sayHowToRepeat gives each failure the command that shows it again: its case alone, if that is enough.
func sayHowToRepeat(report *core.Report, command string) {
	for _, result := range report.Cases {
		switch f := result.Failure; {
		case f == nil:
		case f.NeedsOthers:
			f.Again = command + " --suite " + result.Suite
		case result.Flooded > 0 && !strings.Contains(command, " --thorough"): // alone, it lacks the nonces of the other cases
			f.Again = command + " --thorough --case " + result.ID
		default:
			f.Again = command + " --case " + result.ID
		}
	}
}
