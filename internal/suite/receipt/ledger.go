package receipt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// entries is a ledger on the wire.
type entries struct {
	Entries []json.RawMessage `json:"entries"`
}

// ledgerRecipe is the recipe that reads a guard's ledger. Its facts are whether the
// chain is intact, how many entries the case has made, and the Facts of the call
// Last, which are looked up in the last of them.
type ledgerRecipe struct {
	Last callRecipe `json:"last"`
}

// Op implements [suite.Recipe].
func (ledgerRecipe) Op() string { return opReadLedger }

// Build implements [suite.Recipe].
func (ledgerRecipe) Build(c *suite.Context) (m carrier.Message, err error) {
	m.Lines = []core.Line{{Text: "(then): the ledger is read"}}
	if c.Carrier == core.MCP {
		m.Call = &carrier.ToolCall{Name: ledgerTool, Arguments: []byte("{}")}
	} else {
		m.Operation, err = c.Operation(opReadLedger, struct{}{})
	}
	return m, err
}

// Read implements [suite.Recipe].
func (l ledgerRecipe) Read(c *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	if reply.Tool != nil && len(reply.Tool.Data) > 0 {
		reply.Body = reply.Tool.Data[0]
	}
	var ledger entries
	if json.Unmarshal(reply.Body, &ledger) != nil || ledger.Entries == nil {
		return suite.Answer{}, fmt.Errorf(`not a ledger: there is no list of "entries" in %.200q`, reply.Body)
	}
	facts := map[string]string{"chain": "intact"}
	if _, err := ref.VerifyChain(ledger.Entries); err != nil {
		facts["chain"] = err.Error()
	}
	// A server's ledger also holds what other cases have done.
	own := slices.DeleteFunc(ledger.Entries, func(entry json.RawMessage) bool {
		return c.Carrier == core.MCP && !strings.Contains(string(entry), c.Nonce(""))
	})
	facts["entries"] = strconv.Itoa(len(own))
	var err error
	if len(own) > 0 {
		err = l.Last.pick(c, gjson.ParseBytes(own[len(own)-1]), facts)
	}
	return suite.Answer{Verdict: suite.Accepted, Facts: facts}, err
}

// chainRecipe is the recipe that hands a library a ledger of three entries to check.
type chainRecipe struct {
	// Damage is one of the keys of damages.
	Damage string `json:"damage,omitempty"`
}

func seal(entry object) object {
	delete(entry, "entry_hash")
	entry["entry_hash"] = receipttest.Hash(entry)
	return entry
}

// damages holds what can befall a ledger, by the phrase for each.
var damages = map[string]func([]object) []object{
	"":                                 func(e []object) []object { return e },
	"an entry edited":                  func(e []object) []object { e[1]["tool"] = "search"; return e },
	"its last entry edited":            func(e []object) []object { e[2]["liability"] = "nobody"; return e },
	"a member added to an entry":       func(e []object) []object { e[1]["void"] = true; return e },
	"an entry edited and hashed again": func(e []object) []object { e[1]["tool"] = "search"; seal(e[1]); return e },
	"its last entry renumbered":        func(e []object) []object { e[2]["sequence"] = 7; seal(e[2]); return e },
	"a fraction put in an entry":       func(e []object) []object { e[1]["liability"] = 0.5; return e },
	"only its last entry, renumbered":  func(e []object) []object { e[2]["sequence"] = 0; return []object{seal(e[2])} },
	"an entry removed":                 func(e []object) []object { return []object{e[0], e[2]} },
}

// Op implements [suite.Recipe].
func (chainRecipe) Op() string { return opVerifyLedger }

// Build implements [suite.Recipe].
func (ch chainRecipe) Build(c *suite.Context) (m carrier.Message, err error) {
	damage, known := damages[ch.Damage]
	if !known {
		return m, fmt.Errorf("a ledger cannot have %q", ch.Damage)
	}
	var chain []object
	var previous any
	for i := range 3 {
		action := "payment.release:" + receipttest.Hash(i)
		chain = append(chain, seal(object{
			"@version": "EP-PROVENANCE-ENTRY-v1", "sequence": i, "at": receipttest.Instant(c.Start), "prev_entry_hash": previous,
			"tool": "pay", "action": action, "action_digest": receipttest.Hash(object{"action": action, "tool": "pay"}),
			"receipt_ref": object{"receipt_id": c.Nonce(strconv.Itoa(i)), "receipt_hash": receipttest.Hash(action)},
			"verified":    object{"outcome": "allow", "subject": "agent:clerk", "signer": "MCowBQYDK2VwAyEA…"},
			"agent_claim": nil, "liability": object{"owner": "R&D <lab>"},
		}))
		previous = chain[i]["entry_hash"]
	}
	return askLibrary(c, ch, object{"entries": damage(chain)}, core.Line{Text: "(a ledger of three, with): " + ch.Damage})
}

// Read implements [suite.Recipe].
func (chainRecipe) Read(_ *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	return readOK(reply)
}
