package sign

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// UseFixtures takes the key, the substrate and the open session from a fixtures folder. Driver.ID is the name of a key there.
func (t *Turn) UseFixtures(dir string) (err error) {
	name := t.Driver.ID
	driver, known := gtpsuite.Drivers[name]
	if !known {
		return fmt.Errorf("the fixtures have no driver %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(gtpsuite.Drivers)), ", "))
	}
	t.Driver.ID, t.Session = cmp.Or(driver.ID, name), cmp.Or(t.Session, "open")
	if t.Substrate, err = gtpsuite.LoadFixtures(dir); err != nil {
		return err
	}
	return t.UseKey(gtpsuite.PrivateKeyFile(dir, name), "")
}

// UseKey reads an Ed25519 private key in PEM, and a substrate if one is named.
func (t *Turn) UseKey(keyFile, substrateFile string) error {
	text, err := textfile.Read(keyFile)
	if err != nil {
		return err
	}
	if t.Key, err = gtp.ParsePrivateKey(text); err != nil {
		return fmt.Errorf("%s is %w", keyFile, err)
	}
	if substrateFile != "" {
		t.Substrate, err = gtp.LoadSubstrate(substrateFile)
	}
	return err
}

// UseBody takes a body as curl does: the text itself, @FILE, or @- for stdin.
func (t *Turn) UseBody(given string, isJSON bool) (err error) {
	t.JSON = isJSON
	path, isFile := strings.CutPrefix(given, "@")
	switch {
	case !isFile:
		t.Body = []byte(given)
	case isJSON:
		t.Body, err = textfile.ReadInput(path)
	default:
		t.Body, err = textfile.ReadExact(path)
	}
	if err == nil && isJSON && len(t.Body) == 0 {
		return errors.New("--json is empty")
	}
	return err
}
