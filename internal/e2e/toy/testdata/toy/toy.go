// Package toy is the smallest whole protocol: a request is admitted if its Password header is the set-up's.
package toy

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"os"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	name = "toy"
	rule = "TOY-1"
)

var (
	accepted = []suite.Want{{Verdict: suite.Accepted}}
	refused  = []suite.Want{{Verdict: suite.Refused}}
)

// Suite returns the suite.
func Suite() *suite.Suite {
	return &suite.Suite{
		Name:         name,
		Carriers:     []core.Carrier{core.Adapter, core.Gate},
		Capabilities: []suite.Capability{{Name: request{}.Op(), Means: "check a password"}},
		Scenarios:    scenario.Reader(name, vocabulary, finish),
		Recipe:       func(_ string, text json.RawMessage) (suite.Recipe, error) { return plainjson.Decode[request](text) },
		Render:       func(c *suite.Context) (json.RawMessage, error) { return json.Marshal(setup{name, password(c)}) },
		Plainest:     suite.Exchange{Recipe: request{}, Want: accepted},
		PlainestID:   name + "/password/right",
		Sources:      suite.Sources{Grammars: grammars},
		Reference:    core.Support{Capabilities: []string{request{}.Op()}, Open: openReference},
		Commands:     suite.Commands{Gate: serveGate},
	}
}

type setup struct {
	Suite    string `json:"suite"`
	Password string `json:"password"`
}

func password(c *suite.Context) string { return hex.EncodeToString(c.Keys.Seed(name)) }

// request is the recipe: the right password, and then Suffix.
type request struct {
	Suffix string `json:"suffix,omitempty"`
}

func (request) Op() string { return "verify" }

func (r request) Build(c *suite.Context) (m carrier.Message, err error) {
	given := password(c) + r.Suffix
	if c.Carrier == core.Gate {
		m.Request = &carrier.Request{Method: http.MethodGet, Target: "/", Headers: []carrier.Header{{Name: "Password", Value: given}}}
		return m, nil
	}
	m.Operation, err = c.Operation(r.Op(), given)
	return m, err
}

func (request) Read(_ *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	if reply.Status == http.StatusOK || string(reply.Body) == "true" {
		return suite.Answer{Verdict: suite.Accepted}, nil
	}
	return suite.Answer{Verdict: suite.Refused}, nil
}

type script struct {
	request
	want []suite.Want
}

func vocabulary(s *script) []scenario.Step {
	return []scenario.Step{
		{Phrase: `the password is followed by ` + scenario.Quoted, Do: func(suffix string) { s.Suffix = suffix }},
		{Phrase: `the request passes`, Do: func() { s.want = accepted }},
		{Phrase: `the request is refused`, Do: func() { s.want = refused }},
	}
}

func finish(s *script, c *suite.Case) error {
	c.Exchanges = []suite.Exchange{{Recipe: s.request, Want: s.want}}
	return nil
}

func grammars(*suite.Suite, *suite.Env) ([]*suite.Grammar, error) {
	kinds := []grammar.Kind[request]{
		{Name: "add %s", Parts: []string{"0", "x", "="}, Apply: func(r *request, c suite.Change) { r.Suffix += c.Part }},
	}
	oracle := func(_ *suite.Env, r *request) (draft grammar.Draft, ok bool) {
		var ruling grammar.Ruling
		if r.Suffix != "" {
			ruling.Refuse(rule, "the password is wrong")
		}
		draft.Add(suite.Exchange{Recipe: *r}, ruling, accepted)
		return draft, true
	}
	return []*suite.Grammar{grammar.New(request{}.Op(), 1, rule, kinds, func() request { return request{} }, oracle)}, nil
}

func openReference(text json.RawMessage) (func() core.Handler, error) {
	trusted, err := plainjson.Decode[setup](text)
	verify := func(_ context.Context, op core.Operation) (any, error) {
		return core.DecodeAnd(op, func(given string) (any, error) { return given == trusted.Password, nil })
	}
	return func() core.Handler { return verify }, err
}

func serveGate(s suite.Server) (http.Handler, error) {
	text, err := os.ReadFile(s.Setup)
	if err != nil {
		return nil, err
	}
	trusted, err := plainjson.Decode[setup](text)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Password") != trusted.Password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		s.Ran()
	}), err
}
