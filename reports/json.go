package reports

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// jsonReport is a report with what a reader would otherwise have to work out.
type jsonReport struct {
	Conclusion core.Conclusion `json:"conclusion"`
	Totals     core.Tally      `json:"totals"`
	Causes     []jsonCause     `json:"causes,omitempty"`
	*core.Report
	Cases []core.Result `json:"cases"`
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
	Targets [0]jsonReport `json:"targets"`
}

// JSON writes all of the results, as vectors/schema/report.schema.json describes.
func JSON(w io.Writer, results core.Results) error {
	out := &jsonWriter{out: bufio.NewWriter(w)}
	if r, single := results.(*core.Report); single {
		out.report(r, "")
	} else {
		m := results.Matrix()
		head := jsonMatrix{Conclusion: results.Conclusion(), Matrix: m}
		out.object(head, "", len(m.Targets), func(i int, indent string) { out.report(m.Targets[i], indent) })
	}
	out.write("\n")
	return cmp.Or(out.err, out.out.Flush())
}

// jsonWriter writes one case at a time, where encoding/json would first hold the whole report twice.
type jsonWriter struct {
	out *bufio.Writer
	err error
}

const jsonIndent = "  "

// plainReplacement writes what stands for invalid UTF-8 as it is, so that a report which is read back is written the same.
var plainReplacement = strings.NewReplacer(`\\`, `\\`, `\ufffd`, "\ufffd")

func (w *jsonWriter) write(text string) { _, _ = w.out.WriteString(text) } // Flush reports a failure

func (w *jsonWriter) encode(value any, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, jsonIndent)
	w.err = cmp.Or(w.err, encoder.Encode(value))
	return plainReplacement.Replace(strings.TrimSpace(text.String()))
}

// object writes head, whose last member is an empty list, with so many items in that list.
func (w *jsonWriter) object(head any, indent string, items int, item func(i int, indent string)) {
	text, outer, inner := w.encode(head, indent), indent+jsonIndent, indent+jsonIndent+jsonIndent
	end := max(0, strings.LastIndex(text, "]"))
	w.write(text[:end])
	for i := range items {
		w.write("\n" + inner)
		if item(i, inner); i < items-1 {
			w.write(",")
		} else {
			w.write("\n" + outer)
		}
	}
	w.write(text[end:])
}

func (w *jsonWriter) report(r *core.Report, indent string) {
	head := jsonReport{r.Conclusion(), r.Tally(), jsonCauses(r), r, r.Cases[:0]}
	w.object(head, indent, len(r.Cases), func(i int, indent string) { w.write(w.encode(&r.Cases[i], indent)) })
}
