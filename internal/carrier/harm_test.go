package carrier_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestEncodedDotsAreNotPermitted(t *testing.T) {
	for _, d := range []core.Deployment{{BasePath: "/api"}, {Routes: []core.Route{{Method: "GET", Path: "/a", Role: core.Read}}}} {
		for _, dots := range []string{"..", "%2e%2e", ".%2E"} {
			assert.Error(t, carrier.Permit(d, carrier.Message{Request: &carrier.Request{Method: "GET", Target: "/api/" + dots + "/a"}}), dots)
		}
	}
}

func TestASettingIsChangedOnlyIfWritesAreAllowed(t *testing.T) {
	apply := func(method string, writes bool) error {
		dress := &carrier.Dress{Call: &carrier.CallDress{Before: `{"id":{other id},"method":"` + method + `"}`}}
		to := core.Deployment{Tools: []core.Tool{{Name: "get", Role: core.Read}}, AllowWrites: writes}
		_, err := dress.Apply(carrier.Message{Call: &carrier.ToolCall{Name: "get"}}, to)
		return err
	}
	require.ErrorContains(t, apply("logging/setLevel", false), "--allow-writes")
	assert.NoError(t, apply("logging/setLevel", true))
	assert.NoError(t, apply("tools/list", false))
}
