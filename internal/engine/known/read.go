package known

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
)

// Read parses the file at a path. One that is about to be written may be missing.
func Read(path string, mayBeMissing bool) (*File, error) {
	text, err := textfile.Read(path)
	if missing := errors.Is(err, fs.ErrNotExist); missing && !mayBeMissing {
		return nil, fmt.Errorf("there is no known-failures file %s; --write-known-failures makes it", path)
	} else if err != nil && !missing {
		return nil, fmt.Errorf("known failures: %w", err)
	}
	return Parse(path, text)
}
