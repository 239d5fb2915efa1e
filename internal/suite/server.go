package suite

import (
	"time"

	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Server is what a suite's reference gate or MCP server is made from.
type Server struct {
	// Setup is the path of the set-up.
	Setup string
	// Exposed is true when the server listens beyond loopback. It must then refuse published keys and a frozen clock.
	Exposed  bool
	Settings core.Settings
	// Nonces opens a protocol's nonce store. horizon is the longest that one message can stay acceptable.
	Nonces func(protocol string, horizon time.Duration) (replay.Store, error)
	// Ran notes one run of the application, in the witness.
	Ran func()
}

// MCPServer is the Server of the official MCP SDK. If this package named that type, the
// compiler would instantiate the SDK's generic types anew in every package that uses a [Suite].
type MCPServer interface{ RemoveTools(names ...string) }
