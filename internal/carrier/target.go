package carrier

import (
	"context"
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Target is an implementation under test. It carries messages and knows no suite.
type Target interface {
	// Start prepares the target and says what it is. An error ends the run.
	Start(ctx context.Context) (Info, error)
	// Open gives the target a set-up. An error means that it would not start on it.
	Open(ctx context.Context, setup Setup) (Instance, error)
	// Close stops every process and removes every file that the target made.
	Close() error
}

// Info says what a target is.
type Info struct {
	Name    string
	Carrier core.Carrier
	// Suites holds the suites that the target declares, with its capabilities
	// in each. It is nil for a target that has no way to declare anything.
	Suites map[string][]string
	// UserStarted is true for a target that the user started: it has only the plain set-up.
	UserStarted bool
	// InProcess is true for a gate that is Go code in the runner's own process.
	InProcess bool
	// Stdio is true for a server that reads its messages from stdin.
	Stdio bool
	// WitnessHint tells the user how to have the target's handler write a witness, if it has a handler.
	WitnessHint string
	// SilenceHint tells the user why a target of this kind usually gives no answer.
	SilenceHint string
	// Deployment is what the user said of its application. The engine fills it in.
	Deployment core.Deployment
}

// Setup is what a target is told to be true, such as a GTP substrate.
type Setup struct {
	Suite string
	Text  json.RawMessage
}

// Instance is a target with one set-up.
type Instance interface {
	// Begin starts a case, with nonce state of its own where the target allows.
	// It restarts a process that has died, within a time limit of its own.
	Begin(ctx context.Context) (Conn, error)
}

// Witnessed is an [Instance] whose handler may append to a file when it runs.
type Witnessed interface {
	// Witness returns the path of that file, or is empty.
	Witness() string
}

// Process is an [Instance] with a long-lived process. It shows a crash that no message was in flight for.
type Process interface {
	// Crashes returns how often the process has crashed, and the latest crash.
	Crashes() (count int, latest *Crash)
}

// Logged is an [Instance] whose cases share one log.
type Logged interface {
	// TakeLog returns the end of the log, and empties it.
	TakeLog() string
}

// Conn carries the messages of one case, some of them at once.
type Conn interface {
	// Send returns an error when the target broke, never when it said no.
	// It returns promptly once ctx is done.
	Send(ctx context.Context, m Message) (Reply, error)
	End()
}
