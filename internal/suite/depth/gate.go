package depth

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/carrier/ways"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// OfGate returns the subject that follows from a suite's samples alone, for a gate. Its cases
// have ids of their own, so the suite may have another subject. A valid sample lasts at most for life.
func OfGate(s *suite.Suite, life time.Duration) Subject {
	plain, gate := s.Samples(carrier.Shape{}), []core.Carrier{core.Gate}
	subject := Subject{Suite: s.Name, Prefix: "gate-", Valid: plain.Valid, Stopped: plain.Stopped, Signed: Rule{ID: plain.Rule, On: gate}}

	inTarget := func(text string) carrier.Shape { return carrier.Shape{Target: "{path}" + text} }
	inBody := func(mediaType string) func(string) carrier.Shape {
		return func(text string) carrier.Shape {
			return carrier.Shape{Method: http.MethodPost, Body: text, ContentType: mediaType}
		}
	}
	add := func(part Part, bound ways.Part, write func(text string) string, shape func(text string) carrier.Shape) {
		needs, binds := plain.Binds[bound]
		part.Rule = Rule{On: gate, Needs: needs}
		part.Make = func(signed, sent string) suite.Recipe {
			signed, sent = write(signed), write(sent)
			return altered{s.Samples(shape(signed)).Valid, bound == ways.Body, signed, sent}
		}
		if binds {
			subject.Parts = append(subject.Parts, part)
		}
	}
	add(Part{Name: "path", Noun: "the path", Holds: URLText}, ways.Path, within("/pad-%s"), inTarget)
	inQuery := func(text string) carrier.Shape { return inTarget("?" + text) }
	add(Part{Name: "query", Noun: "the query", Holds: URLText}, ways.Query, within("pad=%s"), inQuery)
	add(ManyParameters(Rule{}, nil), ways.Query, parameters, inQuery)
	add(Part{Name: "body", Noun: "the body", Most: Large, Holds: AnyText}, ways.Body, within("%s"), inBody("text/plain"))
	add(Part{Name: "string", Noun: "a JSON body", Most: Large}, ways.Body, within(`{"note":"%s"}`), inBody("application/json"))

	for _, sample := range plain.Stopped {
		if sample.Replayed {
			subject.Replays = &Replays{Rule: Rule{On: gate, Needs: sample.Needs}, Lasting: []Lasting{{sample.Recipe, life}}}
		}
	}
	return subject
}

func within(format string) func(string) string {
	return func(text string) string { return fmt.Sprintf(format, text) }
}

// ManyParameters returns the part that is a query with a parameter for each letter. message is given two such queries.
func ManyParameters(rule Rule, message func(signed, sent string) suite.Recipe) Part {
	return Part{
		Name: "query-parameters", Noun: "one of many query parameters", Rule: rule, Most: 1100,
		Make: func(signed, sent string) suite.Recipe { return message(parameters(signed), parameters(sent)) },
	}
}

func parameters(text string) string { return strings.Join(Each(text, "p%d=%c"), "&") }

// altered is a valid request in whose target or body one text is swapped for another, once it is signed.
type altered struct {
	suite.Recipe
	inBody       bool
	signed, sent string
}

// Build implements [suite.Recipe].
func (a altered) Build(c *suite.Context) (carrier.Message, error) {
	m, err := a.Recipe.Build(c)
	if err != nil {
		return m, err
	}
	switch r := m.Request; {
	case r == nil:
		return m, carrier.Cannot("only an HTTP request can be changed this way")
	case a.inBody && bytes.Equal(r.Body, []byte(a.signed)):
		r.Body = []byte(a.sent)
	case !a.inBody && strings.Contains(r.Target, a.signed):
		r.Target = strings.Replace(r.Target, a.signed, a.sent, 1)
	default:
		return m, carrier.Cannot("no listed route takes such a request")
	}
	return m, nil
}
