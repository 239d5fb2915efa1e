package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/sign"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

type signFlags struct {
	sign.Turn
	fixtures, key, newKey, substrate string
	body, json, curl                 string
}

func signCommand() *cobra.Command {
	var f signFlags
	cmd := &cobra.Command{
		Use:   "sign DRIVER SLUG",
		Short: "Sign one GTP turn, as JSON or as a curl command; or make a key",
		Long: `Sign prints a turn in which DRIVER uses the capability SLUG: an envelope for a
hook's stdin, the JSON-RPC request of an MCP call, or a curl command.

A substrate supplies the driver's type and keyid, and the capability's verb and
bit. A write gets gtp-intent: present=true. Each turn can be used once.`,
		Example: `  gtp-conform sign --fixtures fixtures clerk cart.add | GTP_SUBSTRATE=fixtures/substrate.json gtp-check
  gtp-conform sign --fixtures fixtures clerk cart.add --json '{"sku":"A-1"}' --curl http://127.0.0.1:8080/cart | sh
  gtp-conform sign --fixtures fixtures clerk stock.read --call --json '{"sku":"A-1"}'
  gtp-conform sign --new-key bot.pem bot
  gtp-conform sign --key bot.pem bot cart.add --session s1 --verb can_act --bit 2 --field 'gtp-commit: mode=pause'`,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return slices.Sorted(maps.Keys(gtpsuite.Drivers)), cobra.ShellCompDirectiveNoFileComp
			}
			return slices.Sorted(maps.Keys(gtpsuite.Catalog)), cobra.ShellCompDirectiveNoFileComp
		},
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			return conflict(cmd, [][2]string{
				{"fixtures", "key"}, {"fixtures", "new-key"}, {"key", "new-key"}, {"fixtures", "substrate"},
				{"body", "json"}, {"call", "body"}, {"call", "method"}, {"call", "path"},
			}...)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := f.run(cmd, args)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", text)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.fixtures, "fixtures", "", "take the key and the substrate from the `DIR` that the fixtures command wrote")
	flags.StringVar(&f.key, "key", "", "sign with the Ed25519 private key in this PEM `FILE`")
	flags.StringVar(&f.newKey, "new-key", "", "sign nothing: write a new private key for DRIVER to `FILE`, and print its registry entry")
	flags.StringVar(&f.substrate, "substrate", "", "with --key, the `FILE` that has the key's registry entry and the catalog")
	flags.StringVar(&f.Session, "session", "", "the session's `CREDENTIAL` (default open, with --fixtures)")
	flags.StringVar(&f.Driver.Type, "type", "", "the driver's `TYPE`: agent or human (default agent)")
	flags.StringVar(&f.Driver.KeyID, "keyid", "", "the key's `ID` (default ed25519:DRIVER)")
	flags.StringVar((*string)(&f.Verb), "verb", "", "the capability's `VERB`: can_read, can_act or can_model")
	flags.IntVar(&f.Bit, "bit", 0, "the capability's `BIT`")
	flags.StringArrayVar(&f.Fields, "field", nil, "add or replace a field, as `'NAME: VALUE'`; repeatable")
	flags.StringVar(&f.Method, "method", "", "the `METHOD` (default POST)")
	flags.StringVar(&f.Path, "path", "", "the `PATH`, with any query (default /api/turn, or that of the URL)")
	flags.StringVar(&f.body, "body", "", "a body, hashed as it is: `TEXT`, @FILE or @- for stdin")
	flags.StringVar(&f.json, "json", "", "a JSON body or a call's arguments, hashed in canonical form: `TEXT`, @FILE or @-")
	flags.BoolVar(&f.Call, "call", false, "make it an MCP call of the tool SLUG")
	flags.StringVar(&f.curl, "curl", "", "print a curl command that sends it to `URL`")
	flags.Var(timeFlag{&f.Created}, "created", "the `TIME` of signing, in Unix seconds or RFC 3339 (default now)")
	flags.StringVar(&f.Nonce, "nonce", "", "the `NONCE` (default random)")
	addDialectFlags(cmd, &f.Dialect)
	completeWith(cmd, "verb", string(gtp.CanRead), string(gtp.CanAct), string(gtp.CanModel))
	completeWith(cmd, "type", "agent", "human")
	return cmd
}

func (f *signFlags) run(cmd *cobra.Command, args []string) (text []byte, err error) {
	switch {
	case f.newKey != "" && len(args) != 1:
		return nil, errors.New("--new-key takes one name, that of the key's driver")
	case f.newKey != "":
		f.Driver.ID = args[0]
		text, err = sign.NewKey(f.newKey, f.Driver)
		if err == nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "Wrote the private key to %s. Add this to the substrate's keyRegistry:\n", f.newKey)
		}
		return text, err
	case len(args) != 2:
		return nil, errors.New("name a driver and a capability, as in: gtp-conform sign --fixtures DIR clerk cart.add")
	}
	f.Driver.ID, f.Slug = args[0], args[1]
	if err := f.load(cmd.Flags()); err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("curl") {
		command, err := f.Curl(f.curl)
		return []byte(command), err
	}
	signed, err := f.Sign()
	return signed.JSON(), err
}

// load completes the turn from the flags that name files, or whose absence counts.
func (f *signFlags) load(flags *pflag.FlagSet) error {
	if !flags.Changed("bit") {
		f.Bit = -1
	}
	if isJSON := flags.Changed("json"); isJSON || flags.Changed("body") {
		if err := f.UseBody(cmp.Or(f.json, f.body), isJSON); err != nil {
			return err
		}
	}
	switch {
	case f.fixtures != "":
		return f.UseFixtures(f.fixtures)
	case f.key != "":
		return f.UseKey(f.key, f.substrate)
	default:
		return errors.New("give a private key with --key, or a folder from `gtp-conform fixtures` with --fixtures")
	}
}
