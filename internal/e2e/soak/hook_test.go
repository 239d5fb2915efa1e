package soak_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

func TestKilledHookLosesNoAcceptedNonce(t *testing.T) {
	program, s, dir := filepath.Join(testenv.Programs(t), "gtp-check"), newShop(t), t.TempDir()
	nonces := filepath.Join(dir, "nonces.json")
	var accepted []string

	// run gives the hook a new turn, and kills it after a delay unless that is 0.
	run := func(n int, delay time.Duration) (killed bool) {
		nonce := "n" + strconv.Itoa(n)
		s.signer.Nonce = func() string { return nonce }
		envelope, err := s.signer.Sign(gtp.Envelope{Method: "POST", Path: "/", Fields: gtpsuite.Plainest().Fields})
		require.NoError(t, err)
		stdin, err := json.Marshal(envelope)
		require.NoError(t, err)
		var stdout bytes.Buffer
		cmd := exec.Command(program)
		cmd.Env = append(os.Environ(), "GTP_SUBSTRATE="+s.substrate, "GTP_NONCES="+nonces)
		cmd.Stdin = bytes.NewReader(stdin)
		cmd.Stdout = &stdout
		require.NoError(t, cmd.Start())
		if delay > 0 {
			time.Sleep(delay)
			_ = cmd.Process.Kill() // it may have ended already
		}
		if err := cmd.Wait(); cmd.ProcessState.Exited() {
			require.NoError(t, err, "a hook that was not killed must pass its turn")
		}
		if bytes.Contains(stdout.Bytes(), []byte(`"PASS"`)) {
			accepted = append(accepted, nonce)
		}
		return !cmd.ProcessState.Exited()
	}

	// The limit follows the hook's run time, so that kills land all through it.
	random, limit, runs := rand.New(rand.NewPCG(1, 2)), 10*time.Millisecond, 0
	run(runs, 0)
	for killed := 0; killed < *kills; {
		runs++
		if run(runs, time.Duration(1+random.Int64N(int64(limit)))) {
			killed, limit = killed+1, limit+limit/50
		} else {
			limit -= limit / 20
		}
		text, err := os.ReadFile(nonces)
		require.NoError(t, err)
		var seen map[string]int64
		require.NoError(t, json.Unmarshal(text, &seen))
		for _, nonce := range accepted {
			if seen[nonce] == 0 {
				t.Fatalf("run %d lost the nonce %s", runs, nonce)
			}
		}
	}
	run(runs+1, 0)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 2, "only the file and its lock")
	t.Logf("%d kills in %d runs; %d nonces accepted", *kills, runs, len(accepted))
}
