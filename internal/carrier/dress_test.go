package carrier_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// A valid message in such a dress would still be valid, and be wanted stopped.
func TestADressThatChangesNothingIsNotWorn(t *testing.T) {
	signed := &carrier.Request{Method: "POST", Target: "/cart?x=1", Body: []byte("{}")}
	for _, dress := range []carrier.RequestDress{{Method: "POST"}, {Target: "{path}"}, {Body: new("{altered}")}} {
		_, err := dress.Apply(signed)
		assert.ErrorAs(t, err, new(*carrier.Skip))
	}
}

func TestNoWayLeadsOutOfTheBasePath(t *testing.T) {
	under := core.Deployment{BasePath: "/v1"}
	get := func(target string) carrier.Message {
		return carrier.Message{Request: &carrier.Request{Method: "GET", Target: target}}
	}
	require.NoError(t, carrier.Permit(under, get("/v1/public/../cart")))
	require.Error(t, carrier.Permit(under, get("/v1/cart/..%2f..%2fhealth")))

	_, err := (&carrier.Dress{Request: &carrier.RequestDress{Target: "/en{path}"}}).Apply(get("/v1/cart"), under)
	require.Error(t, err)
}
