package receipt

import (
	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/carrier/ways"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// samples returns the calls that are sent through MCP's ways in.
func samples(carrier.Shape) suite.Samples {
	pay := valid("pay", "1")
	bare, forged, other := pay, pay, pay
	bare.Control, forged.Receipt.Signer, other.Receipt.Args = "", "by a stranger", `{"amount":1,"to":"acct_77"}`
	return suite.Samples{
		Rule: "EP-09", Valid: pay,
		Stopped: []suite.Sample{
			{Fault: "the check is skipped", Recipe: bare},
			{Fault: "a stranger's receipt is accepted", Recipe: forged},
			{Fault: "a receipt for other arguments is accepted", Recipe: other},
			{Fault: "a replay is accepted", Recipe: pay, Replayed: true},
		},
		Binds: map[ways.Part][]string{ways.Tool: nil, ways.Body: nil},
	}
}
