package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/sign"
	"github.com/gtp-conform/gtp-conform/internal/textfile"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	gtpsuite "github.com/gtp-conform/gtp-conform/runner/suite/gtp"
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
			names := [][]string{slices.Sorted(maps.Keys(gtpsuite.Drivers)), slices.Sorted(maps.Keys(gtpsuite.Catalog)), nil}
			return names[min(len(args), 2)], cobra.ShellCompDirectiveNoFileComp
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
	flags.SortFlags = false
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
	flags.Var(&timeFlag{&f.Created}, "created", "the `TIME` of signing, in Unix seconds or RFC 3339 (default now)")
	flags.StringVar(&f.Nonce, "nonce", "", "the `NONCE` (default random)")
	addDialectFlags(flags, &f.Dialect)
	for _, exclusive := range [][]string{{"fixtures", "key", "new-key"}, {"fixtures", "substrate"}, {"body", "json"}, {"call", "body"}, {"call", "method"}, {"call", "path"}} {
		cmd.MarkFlagsMutuallyExclusive(exclusive...)
	}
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
		if text, err = sign.NewKey(f.newKey, f.Driver); err == nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "Wrote the private key to %s. Add this to the substrate's keyRegistry:\n", f.newKey)
		}
		return text, err
	case len(args) != 2:
		return nil, errors.New("name a driver and a capability, as in: gtp-conform sign --fixtures DIR clerk cart.add")
	}
	f.Driver.ID, f.Slug = args[0], args[1]
	if err := cmp.Or(f.readKey(), f.readBody(cmd)); err != nil {
		return nil, err
	}
	if !cmd.Flags().Changed("bit") {
		f.Bit = -1
	}
	if cmd.Flags().Changed("curl") {
		command, err := f.Curl(f.curl)
		return []byte(command), err
	}
	signed, err := f.Sign()
	return signed.JSON(), err
}

func (f *signFlags) readKey() (err error) {
	switch {
	case f.fixtures != "":
		return f.UseFixtures(f.fixtures)
	case f.key == "":
		return errors.New("give a private key with --key, or a folder from `gtp-conform fixtures` with --fixtures")
	case f.substrate != "":
		if f.Substrate, err = gtp.LoadSubstrate(f.substrate); err != nil {
			return err
		}
	}
	f.Key, err = sign.ReadKey(f.key)
	return err
}

func (f *signFlags) readBody(cmd *cobra.Command) (err error) {
	if f.JSON = cmd.Flags().Changed("json"); !f.JSON && !cmd.Flags().Changed("body") {
		return nil
	}
	given := f.body + f.json
	path, isFile := strings.CutPrefix(given, "@")
	switch {
	case !isFile:
		f.Body = []byte(given)
	case f.JSON:
		f.Body, err = readText(cmd, path)
	default:
		f.Body, err = readBytes(cmd, path)
	}
	if err == nil && f.JSON && len(f.Body) == 0 {
		err = errors.New("--json is empty")
	}
	return err
}

// readText reads a text file, or stdin for "-".
func readText(cmd *cobra.Command, path string) ([]byte, error) {
	if path == "-" {
		return textfile.Decode("stdin", cmd.InOrStdin())
	}
	return textfile.Read(path)
}

// readBytes is readText for a body, in which even a byte-order mark counts.
func readBytes(cmd *cobra.Command, path string) ([]byte, error) {
	source := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // only read
		source = file
	}
	body, err := io.ReadAll(io.LimitReader(source, textfile.MaxBytes+1))
	if len(body) > textfile.MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, textfile.MaxBytes>>20)
	}
	return body, err
}

// timeFlag takes Unix seconds or RFC 3339.
type timeFlag struct{ value *time.Time }

func (f *timeFlag) String() string { return "" }
func (f *timeFlag) Type() string   { return "time" }

func (f *timeFlag) Set(text string) (err error) {
	if seconds, err := strconv.ParseUint(text, 10, 47); err == nil {
		*f.value = time.Unix(int64(seconds), 0)
		return nil
	}
	if *f.value, err = time.Parse(time.RFC3339, text); err != nil {
		return errors.New("it is neither Unix seconds nor a time such as 2027-01-02T09:00:00Z")
	}
	return nil
}

// completeWith offers a flag's values to the shell.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
