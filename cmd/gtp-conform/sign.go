package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/sign"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

type signFlags struct {
	sign.Turn
	fixtures, key, newKey, substrate string
	body, json, curl                 string
	settings                         core.Settings
}

func signCommand() *cobra.Command {
	var f signFlags
	cmd := &cobra.Command{
		Use:   "sign DRIVER SLUG",
		Short: "Sign one GTP turn or one request under a profile, or make a key",
		Long: `Sign prints a turn in which DRIVER uses the capability SLUG: an envelope for a
hook's stdin, the JSON-RPC request of an MCP call, or a curl command.

A substrate supplies the driver's type and keyid, and the capability's verb and
bit. A write gets gtp-intent: present=true. Each turn can be used once.

With --profile it takes no DRIVER or SLUG, and prints an HTTP request or a curl
command. With --fixtures, what you leave out is as in the profile's first sample.`,
		Example: `  gtp-conform sign --fixtures fixtures clerk cart.add | GTP_SUBSTRATE=fixtures/substrate.json gtp-check
  gtp-conform sign --fixtures fixtures clerk cart.add --json '{"sku":"A-1"}' --curl http://127.0.0.1:8080/cart | sh
  gtp-conform sign --fixtures fixtures clerk stock.read --call --json '{"sku":"A-1"}'
  gtp-conform sign --profile ucp --key key.pem --keyid k1 --curl https://shop.example/orders --json @order.json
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
			if f.settings.Profile != "" {
				return f.runUnderProfile(cmd, args)
			}
			text, err := f.run(cmd, args)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", text)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.fixtures, "fixtures", "", "take the key and the substrate from the `DIR` that the fixtures command wrote")
	flags.StringVar(&f.key, "key", "", "sign with the private key in this PEM `FILE`: Ed25519, or one that a profile takes")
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
	addProfileFlag(flags, &f.settings.Profile)
	addKeysAtFlag(flags, &f.settings.KeysAt)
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

func (f *signFlags) runUnderProfile(cmd *cobra.Command, args []string) (err error) {
	flags := cmd.Flags()
	flags.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(strings.Fields("profile keys-at fixtures key keyid field method path body json curl created"), flag.Name) {
			err = fmt.Errorf("--%s is for GTP, and cannot be given with --profile", flag.Name)
		}
	})
	if err == nil && len(args) > 0 {
		err = errors.New("with --profile, sign takes no driver or capability: give --method, --path and --body")
	}
	if isJSON := flags.Changed("json"); err == nil && (isJSON || flags.Changed("body")) {
		err = f.UseBody(cmp.Or(f.json, f.body), isJSON)
	}
	request := rfc9421.OneRequest{
		Settings: f.settings, KeyFile: f.key, KeyID: f.Driver.KeyID, At: f.Created,
		Method: f.Method, Path: f.Path, URL: f.curl, Headers: f.Fields, Body: f.Body,
	}
	if err == nil && f.fixtures != "" {
		request.Keys, err = fixtures.Read(f.fixtures, runner.Suites(), core.Deployment{})
	}
	if err != nil {
		return err
	}
	text, err := request.Sign()
	if err == nil {
		_, err = fmt.Fprint(cmd.OutOrStdout(), text)
	}
	return err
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
