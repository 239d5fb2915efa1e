package main

import (
	"bufio"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
)

func listCommand() *cobra.Command {
	var filter runner.Filter
	cmd := &cobra.Command{
		Use:   "list [cases|rules|capabilities]",
		Short: "List the cases, the rules or the capabilities",
		Example: `  gtp-conform list --rule GTP-009
  gtp-conform list rules --suite gtp
  gtp-conform list capabilities`,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"cases", "rules", "capabilities"},
		RunE: func(cmd *cobra.Command, args []string) error {
			selections, err := runner.List(filter)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			for _, s := range selections {
				for _, row := range listed(s, strings.Join(args, "")) {
					for i := range row {
						row[i] = reports.Clean(row[i])
					}
					fmt.Fprintln(columns, strings.Join(row, "\t"))
				}
			}
			_, _ = columns.Flush(), out.Flush() // a reader such as head may have seen enough
			return nil
		},
	}
	addFilterFlags(cmd, &filter)
	return cmd
}

func listed(s runner.Selection, what string) (rows [][]string) {
	switch what {
	case "rules":
		for _, rule := range s.Rules() {
			rows = append(rows, []string{rule.Suite, rule.ID, rule.Says})
		}
	case "capabilities":
		for _, capability := range s.Suite.Capabilities {
			rows = append(rows, []string{s.Suite.Name, capability.Name, "the target can " + capability.Means})
		}
	default:
		for _, c := range s.Cases {
			rows = append(rows, []string{c.ID, string(c.Level), strings.Join(c.Rules, ","), c.Title})
		}
	}
	return rows
}
