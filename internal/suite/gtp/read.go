package gtp

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Read implements [suite.Recipe].
func (t Turn) Read(c *suite.Context, sent carrier.Message, reply carrier.Reply) (a suite.Answer, err error) {
	switch {
	case t.Ask == opSign:
		return t.readSigning(c, reply)
	case t.Ask == opBase:
		return readValue(reply)
	case c.Carrier == core.Hook:
		a, err = t.readHook(reply)
	case c.Carrier == core.Gate:
		a, err = t.readGate(c.Settings.Deployment, sent.Request, reply)
	case c.Carrier == core.MCP:
		a, err = t.readTool(c, sent.Call, reply.Tool)
	default:
		a, err = t.readResult(reply.Body)
	}
	givesReason := a.Status != 0 || a.Rule != "" || a.Code != ""
	if givesReason && a.Status != http.StatusOK && t.isMisaddressed(c, sent) {
		// Such a call has a second fault, for which any refusal will do.
		a.Detail = a.String() + " " + a.Detail
		a.Status, a.Rule, a.Code = 0, "", ""
	}
	return a, err
}

// readResult reads a library's check result.
func (t Turn) readResult(text []byte) (suite.Answer, error) {
	s := parseOutput(text)
	if !s.hasStatus() {
		return suite.Answer{}, fmt.Errorf("no verdict: wanted verdict.status of PASS, PAUSED or REFUSED in %.200q", text)
	}
	if s.Status == ref.Pass || s.Enforced != nil && !*s.Enforced {
		return t.answer(suite.Accepted, s, text), nil
	}
	return t.answer(s.stopped(suite.Refused), s, text), nil
}

// readHook goes by the exit code, as a hook's host does.
func (t Turn) readHook(reply carrier.Reply) (suite.Answer, error) {
	const ahead, stopped, noVerdict = 0, 2, 3
	switch {
	case reply.Status == noVerdict:
		return suite.Answer{Verdict: suite.NoVerdict, Detail: "exit 3"}, nil
	case reply.Status < 0:
		return suite.Answer{}, fmt.Errorf("killed by a signal: stdout was %.200q", reply.Body)
	case reply.Status != ahead && reply.Status != stopped:
		return suite.Answer{}, fmt.Errorf("exit %d: a hook exits 0, 2 or 3", reply.Status)
	}
	// Stray lines are reported once, by the case about stdout.
	lines := bytes.Split(bytes.TrimSpace(reply.Body), []byte("\n"))
	for _, text := range append([][]byte{reply.Body}, lines...) {
		s := parseOutput(text)
		if !s.hasStatus() {
			continue
		}
		a := t.answer(suite.Accepted, s, text)
		if reply.Status == stopped {
			a.Verdict = s.stopped(suite.Refused)
		}
		a.Detail = strings.TrimSuffix(fmt.Sprintf("exit %d: %s", reply.Status, a.Detail), ": ")
		a.Facts["lines on stdout"] = strconv.Itoa(len(lines))
		return a, nil
	}
	return suite.Answer{}, fmt.Errorf("exit %d with no verdict: stdout was %.200q", reply.Status, reply.Body)
}

// readGate reads the reply of a gate, with whatever stands before and behind it.
func (t Turn) readGate(d core.Deployment, request *carrier.Request, reply carrier.Reply) (suite.Answer, error) {
	if reply.Status < http.StatusMultipleChoices { // the body is the application's
		return suite.Answer{Verdict: suite.Accepted, Detail: "HTTP " + strconv.Itoa(reply.Status)}, nil
	}
	s := parseOutput(reply.Body)
	a := t.answer(suite.Refused, s, reply.Body)
	if !s.isVerdict() {
		if other, err := deploy.Intercepted(d, request, reply); err != nil {
			return suite.Answer{}, err
		} else if other != nil {
			return *other, nil
		}
		a.Hint = deploy.Hint(request, reply)
	}
	if reply.Status >= http.StatusInternalServerError {
		return suite.Answer{Hint: a.Hint}, fmt.Errorf("HTTP %d: %.200q", reply.Status, reply.Body)
	}
	a.Status, a.Detail = reply.Status, cmp.Or(a.Detail, string(reply.Body))
	if reply.Status == http.StatusLocked {
		a.Verdict = suite.Held
	}
	// A gate may answer with the verdict instead, under any type.
	if _, isRefusalBody := a.Facts["gtp"]; isRefusalBody {
		a.Facts["media type"], _, _ = mime.ParseMediaType(reply.Header.Get("Content-Type"))
	}
	return a, nil
}
