// Package guardscript describes a receipt guard, its callbacks and the calls made
// on it as plain JSON, and runs such a script on the reference guard. The option
// names are those of @emilia-protocol/mcp-guard.
//
// A [Config] is what an adapter is given as its set-up. A [Runner] builds the
// guard that it describes, and runs each [Step] on it. What is then [Observed]
// includes every use of the guard's stores and callbacks, in order.
package guardscript

import (
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

// Config is a guard's options. One that is absent takes its default.
type Config struct {
	Annotations map[string]Annotation `json:"annotations,omitempty"`
	// Policy and Resolver hold, by tool, what the policy function and the lookup
	// of registry hints answer.
	Policy              map[string]Callback `json:"policy,omitempty"`
	Resolver            map[string]Callback `json:"resolver,omitempty"`
	TrustReadOnlyHints  bool                `json:"trustReadOnlyHints,omitempty"`
	DefaultIrreversible *bool               `json:"defaultIrreversible,omitempty"`
	// Action is the answer of the guard-wide family function.
	Action        string     `json:"action,omitempty"`
	EnforceDemand *bool      `json:"enforceDemand,omitempty"`
	Verify        VerifyOpts `json:"verifyOpts"`
	// LoopBreaker puts a breaker outside the guard.
	LoopBreaker *LoopLimits `json:"loopBreaker,omitempty"`
	// Adapters says which approval callbacks exist, and what they answer.
	Adapters Adapters `json:"adapters,omitzero"`
	// Live, if set, makes the guard a live one, which takes only the classification from above.
	Live *Live `json:"live,omitempty"`
}

// An Annotation is what the server's owner has settled about a tool.
type Annotation struct {
	Irreversible *bool `json:"irreversible,omitempty"`
	receipt.Hints
	Action    string          `json:"action,omitempty"`
	Tier      receipt.Tier    `json:"assuranceClass,omitempty"`
	Liability json.RawMessage `json:"liability,omitempty"`
}

// VerifyOpts says whose receipts count, and what they must show.
type VerifyOpts struct {
	TrustedKeys     []string                    `json:"trustedKeys"`
	AllowInlineKey  bool                        `json:"allowInlineKey,omitempty"`
	MaxAgeSec       *int                        `json:"maxAgeSec,omitempty"`
	AllowedOutcomes []string                    `json:"allowedOutcomes,omitempty"`
	Tier            receipt.Tier                `json:"assuranceClass,omitempty"`
	ApproverKeys    map[string]receipt.Approver `json:"approverKeys,omitempty"`
	RPID            string                      `json:"rpId,omitempty"`
	AllowedOrigins  []string                    `json:"allowedOrigins,omitempty"`
	QuorumPolicy    *receipt.QuorumPolicy       `json:"quorumPolicy,omitempty"`
}

// LoopLimits configures a loop breaker.
type LoopLimits struct {
	MaxIdenticalCalls int `json:"maxIdenticalCalls,omitempty"`
	WindowMS          int `json:"windowMs,omitempty"`
	MaxEntries        int `json:"maxEntries,omitempty"`
}

// Adapters are the callbacks that obtain a receipt.
type Adapters struct {
	Consent *Callback `json:"consent,omitempty"`
	Signoff *Callback `json:"signoff,omitempty"`
	Issue   *Callback `json:"issue,omitempty"`
}

// A Callback returns a value or throws a message.
type Callback struct {
	Return json.RawMessage `json:"return,omitempty"`
	Throw  string          `json:"throw,omitempty"`
}

// A Step is one call.
type Step struct {
	// NowMS sets the clock, in Unix milliseconds. Zero leaves the system's.
	NowMS  int64           `json:"now_ms,omitempty"`
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args,omitempty"`
	Meta   json.RawMessage `json:"meta,omitempty"`
	Faults Faults          `json:"faults,omitzero"`
	// Issue, if set, is what the issuer answers during this call.
	Issue *Callback `json:"issue,omitempty"`
	// WhileRunning is a call made from inside the tool.
	WhileRunning *Step `json:"while_running,omitempty"`
}

// Faults makes parts fail for one call. Any text turns a fault on.
type Faults struct {
	Tool    string `json:"tool,omitempty"`
	Reserve string `json:"reserve,omitempty"`
	Append  string `json:"append,omitempty"`
	Commit  string `json:"commit,omitempty"`
}

// The outcomes of a call.
const (
	Ran     = "ran"
	Refused = "refused"
	Threw   = "threw"
)

// Observed is what became of a call.
type Observed struct {
	Outcome  string           `json:"outcome"`
	ToolRan  bool             `json:"tool_ran"`
	ToolArgs json.RawMessage  `json:"tool_args,omitempty"`
	Refusal  *receipt.Refusal `json:"refusal,omitempty"`
	Error    string           `json:"error,omitempty"`
	// Events are the attempts made, in order: "consent", "signoff", "issue",
	// "reserve ID", "append SEQUENCE", "tool" and "commit ID". A live guard has those
	// of its [Service], "await" and "tool".
	Events []string `json:"events"`
	// Contexts holds what each approval callback was asked.
	Contexts     map[string]Context `json:"adapter_contexts,omitempty"`
	WhileRunning *Observed          `json:"while_running,omitempty"`
}

// A Context is what an approval callback is asked about.
type Context struct {
	Tool         string          `json:"tool"`
	Action       string          `json:"action"`
	ActionDigest string          `json:"action_digest"`
	Args         json.RawMessage `json:"args"`
}
