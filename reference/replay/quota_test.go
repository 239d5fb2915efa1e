package replay_test

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/replay"
)

func TestQuotaBoundsEachOwnerAlone(t *testing.T) {
	quota := replay.NewQuota(struct{ replay.Store }{replay.NewMemory(3)}, 2) // a store that knows no owners
	for i, step := range []struct {
		owner, nonce string
		at           int64
		unseen       bool
		err          error
	}{
		{"a", "a1", 0, true, nil},
		{"a", "a2", 1, true, nil},
		{"a", "a3", 1, false, replay.ErrQuota},
		{"a", "a1", 1, false, nil}, // a replay is named before the quota
		{"b", "b1", 1, true, nil},
		{"b", "b2", 1, false, replay.ErrFull},
		{"a", "a3", 10, false, replay.ErrQuota},
		{"b", "b2", 11, true, nil}, // what the store refused was not counted
		{"a", "a1", 12, true, nil},
	} {
		now := time.Unix(step.at, 0)
		unseen, err := quota.Use(t.Context(), step.owner, step.nonce, now, now, now.Add(10*time.Second))
		require.ErrorIs(t, err, step.err, "step %d", i)
		require.Equal(t, step.unseen, unseen, "step %d", i)
	}
}

func TestQuotaHoldsUnderConcurrency(t *testing.T) {
	quota, now := replay.NewQuota(replay.NewMemory(0), 10), time.Unix(0, 0)
	var passed atomic.Int32
	var wg sync.WaitGroup
	for i := range 200 {
		wg.Go(func() {
			if unseen, _ := quota.Use(t.Context(), "a", strconv.Itoa(i/2), now, now, now.Add(time.Minute)); unseen {
				passed.Add(1)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 10, passed.Load())
}
