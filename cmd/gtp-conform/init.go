package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/cli/starter"
	"github.com/gtp-conform/gtp-conform/reports"
)

func initCommand() *cobra.Command {
	var dir, action string
	cmd := &cobra.Command{
		Use:   "init " + strings.Join(starter.Names(), "|"),
		Short: "Write a starter adapter and a CI workflow",
		Long: `Init writes an adapter for your GTP verifier, an empty list of known failures,
and a GitHub workflow that runs the two. It never replaces a file.

The workflow builds gtp-conform from a copy of its repository: a submodule at
` + starter.LocalAction + `, or the repository that --action names.`,
		Example: `  gtp-conform init node
  gtp-conform init python --dir ../my-verifier
  gtp-conform init go --action my-org/gtp-conform@main`,
		ValidArgs: starter.Names(),
		Args:      oneArgument("language: " + strings.Join(starter.Names(), ", ")),
		RunE: func(cmd *cobra.Command, args []string) error {
			language, err := starter.Find(args[0])
			if err != nil {
				return err
			}
			files, err := language.Write(dir, action)
			for _, file := range files {
				if path := reports.Clean(filepath.Join(dir, file.Path)); file.Kept {
					fmt.Fprintf(cmd.OutOrStdout(), "kept  %s, which was there already\n", path)
				} else {
					fmt.Fprintf(cmd.OutOrStdout(), "wrote %s\n", path)
				}
			}
			if err == nil {
				fmt.Fprint(cmd.OutOrStdout(), language.NextSteps(action))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "the project's root `DIR`")
	cmd.Flags().StringVar(&action, "action", starter.LocalAction, "the `ACTION` that the workflow uses: OWNER/REPO@REF or ./PATH")
	cobra.CheckErr(cmd.MarkFlagDirname("dir"))
	return cmd
}
