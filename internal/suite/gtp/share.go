package gtp

import (
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// sharedSetups each do for the cases of one level, one window and one form of masks, which do not bear on each other.
var sharedSetups = []caseSetup{
	{Level: "L2", Masks: "integers"},
	{Level: "L3", Masks: "decimal strings", WindowMs: new(int64(30_000))},
	{Level: "L4", Masks: "0x strings", WindowMs: new(int64(900_000))},
}

// shareSetup is [suite.Preparation.Share].
func shareSetup(text json.RawMessage, frozen bool) (json.RawMessage, bool) {
	own, err := suite.SetupOf[caseSetup](&suite.Context{Setup: text})
	describe := func(s caseSetup) json.RawMessage {
		described, _ := plainjson.Marshal(s) // strings and a number
		return described
	}
	switch {
	case err != nil:
		return text, false
	case own == caseSetup{} && frozen:
		return describe(sharedSetups[0]), true
	case own == caseSetup{Level: "L1"} && !frozen: // such a case asks only for a server that has just started
		return nil, false
	}
	for _, shared := range sharedSetups {
		for _, part := range []caseSetup{{Level: shared.Level}, {Masks: shared.Masks}, {WindowMs: shared.WindowMs}} {
			if text != nil && string(describe(part)) == string(describe(own)) {
				return describe(shared), true
			}
		}
	}
	if own.WindowMs != nil && own == (caseSetup{WindowMs: own.WindowMs}) { // these stand in for the cases that name L1
		own.Level = "L1"
		return describe(own), *own.WindowMs == 0
	}
	return text, false
}

// unsignedWrites is [suite.Preparation.Writes].
func unsignedWrites(plainest Turn) (writes []suite.Recipe) {
	for _, slug := range []string{"cart.add", "refund.send"} {
		write := plainest.Clone()
		_ = write.use(slug) // it is a fixture
		writes = append(writes, write.unsigned())
	}
	return writes
}
