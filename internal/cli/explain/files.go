package explain

import (
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Files name what a capture is judged against. Any may be empty.
type Files struct {
	// Fixtures is a folder, whose substrate takes the place of Substrate.
	Substrate, Fixtures string
	Keys                []string
	Body                string
}

// Load fills in the options from files.
func (o *Options) Load(files Files) error {
	load, path := gtp.LoadSubstrate, files.Substrate
	if files.Fixtures != "" {
		load, path = gtpsuite.LoadFixtures, files.Fixtures
	}
	if path != "" {
		substrate, err := load(path)
		if err != nil {
			return err
		}
		o.Substrate = &substrate
	}
	for _, path := range files.Keys {
		text, err := textfile.ReadInput(path)
		if err != nil {
			return err
		}
		keys, err := ParseKeys(path, text)
		if err != nil {
			return err
		}
		o.Keys = append(o.Keys, keys...)
	}
	var err error
	if files.Body != "" {
		o.Body, err = textfile.ReadExact(files.Body)
	}
	return err
}
