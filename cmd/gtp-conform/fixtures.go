package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	"github.com/gtp-conform/gtp-conform/runner"
)

func fixturesCommand() *cobra.Command {
	var spec runner.Spec
	cmd := &cobra.Command{
		Use:   "fixtures DIR",
		Short: "Write a substrate and fresh keys, to start your own server on",
		Long: `Fixtures writes DIR/substrate.json for your server to trust, and the private
keys to DIR/private, readable by you alone. Run again, it keeps the keys.

With --tool or --targets, the catalog holds your own tools. DIR/keys.json has each
public key as PEM, raw bytes and JWK, for a server that keeps keys in a database.

DIR/vectors gets the golden vectors and their JSON Schemas, for tests of your own.`,
		Example: `  gtp-conform fixtures fixtures
  GTP_SUBSTRATE=fixtures/substrate.json PORT=8080 ./gate &
  gtp-conform run --gate http://127.0.0.1:8080 --fixtures fixtures`,
		Args: oneArgument("folder to write to"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := fixtures.Write(args[0], runner.Suites(), spec.Deployment); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Start your server with GTP_SUBSTRATE=%s, then run with --fixtures %s.\n",
				filepath.Join(args[0], runner.Suites()[0].SetupFile), args[0])
			return nil
		},
	}
	addToolFlag(cmd.Flags(), &spec.Deployment)
	addTargetsFileFlags(cmd, &spec)
	return cmd
}
