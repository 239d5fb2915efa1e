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
	var (
		choice      starter.Choice
		dir, action string
	)
	cmd := &cobra.Command{
		Use:   "init " + strings.Join(starter.Names(), "|"),
		Short: "Write a starter target and a CI workflow",
		Long: `Init writes a target with TODOs for your verifier or signer, an empty list of known
failures, and a GitHub workflow that runs the two. It never replaces a file.

The workflow builds gtp-conform from a copy of its repository: a submodule at
` + starter.LocalAction + `, or the repository that --action names.`,
		Example: `  gtp-conform init node
  gtp-conform init python --kind gate --profile open-payments --dir ../my-server
  gtp-conform init node --kind client --suite web-bot-auth
  gtp-conform init go --action my-org/gtp-conform@main`,
		ValidArgs: starter.Names(),
		Args:      oneArgument("language: " + strings.Join(starter.Names(), ", ")),
		RunE: func(cmd *cobra.Command, args []string) error {
			choice.Language = args[0]
			project, err := starter.Find(choice, dir)
			if err != nil {
				return err
			}
			files, err := project.Write(dir, action)
			for _, file := range files {
				if path := reports.Clean(filepath.Join(dir, file.Path)); file.Kept {
					fmt.Fprintf(cmd.OutOrStdout(), "kept  %s, which was there already\n", path)
				} else {
					fmt.Fprintf(cmd.OutOrStdout(), "wrote %s\n", path)
				}
			}
			if err == nil {
				fmt.Fprint(cmd.OutOrStdout(), project.NextSteps(action))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&choice.Kind, "kind", starter.Kinds()[0], "the `KIND` of target: "+strings.Join(starter.Kinds(), ", "))
	cmd.Flags().StringVar(&choice.Suite, "suite", "", "the suite `NAME`, if not the first of: "+strings.Join(suiteNames(), ", "))
	addProfileFlag(cmd.Flags(), &choice.Profile)
	completeWith(cmd, "kind", starter.Kinds()...)
	completeWith(cmd, "suite", suiteNames()...)
	cmd.Flags().StringVar(&dir, "dir", ".", "the project's root `DIR`")
	cmd.Flags().StringVar(&action, "action", starter.LocalAction, "the `ACTION` that the workflow uses: OWNER/REPO@REF or ./PATH")
	cobra.CheckErr(cmd.MarkFlagDirname("dir"))
	return cmd
}
