// Command gtp-check judges one turn of the Governed Turn Protocol, as a hook.
// Run it with --help for its contract.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay/filestore"
)

const usage = `gtp-check judges one signed envelope of the Governed Turn Protocol.

It does not sign, and it reads nothing beside the envelope. An agent host's own
hook payload has no envelope, so something must put one in, or every call is refused.

  stdin          {"method", "path", "fields"}, bare or under the key "gtp" of any object
  GTP_SUBSTRATE  the substrate file: keys, sessions and catalog
  GTP_NONCES     a file of seen nonces, made if need be; by default gtp-check/nonces.json
                 in $XDG_STATE_HOME, or else in the user's state folder
  stdout         one line of JSON: the check result, with "refusal" unless the turn passed

  exit 0         the turn passed, or the level is L0
  exit 2         it was refused, or is held for approval
  exit 3         no verdict: the substrate, stdin or the nonce file is unusable

Example:
  GTP_SUBSTRATE=substrate.json gtp-check < turn.json
`

const (
	exitAhead     = 0
	exitStopped   = 2
	exitNoVerdict = 3
	// maxStdinBytes leaves room for a large tool input beside the envelope.
	maxStdinBytes = 64 << 20
)

func main() { os.Exit(run()) }

func run() int {
	if slices.Contains(os.Args[1:], "--help") || slices.Contains(os.Args[1:], "-h") {
		fmt.Print(usage)
		return 0
	}
	result, err := check()
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(result.Answer())
	}
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "gtp-check:", err)
		return exitNoVerdict
	case result.GoesAhead():
		return exitAhead
	default:
		// Agent hosts show a blocking hook's stderr to the model.
		fmt.Fprintf(os.Stderr, "gtp-check: %s %s: %s\n", result.Verdict.Status, result.Verdict.Rule, result.Verdict.Detail)
		return exitStopped
	}
}

func check() (gtp.Result, error) {
	path := os.Getenv("GTP_SUBSTRATE")
	if path == "" {
		return gtp.Result{}, errors.New("GTP_SUBSTRATE does not name a substrate file")
	}
	substrate, err := gtp.LoadSubstrate(path)
	if err != nil {
		return gtp.Result{}, err
	}
	stdin, err := io.ReadAll(io.LimitReader(os.Stdin, maxStdinBytes+1))
	if err != nil {
		return gtp.Result{}, fmt.Errorf("stdin: %w", err)
	}
	if len(stdin) > maxStdinBytes {
		return gtp.Result{}, fmt.Errorf("stdin: larger than %d MiB", maxStdinBytes>>20)
	}
	envelope, err := gtp.ParseJSON(stdin)
	if err != nil {
		return gtp.Result{}, fmt.Errorf("stdin: %w", err)
	}
	nonces, err := nonceFile(substrate)
	if err != nil {
		return gtp.Result{}, fmt.Errorf("there is no place to keep nonces, so name a file in GTP_NONCES: %w", err)
	}
	verifier := &gtp.Verifier{Substrate: substrate, Nonces: filestore.New(nonces)}
	return verifier.Check(context.Background(), envelope)
}
