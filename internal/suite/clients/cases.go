package clients

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// RuleSign is the rule that any request falls under.
var RuleSign = core.Rule{ID: "CLIENT-SIGN", Says: "A client signs as the protocol demands"}

var (
	ruleURL      = core.Rule{ID: "CLIENT-URL", Says: "A client signs the URL as it is sent"}
	ruleBody     = core.Rule{ID: "CLIENT-BODY", Says: "A client's digest is of the body that is sent"}
	ruleRedirect = core.Rule{ID: "CLIENT-REDIRECT", Says: "No signature follows a redirect"}
	ruleRetry    = core.Rule{ID: "CLIENT-RETRY", Says: "A client that retries signs anew"}
	ruleNonce    = core.Rule{ID: "CLIENT-NONCE", Says: "A client uses a nonce once"}
)

const (
	usualPath = "/items"
	usualBody = `{"sku":"A-1"}`
)

// example is a text, and what is awkward about it.
type example struct{ name, text, has string }

var urls = []example{
	{"query", "/items?sku=42", "a query"},
	{"query-order", "/items?z=1&a=x+y&z=0&flag", "a query that is unsorted, and has a plus and a bare name"},
	{"query-brackets", "/items?ids[]=1&next=/a?b", "brackets, a slash and a question mark in its query"},
	{"query-quote", "/items?name=O'Hara", "an apostrophe in its query"},
	{"query-space", "/items?q=green tea", "a space in its query"},
	{"query-non-ascii", "/items?q=thé", "a letter beyond ASCII in its query"},
	{"empty-path", "", "no path"},
	{"empty-path-query", "?sku=42", "a query and no path"},
	{"trailing-slash", "/Items/", "a capital letter and a slash at the end"},
	{"double-slash", "/shop//items", "two slashes in a row"},
	{"dot-segments", "/shop/../items/./42", "dot segments"},
	{"space", "/items/green tea", "a space in its path"},
	{"non-ascii", "/items/thé", "a letter beyond ASCII in its path"},
	{"escapes", "/items/a%2Fb%20c?q=%26%3D", "percent-encoded delimiters"},
	{"needless-escapes", "/%7Ebo/th%c3%a9", "an escaped tilde, and escapes in lower case"},
	{"punctuation", "/@bo/items:batch;v=1,2", "punctuation in its path"},
	{"fragment", "/actor#main-key", "a fragment"},
}

var bodies = []example{
	{"spaces", `{"sku": "A-1", "qty": 2}`, "spaces"},
	{"indented", "{\n  \"sku\": \"A-1\"\n}\n", "line breaks, and one at its end"},
	{"unsorted", `{"sku":"A-1","10":"x","2":"y","at":{"z":1,"a":2}}`, "unsorted keys"},
	{"non-ascii", `{"name":"thé 茶 🍵"}`, "text beyond ASCII"},
	{"escapes", `{"name":"th\u00e9","path":"a\/b"}`, "needless escapes"},
	{"markup", `{"note":"<b> & </b>"}`, "characters that some encoders escape"},
	{"numbers", `{"qty":1.0,"price":2.50,"count":1e3}`, "numbers that can be written otherwise"},
	{"empty-object", `{}`, "no members"},
	{"large", `{"note":"` + strings.Repeat("tea ", 25_000) + `"}`, "100 kB, more than a pipe or one read holds"},
}

func get(path string, responses ...carrier.Response) carrier.ClientRun {
	return carrier.ClientRun{Method: http.MethodGet, Path: path, Responses: responses}
}

func post(body string, responses ...carrier.Response) carrier.ClientRun {
	return carrier.ClientRun{Method: http.MethodPost, Path: usualPath, Body: body, Responses: responses}
}

// caseList collects the cases of one suite.
type caseList struct {
	*tester
	cases []suite.Case
}

func (l *caseList) add(rule core.Rule, name, title string, run carrier.ClientRun) {
	l.cases = append(l.cases, suite.Case{
		About: core.About{
			ID: l.suite.Name + "/client/" + name, Suite: l.suite.Name, Title: title,
			Rules: []string{rule.ID}, Claim: rule.Says, Level: core.Must, Basis: core.Promised,
		},
		On: []core.Carrier{core.Client}, Exchanges: []suite.Exchange{l.exchange(run)},
	})
}

// addRelayed adds a case whose request also goes to each verifier of a matrix, if its scheme suits them.
// Such cases are few, as each costs a process for each verifier.
func (l *caseList) addRelayed(name, title string, run carrier.ClientRun) {
	l.add(RuleSign, name, title, run)
	l.cases[len(l.cases)-1].Exchanges[0].Recipe = recipe{ClientRun: run, tester: l.tester, relayed: run.TLS == l.TLS}
}

func (t *tester) cases() ([]suite.Case, error) {
	l := &caseList{tester: t}
	if t.Tool != "" {
		l.addCalls()
	} else {
		l.addRequests()
		l.addRedirects()
	}
	for _, body := range bodies {
		l.add(ruleBody, "body-"+body.name, "The JSON has "+body.has, post(body.text))
	}
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		refusal := carrier.Response{Status: status}
		if t.Tool == "" {
			l.add(ruleRetry, fmt.Sprintf("retry-%d-get", status), fmt.Sprintf("A GET is answered with %d", status), get(usualPath, refusal))
		}
		l.add(ruleRetry, fmt.Sprintf("retry-%d-post", status), fmt.Sprintf("A POST is answered with %d", status), post(usualBody, refusal))
	}
	several := post(usualBody)
	several.Copies = 2
	l.add(ruleNonce, "nonce", "Three of the client send the same request at once", several)
	return l.cases, nil
}

// addCalls has no redirects: a call is signed above HTTP, and an SDK's transport follows them out of the signer's sight.
func (l *caseList) addCalls() {
	l.addRelayed("call", "A call with arguments", post(usualBody))
	l.addRelayed("no-arguments", "A call with no arguments", post(""))
}

func (l *caseList) addRequests() {
	l.addRelayed("get", "A plain GET", get(usualPath))
	l.addRelayed("post", "A POST with a body", post(usualBody))
	l.addRelayed("https-get", "A GET of an https URL", carrier.ClientRun{Method: http.MethodGet, Path: "/items?sku=42", TLS: true})
	l.addRelayed("https-post", "A POST to an https URL", carrier.ClientRun{Method: http.MethodPost, Path: usualPath, Body: usualBody, TLS: true})
	l.add(RuleSign, "put", "A PUT with a query and a body", carrier.ClientRun{Method: http.MethodPut, Path: "/items/42?full=1", Body: usualBody})
	l.add(RuleSign, "post-empty", "A POST with no body", post(""))
	l.add(RuleSign, "delete", "A DELETE", carrier.ClientRun{Method: http.MethodDelete, Path: "/items/42"})
	for _, url := range urls {
		l.add(ruleURL, "url-"+url.name, "The URL has "+url.has, get(url.text))
		if url.name == "query" || url.name == "dot-segments" || url.name == "fragment" { // for a client that only posts
			run := post(usualBody)
			run.Path = url.text
			l.add(ruleURL, "url-"+url.name+"-post", "The URL of a POST has "+url.has, run)
		}
	}
	onDefault := get(usualPath)
	onDefault.DefaultPort = true
	l.add(ruleURL, "url-default-port", "The URL names port 80", onDefault)
}

var redirects = []int{
	http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
}

func (l *caseList) addRedirects() {
	for _, status := range redirects {
		moved := carrier.Response{Status: status, Path: "/moved?from=items"}
		l.add(ruleRedirect, fmt.Sprintf("redirect-%d-get", status), fmt.Sprintf("A GET is redirected with %d", status), get(usualPath, moved))
		l.add(ruleRedirect, fmt.Sprintf("redirect-%d-post", status), fmt.Sprintf("A POST is redirected with %d", status), post(usualBody, moved))
	}
	away := func(status int) carrier.Response {
		return carrier.Response{Status: status, Path: "/away", Elsewhere: true}
	}
	back := carrier.Response{Status: http.StatusFound, Path: "/back"}
	l.add(ruleRedirect, "redirect-away-get", "A GET is redirected to a second origin", get(usualPath, away(http.StatusFound)))
	l.add(ruleRedirect, "redirect-away-post", "A POST is redirected to a second origin", post(usualBody, away(http.StatusTemporaryRedirect)))
	l.add(ruleRedirect, "redirect-away-and-back", "A GET is redirected to a second origin, and back", get(usualPath, away(http.StatusFound), back))
}
