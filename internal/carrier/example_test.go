package carrier_test

import (
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Against a real application, nothing is sent that could execute a write.
func ExamplePermit() {
	shop := core.Deployment{Routes: []core.Route{
		{Role: core.Read, Method: "GET", Path: "/stock"},
		{Role: core.Write, Method: "POST", Path: "/cart"},
	}}
	fmt.Println(carrier.Permit(shop, carrier.Message{Request: &carrier.Request{Method: "GET", Target: "/stock?sku=1"}}))
	fmt.Println(carrier.Permit(shop, carrier.Message{Request: &carrier.Request{Method: "POST", Target: "/cart"}}))
	fmt.Println(carrier.Permit(shop, carrier.Message{Request: &carrier.Request{Method: "GET", Target: "/admin"}}))
	// Output:
	// <nil>
	// POST /cart could execute a write, signed or not, so nothing is sent to it without --allow-writes
	// it is for a route that is not listed
}
