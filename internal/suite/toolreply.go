package suite

import (
	"strconv"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// ReadToolReply returns a suite's reading of an MCP server's reply, with what MCP itself says of it:
// whether the call is still waiting, and as facts, what would make a real client throw.
func ReadToolReply(reply *carrier.ToolReply, read func() (Answer, error)) (a Answer, err error) {
	if reply.Waiting {
		// That is a way to hold a call. But a tool that the guard has let through may wait too.
		a = Answer{Verdict: Stopped, Detail: reply.Text, Doubt: &carrier.Skip{Reason: "the call cannot be seen to run: " + reply.Text}}
	} else if a, err = read(); err != nil {
		return a, err
	}
	if a.Facts == nil {
		a.Facts = map[string]string{}
	}
	a.Facts["lacks resultType"] = strconv.FormatBool(reply.Untyped)
	a.Facts["breaks outputSchema"] = strconv.FormatBool(reply.Misfit)
	return a, nil
}
