package clients

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

func TestAFindingHoldsNoCredential(t *testing.T) {
	seen := Observation{Faults: []Fault{{Sent: []byte("a: Bearer hunter2-a\n"), Signed: []byte("a: hunter2-a\n")}}}
	seen.Base = seen.Faults[0].Sent
	seen.Request = &carrier.Request{Method: "GET", Target: "/tea?access_token=qqqqqqqq", Headers: []carrier.Header{
		{Name: "Authorization", Value: "Bearer hunter2-a"}, {Name: "Cookie", Value: "id=cccccccc"}, {Name: "X-Api-Key", Value: "kkkkkkkk"},
	}}
	f := Finding(seen)
	shown := fmt.Sprint(f.Sent, string(f.Wire), string(f.Base), *f.Diff)
	assert.NotRegexp(t, "hunter2|qqqq|cccc|kkkk", shown)
	assert.Contains(t, shown, "X-Api-Key: [hidden]")
}
