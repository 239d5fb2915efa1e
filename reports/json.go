package reports

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// jsonReport is a report with what a reader would otherwise have to work out.
type jsonReport struct {
	Conclusion core.Conclusion `json:"conclusion"`
	Totals     core.Tally      `json:"totals"`
	Causes     []jsonCause     `json:"causes,omitempty"`
	*core.Report
}

type jsonCause struct {
	Summary string   `json:"summary"`
	Cases   []string `json:"cases"`
}

func jsonCauses(r *core.Report) (causes []jsonCause) {
	for _, c := range Causes(r) {
		cause := jsonCause{Summary: c.Summary()}
		for _, result := range c {
			cause.Cases = append(cause.Cases, result.ID)
		}
		causes = append(causes, cause)
	}
	return causes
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
		m.Targets = append(m.Targets, jsonReport{r.Conclusion(), r.Tally(), jsonCauses(r), r})
	}
	var document any = m
	if _, single := results.(*core.Report); single {
		document = m.Targets[0]
	}
	// This writes what encoding/json would, without first holding all of it twice.
	return json.MarshalEncode(jsontext.NewEncoder(w, jsonv1.DefaultOptionsV1(), jsontext.WithIndent("  "), jsontext.EscapeForHTML(false)), document)
}
