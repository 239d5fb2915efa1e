package gtp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	folder "github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	turnsign "github.com/gtp-conform/gtp-conform/internal/suite/gtp/sign"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func addDialectFlags(flags *pflag.FlagSet, settings *core.Settings) {
	d := &settings.GTP
	flags.StringVar(&d.DigestAfter, "digest-after", "", "the `LINE` of the signature base that content-digest follows (default gtp-commit)")
	flags.StringVar(&d.CallMethod, "call-method", "", "the signed `METHOD` of an MCP call (default MCP)")
	flags.StringVar(&d.CallPath, "call-path", "", "the signed `PATH` of an MCP call (default tools/call/{tool})")
	flags.StringVar(&d.AbsentArguments, "absent-arguments", "",
		"the `FORM` in which absent arguments are hashed: {}, null, empty or none (default {})")
}

// signFlags are those of `sign` that are GTP's own.
type signFlags struct {
	turnsign.Turn
	newKey, substrate string
	flags             *pflag.FlagSet
}

func newSigner() suite.Signer {
	flags := pflag.NewFlagSet(Name, pflag.ContinueOnError)
	flags.SortFlags = false
	f := &signFlags{flags: flags}
	flags.StringVar(&f.newKey, "new-key", "", "sign nothing: write a new private key for DRIVER to `FILE`, and print its registry entry")
	flags.StringVar(&f.substrate, "substrate", "", "with --key, the `FILE` that has the key's registry entry and the catalog")
	flags.StringVar(&f.Session, "session", "", "the session's `CREDENTIAL` (default open, with --fixtures)")
	flags.StringVar(&f.Driver.Type, "type", "", "the driver's `TYPE`: agent or human (default agent)")
	flags.StringVar((*string)(&f.Verb), "verb", "", "the capability's `VERB`: can_read, can_act or can_model")
	flags.IntVar(&f.Bit, "bit", 0, "the capability's `BIT`")
	flags.BoolVar(&f.Call, "call", false, "make it an MCP call of the tool SLUG")
	flags.StringVar(&f.Nonce, "nonce", "", "the `NONCE` (default random)")
	return suite.Signer{
		Signs: "one GTP turn", Args: "DRIVER SLUG", Flags: flags, Sign: f.sign,
		Help: `Sign prints a turn in which DRIVER uses the capability SLUG: an envelope for a
hook's stdin, the JSON-RPC request of an MCP call, or a curl command.

A substrate supplies the driver's type and keyid, and the capability's verb and
bit. A write gets gtp-intent: present=true. Each turn can be used once.`,
		Examples: `  gtp-conform sign --fixtures fixtures clerk cart.add | GTP_SUBSTRATE=fixtures/substrate.json gtp-check
  gtp-conform sign --fixtures fixtures clerk cart.add --json '{"sku":"A-1"}' --curl http://127.0.0.1:8080/cart | sh
  gtp-conform sign --fixtures fixtures clerk stock.read --call --json '{"sku":"A-1"}'
  gtp-conform sign --new-key bot.pem bot
  gtp-conform sign --key bot.pem bot cart.add --session s1 --verb can_act --bit 2 --field 'gtp-commit: mode=pause'`,
		Conflicts: [][2]string{
			{"fixtures", "new-key"}, {"key", "new-key"}, {"fixtures", "substrate"}, {"call", "body"}, {"call", "method"}, {"call", "path"},
		},
		Choices: map[string][]string{
			"DRIVER": slices.Sorted(maps.Keys(Drivers)), "SLUG": slices.Sorted(maps.Keys(Catalog)),
			"verb": {string(ref.CanRead), string(ref.CanAct), string(ref.CanModel)}, "type": {"agent", "human"},
		},
	}
}

func (f *signFlags) sign(m suite.ToSign) (string, error) {
	f.Driver.KeyID = m.KeyID
	switch {
	case f.newKey != "" && len(m.Args) != 1:
		return "", errors.New("--new-key takes one name, that of the key's driver")
	case f.newKey != "":
		f.Driver.ID = m.Args[0]
		entry, err := turnsign.NewKey(f.newKey, f.Driver)
		if err == nil {
			fmt.Fprintf(m.Log, "Wrote the private key to %s. Add this to the substrate's keyRegistry:\n", f.newKey)
		}
		return string(entry) + "\n", err
	case len(m.Args) != 2:
		return "", errors.New("name a driver and a capability, as in: gtp-conform sign --fixtures DIR clerk cart.add")
	}
	f.Driver.ID, f.Slug, f.Created, f.Dialect = m.Args[0], m.Args[1], m.At, m.Settings.GTP
	f.Method, f.Path, f.Fields, f.Body, f.JSON = m.Method, m.Path, m.Fields, m.Body, m.JSON
	if !f.flags.Changed("bit") {
		f.Bit = -1
	}
	if err := f.load(m); err != nil {
		return "", err
	}
	if m.Curl {
		command, err := f.Curl(m.URL)
		return command + "\n", err
	}
	signed, err := f.Sign()
	return string(signed.JSON()) + "\n", err
}

// load reads the key and any substrate. In a fixtures folder the driver is the name of a key, and the session is the open one.
func (f *signFlags) load(m suite.ToSign) error {
	if name := f.Driver.ID; m.Fixtures != "" {
		driver, known := Drivers[name]
		if !known {
			return fmt.Errorf("the fixtures have no driver %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(Drivers)), ", "))
		}
		f.Driver.ID, f.Session = cmp.Or(driver.ID, name), cmp.Or(f.Session, "open")
		m.KeyFile, f.substrate = filepath.Join(m.Fixtures, privateKeyFile(name)), filepath.Join(m.Fixtures, substrateFile)
		if _, err := os.Stat(f.substrate); err != nil {
			return folder.NotOurs(m.Fixtures, err)
		}
	}
	if m.KeyFile == "" {
		return suite.ErrNoKey
	}
	text, err := textfile.Read(m.KeyFile)
	if err != nil {
		return err
	}
	if f.Key, err = ref.ParsePrivateKey(text); err != nil {
		return fmt.Errorf("%s is %w", m.KeyFile, err)
	}
	if f.substrate != "" {
		f.Substrate, err = ref.LoadSubstrate(f.substrate)
	}
	return err
}
