package receipt

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// plainLiveGuard describes each call as one payment, whose approver says yes.
var plainLiveGuard = guardscript.Live{
	Params: guardscript.LiveParams{
		ActionType: "large_payment_release", Target: "pay_1001", ApproverID: "ana", ExecutingSystem: "shop",
		ObservedAction: json.RawMessage(defaultArgs),
	},
	OnSignoffRequired: &guardscript.Callback{Return: json.RawMessage("true")},
}

// plainService allows a call with no signoff.
var plainService = guardscript.Service{
	"create": {Path: "/api/v1/trust-receipts", Status: http.StatusCreated, Body: json.RawMessage(
		`{"receipt_id":"tr_1","action_hash":"` + strings.Repeat("ab", 32) + `","canonical_action":{},"decision":"allow","signoff_required":false}`)},
	"request": {Path: "/api/v1/signoffs/request", Status: http.StatusCreated, Body: json.RawMessage(`{"signoff_id":"so_1"}`)},
	"consume": {Path: "/api/v1/trust-receipts/tr_1/consume", Status: http.StatusOK, Body: json.RawMessage(`{"status":"consumed"}`)},
	"attest":  {Path: "/api/v1/trust-receipts/tr_1/execution", Status: http.StatusCreated, Body: json.RawMessage(`{"status":"executed"}`)},
}

// editedService returns the plain service after edits.
func editedService(edits []memberEdit) (guardscript.Service, error) {
	text, err := edited(plainService, edits, nil)
	if err != nil {
		return nil, err
	}
	return plainjson.Decode[guardscript.Service](text)
}
