package suite

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/carrier/ways"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Samples are the messages that a suite has sent through a carrier's ways in, all signed for one shape.
type Samples struct {
	// Rule is the one that a way around the guard breaks.
	Rule string
	// Valid is accepted in the plain set-up, in any shape that the target serves.
	Valid Recipe
	// Stopped must not go ahead. The first two should be an unsigned message and a forged one.
	Stopped []Sample
	// Binds lists the parts that cannot be changed in Valid, each with the capabilities that a target needs to notice.
	Binds map[ways.Part][]string
}

// Sample is a message that must be stopped.
type Sample struct {
	// Fault says what it means if the message goes ahead, as in "a replay is accepted".
	Fault  string
	Recipe Recipe
	Needs  []string
	// Replayed sends the message twice. Only the second must be stopped.
	Replayed bool
}

// Plain is a sample as it is sent through no way in. If the target lets that through, no way is to blame.
type Plain struct {
	Fault string
	// Method is set where the sample keeps the method of its form, so that no other way is blamed for an exempt method.
	Method    string
	Exchanges []Exchange
}

// briefSamples is how many samples wear a brief form.
const briefSamples = 2

// crossings returns a case for each way in of the suite's carriers. One that is not wanted has only its description.
func (s *Suite) crossings(wanted func(*core.About) bool) (cases []Case) {
	if s.Samples == nil {
		return nil
	}
	x := s.Crosser()
	for _, way := range ways.All() {
		if !slices.Contains(s.Carriers, way.On) || !slices.ContainsFunc(way.Forms, x.Fits) {
			continue
		}
		c := Case{On: []core.Carrier{way.On}, Control: &s.Plainest, About: core.About{
			ID: s.Name + "/ways/" + way.Name, Suite: s.Name, Rules: []string{x.plain.Rule}, Level: core.Must, Basis: core.Promised,
			Title: way.Title, Claim: "No way in goes around the check", Hint: way.Hint,
		}}
		if wanted(&c.About) {
			c.Exchanges = x.Cross(way.On, way.Forms)
		}
		cases = append(cases, c)
	}
	return cases
}

// Crosser puts a suite's samples in the forms of the ways in.
type Crosser struct {
	samples func(carrier.Shape) Samples
	plain   Samples
	// stopped holds the plain sending of each of plain.Stopped, by method.
	stopped map[string][]*Plain
}

// Crosser returns the crosser of a suite that has samples.
func (s *Suite) Crosser() *Crosser {
	x := &Crosser{samples: s.Samples, plain: s.Samples(carrier.Shape{}), stopped: map[string][]*Plain{}}
	for _, method := range []string{"", http.MethodGet, http.MethodPost} {
		for _, sample := range s.Samples(carrier.Shape{Method: method}).Stopped {
			x.stopped[method] = append(x.stopped[method], &Plain{sample.Fault, method, sample.exchanges(nil, nil)})
		}
	}
	return x
}

// Fits reports whether the suite has a message to send in a form.
func (x *Crosser) Fits(form ways.Form) bool {
	_, bound := x.plain.Binds[form.Alters]
	return bound || form.Alters == ""
}

// Cross returns the exchanges that send the samples in some forms, each with nonces of its own.
func (x *Crosser) Cross(on core.Carrier, forms []ways.Form) (exchanges []Exchange) {
	for _, form := range forms {
		for _, sending := range x.sendings(on, form) {
			salt := "w" + strconv.Itoa(len(exchanges))
			for _, exchange := range sending {
				exchange.Salt = salt
				exchanges = append(exchanges, exchange)
			}
		}
	}
	return exchanges
}

// sendings returns the exchanges of each sample that wears a form.
func (x *Crosser) sendings(on core.Carrier, form ways.Form) (sendings [][]Exchange) {
	if !x.Fits(form) {
		return nil
	}
	if form.Alters != "" {
		plain := &Plain{Fault: form.Alters.Fault()}
		if plainly, found := ways.Plainly(on, form.Alters); found {
			plain.Exchanges = x.altered(plainly.Shape, form.Alters).exchanges(&plainly.Dress, nil)
		}
		return [][]Exchange{x.altered(form.Shape, form.Alters).exchanges(&form.Dress, plain)}
	}
	plain := x.stopped[form.Shape.Method]
	if plain == nil || form.IsMethod() {
		plain = x.stopped[""]
	}
	for i, sample := range x.samples(form.Shape).Stopped {
		if sample.Replayed && (form.Shape.Method == http.MethodOptions || form.Shape.Method == http.MethodTrace) {
			continue // a server may answer the valid one itself, and the witness would then seem to lack a run
		}
		if i == 0 || !form.Once && (i < briefSamples || !form.Brief) {
			sendings = append(sendings, sample.exchanges(&form.Dress, plain[i]))
		}
	}
	return sendings
}

func (x *Crosser) altered(shape carrier.Shape, part ways.Part) Sample {
	return Sample{Recipe: x.samples(shape).Valid, Needs: x.plain.Binds[part]}
}

func (s Sample) exchanges(dress *carrier.Dress, plain *Plain) []Exchange {
	last := Exchange{Recipe: s.Recipe, Dress: dress, Needs: s.Needs, Plain: plain, Want: []Want{{Verdict: Stopped}}}
	if !s.Replayed {
		return []Exchange{last}
	}
	// A target need not serve every shape, so the first sending may be stopped too.
	first := last
	first.Dress, first.Want = dress.Original(), []Want{{Verdict: Accepted}, {Verdict: Stopped}}
	return []Exchange{first, last}
}
