package main

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
)

func listCommand() *cobra.Command {
	var filter runner.Filter
	cmd := &cobra.Command{
		Use:   "list [cases|rules|capabilities|steps]",
		Short: "List the cases, the rules, the capabilities or the steps",
		Long: `List prints a line for each case, unless it is told what else to list.

In the form of a step, (a|b) is a choice, [a] is optional, N is a number and … is any text.
Below each form are examples.`,
		Example: `  gtp-conform list --rule GTP-009
  gtp-conform list rules --suite gtp
  gtp-conform list capabilities
  gtp-conform list steps --suite web-bot-auth`,
		ValidArgs: []string{"cases", "rules", "capabilities", "steps"},
		RunE: func(cmd *cobra.Command, args []string) error {
			what := strings.Join(args, " ")
			if what != "" && !slices.Contains(cmd.ValidArgs, what) {
				return usageError(cmd, "list takes cases, rules, capabilities or steps, not %q; --suite, --rule and --case choose among them", what)
			}
			rows, err := listed(filter, what)
			out := bufio.NewWriter(cmd.OutOrStdout())
			columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			for _, row := range rows {
				fmt.Fprintln(columns, strings.Join(row, "\t"))
			}
			_, _ = columns.Flush(), out.Flush() // a reader such as head may have seen enough
			return err
		},
	}
	addFilterFlags(cmd, &filter)
	addProfileFlag(cmd.Flags(), &filter.Profile)
	return cmd
}

// listed returns a row for each case, rule, capability or step.
func listed(filter runner.Filter, what string) (rows [][]string, err error) {
	selections, err := runner.List(filter)
	for _, s := range selections {
		switch what {
		case "rules":
			for _, rule := range s.Rules() {
				rows = append(rows, []string{rule.Suite, reports.Clean(rule.ID), reports.Clean(rule.Says)})
			}
		case "capabilities":
			for _, capability := range s.Suite.Capabilities {
				rows = append(rows, []string{s.Suite.Name, capability.Name, "the target can " + capability.Means})
			}
		case "steps":
			for _, step := range s.Suite.Scenarios.Steps() {
				rows = append(rows, []string{s.Suite.Name, step.Form})
				for _, example := range step.Examples {
					rows = append(rows, []string{"", "    " + reports.Clean(example)})
				}
			}
		default:
			for _, c := range s.Cases {
				rows = append(rows, []string{c.ID, string(c.Level), reports.Clean(strings.Join(c.Rules, ",")), reports.Clean(c.Title)})
			}
		}
	}
	return rows, err
}

// completeListed offers the shell one column of a list.
func completeListed(what string, column int) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
		rows, _ := listed(runner.Filter{}, what) // the shell has no way to show an error
		for _, row := range rows {
			if strings.HasPrefix(row[column], typed) {
				names = append(names, row[column])
			}
		}
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}
