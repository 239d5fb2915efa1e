package explain

import (
	"path/filepath"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
)

// Files name what a capture is judged against. Any may be empty.
type Files struct {
	// Fixtures is a folder, whose file SetupFile takes the place of Substrate.
	Substrate, Fixtures, SetupFile string
	Keys                           []string
	Body                           string
}

// Load fills in the options from files.
func (o *Options) Load(files Files) (err error) {
	if files.Fixtures != "" {
		files.Substrate = filepath.Join(files.Fixtures, files.SetupFile)
	}
	if files.Substrate != "" {
		o.Setup = &suite.File{Path: files.Substrate}
		if o.Setup.Text, err = textfile.Read(files.Substrate); err != nil && files.Fixtures != "" {
			return fixtures.NotOurs(files.Fixtures, err)
		} else if err != nil {
			return err
		}
	}
	if o.Keys, err = forge.LoadKeys(files.Keys); err == nil && files.Body != "" {
		o.Body, err = textfile.ReadExact(files.Body)
	}
	return err
}
