package reports

import (
	"encoding/json"
	"io"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// JSON writes the whole report, with its conclusion and totals.
func JSON(w io.Writer, r *core.Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Conclusion core.Conclusion `json:"conclusion"`
		Totals     core.Tally      `json:"totals"`
		*core.Report
	}{r.Conclusion(), r.Tally(), r})
}
