package clients

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// pieces are what a path or a query is made of, by what they are called. Each leaves a URL that a server can read.
var pieces = map[string][]string{
	"a space":               {"a b", " a"},
	"text beyond ASCII":     {"é", "e\u0301", "茶", "🍵"},
	"dots":                  {".", "..", "...", "%2E%2e"},
	"nothing":               {""},
	"an escaped delimiter":  {"%2F", "%3f", "%23", "%25", "%26", "%2B", "%20"},
	"a needless escape":     {"%7E", "%41", "%2d", "%c3%a9"},
	"punctuation":           {"a+b", "a,b", "a;b=c", "@a", "a:b", "a=b", "(a)", "a!", "a*", "$a", "~a", "a'b"},
	"punctuation to escape": {`a"b`, "<a>", "a|b", "a^b", "a`b", "{a}", "[a]"},
	"a capital letter":      {"Tea"},
}

// values are the JSON texts that a body is made of.
var values = map[string][]string{
	"a number that can be written otherwise": {"1.0", "1e3", "-0", "0.10", "1E-7", "1e21"},
	"an escape":                              {`"\u00e9"`, `"\/"`, `"\ud83c\udf75"`, `"\u000a"`, `"\u007f"`},
	"text beyond ASCII":                      {`"é"`, `"茶"`, `"🍵"`, "\"\u2028\""},
	"markup":                                 {`"<&>"`, `"'"`, `"a=b&c"`},
	"unsorted keys":                          {`{"b":1,"a":2}`, `{"10":1,"2":2}`, `{"ﬁ":1,"🍵":2}`},
	"an empty value":                         {`""`, "[]", "{}", "null"},
}

// draft is a request that the fuzzer is changing.
type draft struct {
	method, path, query, fragment string
	members                       []string
	// space stands between the members of the body, and around them.
	space     string
	responses []carrier.Response
}

func chosen(table map[string][]string, c suite.Change) string {
	return table[c.Part][c.N%len(table[c.Part])]
}

var bodyChanges = []grammar.Kind[draft]{
	{Name: "put %s in the JSON", Parts: grammar.Keys(values), Weight: 3, Apply: func(d *draft, c suite.Change) {
		d.members = append(d.members, fmt.Sprintf(`"k%d":%s`, len(d.members), chosen(values, c)))
	}},
	{Name: "put white space in the JSON", Apply: func(d *draft, c suite.Change) { d.space = []string{" ", "\n", "\r\n", "\t"}[c.N%4] }},
	{Name: "answer with %s", Parts: []string{"429", "503"}, Apply: func(d *draft, c suite.Change) { d.respond(c, "", false) }},
}

var redirectParts = []string{"301", "302", "303", "307", "308"}

var requestChanges = []grammar.Kind[draft]{
	{Name: "put %s in the path", Parts: grammar.Keys(pieces), Weight: 4, Apply: func(d *draft, c suite.Change) {
		d.path += "/" + chosen(pieces, c)
	}},
	{Name: "put %s in the query", Parts: grammar.Keys(pieces), Weight: 4, Apply: func(d *draft, c suite.Change) {
		d.query = "?" + (d.query + "&q=" + chosen(pieces, c))[1:]
	}},
	{Name: "end the URL with a question mark", Apply: func(d *draft, _ suite.Change) { d.query = "?" }},
	{Name: "leave out the path", Apply: func(d *draft, _ suite.Change) { d.path = "" }},
	{Name: "add a fragment", Apply: func(d *draft, c suite.Change) { d.fragment = []string{"#a", "#", "#a?b=/c"}[c.N%3] }},
	{
		Name: "send a %s", Parts: []string{http.MethodGet, http.MethodHead, http.MethodPut, http.MethodPatch, http.MethodDelete}, Weight: 2,
		Apply: func(d *draft, c suite.Change) { d.method = c.Part },
	},
	{Name: "redirect with %s", Parts: redirectParts, Weight: 2, Apply: func(d *draft, c suite.Change) { d.respond(c, "/moved", false) }},
	{Name: "redirect to a second origin with %s", Parts: redirectParts, Apply: func(d *draft, c suite.Change) { d.respond(c, "/away", true) }},
}

// respond adds the response whose status is the part of a change.
func (d *draft) respond(c suite.Change, path string, elsewhere bool) {
	status, _ := strconv.Atoi(c.Part) // each part is a number
	if path != "" {
		path += "/" + strconv.Itoa(len(d.responses))
	}
	d.responses = append(d.responses, carrier.Response{Status: status, Path: path, Elsewhere: elsewhere})
}

func (d *draft) run() carrier.ClientRun {
	run := carrier.ClientRun{Method: d.method, Path: d.path + d.query + d.fragment, Responses: d.responses}
	if d.method != http.MethodGet && d.method != http.MethodHead {
		run.Body = "{" + d.space + strings.Join(d.members, ","+d.space) + "}" + d.space
	}
	return run
}

// maxResponses keeps a client that waits before each retry within its time.
const maxResponses = 2

func (t *tester) grammars(*suite.Suite, *suite.Env) ([]*suite.Grammar, error) {
	kinds := bodyChanges
	if t.Tool == "" {
		kinds = slices.Concat(requestChanges, bodyChanges)
	}
	start := func() draft { return draft{method: http.MethodPost, path: usualPath, members: []string{`"at":1`}} }
	build := func(_ *suite.Env, d *draft) (made grammar.Draft, ok bool) {
		made.Case = suite.Case{
			About: core.About{Level: core.Must, Basis: core.Promised, Claim: RuleSign.Says}, Exchanges: []suite.Exchange{t.exchange(d.run())},
		}
		return made, len(d.responses) <= maxResponses
	}
	return []*suite.Grammar{grammar.New(opSend, 1, RuleSign.ID, kinds, start, build)}, nil
}
