package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/starter"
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
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one language: %s", strings.Join(starter.Names(), ", "))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			language, err := starter.Find(args[0])
			if err != nil {
				return err
			}
			files, err := language.Write(dir, action)
			for _, file := range files {
				did := map[bool]string{false: "wrote %s\n", true: "kept  %s, which was there already\n"}[file.Kept]
				fmt.Fprintf(cmd.OutOrStdout(), did, reports.Clean(filepath.Join(dir, file.Path)))
			}
			if err == nil {
				fmt.Fprint(cmd.OutOrStdout(), nextSteps(language, action))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "the project's root `DIR`")
	cmd.Flags().StringVar(&action, "action", starter.LocalAction, "where the workflow finds gtp-conform: `OWNER/REPO@REF|./PATH`")
	cobra.CheckErr(cmd.MarkFlagDirname("dir"))
	return cmd
}

func nextSteps(language starter.Language, action string) string {
	steps := fmt.Sprintf(`
Next, in the project's root:
  1. Fill in the two TODOs in %[1]s.
  2. See what fails:    gtp-conform run --adapter '%[2]s'
  3. Accept it for now: gtp-conform run --adapter '%[2]s' --known-failures %[3]s --write-known-failures
`, language.Adapter, language.Command, starter.KnownFailures)
	if path, local := strings.CutPrefix(action, "./"); local {
		steps += "  4. Give CI the tool:  git submodule add URL " + path + "   (URL is where you cloned gtp-conform from)\n"
	}
	return steps
}
