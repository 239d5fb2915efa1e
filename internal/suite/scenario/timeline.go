package scenario

import (
	"errors"
	"slices"

	"github.com/cucumber/godog"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// MaxCopies bounds how many messages one step makes.
const MaxCopies = 1000

// Timeline collects what a scenario sends. A When adds exchanges, and the next Then says what they must get.
type Timeline struct {
	// At is the time on the case's clock, in milliseconds.
	At        int64
	Exchanges []suite.Exchange
}

// Send adds an exchange that is sent after the one before.
func (t *Timeline) Send(recipe suite.Recipe) {
	t.Exchanges = append(t.Exchanges, suite.Exchange{Recipe: recipe, At: t.At})
}

// SendAtOnce adds so many exchanges that are sent together, each with the next recipe.
func (t *Timeline) SendAtOnce(count int, next func() suite.Recipe) {
	for i := range min(count, MaxCopies) {
		t.Exchanges = append(t.Exchanges, suite.Exchange{Recipe: next(), At: t.At, Together: i > 0})
	}
}

// SendTraffic adds so many sendings of a recipe, each with nonces of its own, and what they must get.
func (t *Timeline) SendTraffic(count int, recipe suite.Recipe, wants []suite.Want) {
	t.Exchanges = append(t.Exchanges, suite.Exchange{Recipe: recipe, At: t.At, Repeat: count, Want: wants})
}

// Open returns the exchanges of which nothing is expected yet.
func (t *Timeline) Open() []suite.Exchange {
	first := len(t.Exchanges)
	for first > 0 && t.Exchanges[first-1].Want == nil {
		first--
	}
	return t.Exchanges[first:]
}

// Expect sets the acceptable answers of the open exchanges, and those preferred among them.
func (t *Timeline) Expect(wants, prefer []suite.Want) error {
	open := t.Open()
	if len(open) == 0 {
		return errors.New("nothing has been presented")
	}
	for i := range open {
		open[i].Want, open[i].Prefer = slices.Clone(wants), prefer
	}
	return nil
}

// ExpectOne is [Timeline.Expect], except that one of the open exchanges must get another answer.
func (t *Timeline) ExpectOne(one, others, prefer []suite.Want) error {
	open := t.Open()
	err := t.Expect(others, prefer)
	if err == nil {
		open[0].Want, open[0].Prefer = one, nil
	}
	return err
}

// Last returns the last exchange, if something is expected of it.
func (t *Timeline) Last() (*suite.Exchange, error) {
	if len(t.Exchanges) == 0 || len(t.Open()) > 0 {
		return nil, errors.New("this step follows an outcome")
	}
	return &t.Exchanges[len(t.Exchanges)-1], nil
}

// Facts reads a table with a name and a value in each row.
func Facts(table *godog.Table) map[string]string {
	facts := map[string]string{}
	for _, row := range table.Rows {
		facts[row.Cells[0].Value] = row.Cells[len(row.Cells)-1].Value
	}
	return facts
}
