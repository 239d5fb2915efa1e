package reports

import (
	"encoding/json"
	"io"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// jsonReport is a report with what a reader would otherwise have to work out.
type jsonReport struct {
	Conclusion core.Conclusion `json:"conclusion"`
	Totals     core.Tally      `json:"totals"`
	*core.Report
}

type jsonMatrix struct {
	Conclusion core.Conclusion `json:"conclusion"`
	*core.Matrix
	Targets []jsonReport `json:"targets"`
}

// JSON writes all of the results, as vectors/schema/report.schema.json describes.
func JSON(w io.Writer, results core.Results) error {
	m := jsonMatrix{Conclusion: results.Conclusion(), Matrix: results.Matrix(), Targets: []jsonReport{}}
	for _, r := range m.Matrix.Targets {
		m.Targets = append(m.Targets, jsonReport{r.Conclusion(), r.Tally(), r})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if _, single := results.(*core.Report); single {
		return encoder.Encode(m.Targets[0])
	}
	return encoder.Encode(m)
}
