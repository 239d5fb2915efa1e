package reports

import (
	"io"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// TerminalMatrix writes the results of several targets.
func TerminalMatrix(w io.Writer, m *core.Matrix, colour bool) error {
	for _, r := range m.Targets {
		if err := Terminal(w, r, colour); err != nil {
			return err
		}
	}
	return nil
}
