package suite

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Commands are a suite's part in the command line.
type Commands struct {
	// Dialect adds the flags for what the protocol leaves open.
	Dialect func(*pflag.FlagSet, *core.Settings)
	// HeaderPrefix starts the names of the protocol's own headers, which --header cannot add.
	HeaderPrefix string
	// Gate and MCP make the reference a server, for `serve`.
	Gate func(Server) (http.Handler, error)
	MCP  func(Server) (MCPServer, error)
	// SetupFile names the plain set-up in a fixtures folder, if not as [Suite.SetupName] would.
	SetupFile string
	// Fixtures returns more files for that folder, which are no part of its digest. Secrets go under [PrivateDir].
	Fixtures func(*Env) []File
	// Signer returns a new [Signer], for `sign`.
	Signer func() Signer
	// Starter fills in the programs that `init` writes.
	Starter Starter
}

// PrivateDir is the part of a fixtures folder that only its owner can read.
const PrivateDir = "private"

// SetupName returns the name of the plain set-up in a fixtures folder.
func (s *Suite) SetupName() string { return cmp.Or(s.SetupFile, s.Name+".json") }

// Signer signs one message for a user.
type Signer struct {
	// Signs completes "sign". With Args, Help and Examples it makes the command's help.
	Signs, Args, Help, Examples string
	// Flags are the protocol's own, if it has any. Conflicts lists pairs of flags that do not go together.
	Flags     *pflag.FlagSet
	Conflicts [][2]string
	// Choices has the values that a shell may offer, by the name of a flag or an argument.
	Choices map[string][]string
	// Sign returns what to print.
	Sign func(ToSign) (string, error)
}

// ToSign is what the user says of a message in any protocol.
type ToSign struct {
	Args     []string
	Settings core.Settings
	// Fixtures is a folder, and Keys reads its keys. Without one, KeyFile holds a private key.
	Fixtures, KeyFile, KeyID string
	Keys                     func() (*core.Keys, error)
	// At is now if zero.
	At           time.Time
	Method, Path string
	// Curl asks for a curl command that sends it to URL.
	Curl bool
	URL  string
	// Fields are lines such as "Name: value". Each replaces any of its name.
	Fields []string
	// Body is nil for none.
	Body []byte
	JSON bool
	// Log takes what is for the user, and no part of the message.
	Log io.Writer
}

// ErrNoKey is the error for a [ToSign] with neither fixtures nor a key.
var ErrNoKey = errors.New("give a private key with --key, or a folder from `gtp-conform fixtures` with --fixtures")

// Starter is what differs by protocol in the programs that `init` writes. Each text is one line of a comment.
type Starter struct {
	// Docs is the suite's page, in the docs folder.
	Docs string
	// Trusts is what an adapter's set-up holds, and ServerTrusts what the file of any other verifier does, if that differs.
	Trusts, ServerTrusts string
	// Input and Output are those of the plainest operation. More says what else an adapter may declare.
	Input, Output, More string
	// Refusal is how a gate or an MCP server refuses.
	Refusal string
	// Tools is the member of the set-up that lists an MCP server's tools, or has their names as its keys.
	Tools string
	// Signature is what a client adds to its request, or to the _meta of its call.
	Signature string
}
