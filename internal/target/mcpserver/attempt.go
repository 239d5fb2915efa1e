package mcpserver

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// firstDressedID is above the ids of plain requests, and twice it is below what 32 bits hold.
const firstDressedID = 1_000_000_000

// attempt is one text of a dressed call, in flight.
type attempt struct {
	dress *carrier.Dress
	id    int64
	text  []byte
	fill  *strings.Replacer
	// plain is the call as it would have been sent, and after is a request that is always answered.
	plain, after request
	// grace is how long to wait for an answer once after has its own.
	grace, timeout time.Duration
	// calls is how many answers are waited for, and answered is closed when they have come.
	calls    int
	answered chan struct{}

	mu      sync.Mutex
	answers []incoming
}

// limit returns how long to wait for the server. A call that may run is given all of its time, since the witness counts runs.
func (a *attempt) limit(usual time.Duration) time.Duration {
	if a.dress.Call.MayRun || a.dress.Call.Opening == carrier.Unopened {
		return max(usual, a.timeout)
	}
	return usual + a.grace
}

// isPlainID reports whether an id is of the kind that plain requests have.
func isPlainID(id json.RawMessage) bool {
	number, err := strconv.ParseFloat(string(id), 64)
	return err == nil && number >= 1 && number < firstDressedID
}

// isAnothers reports whether an id is that of an earlier attempt, or of a request that this one sent beside its call.
func (a *attempt) isAnothers(id json.RawMessage) bool {
	number, err := strconv.ParseFloat(strings.Trim(string(id), `"-`), 64)
	return err == nil && number >= firstDressedID && number < 2*firstDressedID && int64(number) != a.id && int64(number) != a.id+2
}

// take keeps the answers in a message or a batch, and reports whether more are waited for.
func (a *attempt) take(text []byte) (more bool) {
	var batch []json.RawMessage
	if json.Unmarshal(text, &batch) != nil {
		batch = []json.RawMessage{text}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	before := len(a.answers)
	for _, item := range batch {
		if m := parseIncoming(item); m.isResponse() && !a.isAnothers(m.ID) && (m.Error != nil || isToolResult(m.Result)) {
			a.answers = append(a.answers, m)
		}
	}
	if before < a.calls && len(a.answers) >= a.calls {
		close(a.answered)
	}
	return len(a.answers) < a.calls
}

func (a *attempt) taken() []incoming {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.answers)
}

// isToolResult tells the result of a call from that of any other request.
func isToolResult(text json.RawMessage) bool {
	var r result
	return json.Unmarshal(text, &r) == nil && (r.Content != nil || r.StructuredContent != nil || r.IsError || r.Task != nil || r.ResultType == "task")
}
