// Package storetest is the contract that every nonce store keeps.
package storetest

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// At returns the time a number of milliseconds after the tests' own epoch.
func At(ms int64) time.Time { return time.UnixMilli(1_700_000_000_000 + ms) }

// An offer is one call of Use, with times as [At] counts them, and its answer.
type offer struct {
	nonce       string
	now, expiry int64
	unseen      bool
}

var long = strings.Repeat("n", 100_000)

var histories = map[string][]offer{
	"a nonce is good once":            {{"a", 0, 100, true}, {"a", 0, 100, false}, {"b", 0, 100, true}, {"a", 1, 100, false}},
	"expiry is inclusive":             {{"a", 0, 100, true}, {"b", 100, 200, true}, {"a", 100, 200, false}, {"a", 101, 200, true}},
	"a replay does not extend expiry": {{"a", 0, 100, true}, {"a", 50, 900, false}, {"a", 101, 900, true}},
	"a replay does not cut it short":  {{"a", 0, 900, true}, {"a", 0, 100, false}, {"a", 500, 900, false}},
	"a live nonce outlasts later, shorter ones": {
		{"a", 0, 900, true}, {"b", 0, 100, true}, {"c", 500, 600, true}, {"a", 900, 1000, false},
	},
	"a nonce used anew is kept anew": {
		{"a", 0, 1, true}, {"b", 0, 2, true}, {"c", 0, 3, true}, {"d", 0, 4, true}, {"e", 0, 5, true},
		{"e", 100, 900, true}, {"f", 101, 900, true}, {"e", 102, 900, false},
	},
	"a clock that steps back revives nothing": {
		{"a", 0, 100, true}, {"b", 500, 600, true}, {"a", 50, 100, false}, {"c", 50, 150, true}, {"a", 50, 100, false},
	},
	"a clock that leaps ahead and returns does not stop the store": {
		{"a", 0, 100, true}, {"b", 1e9, 1e9 + 100, true}, {"c", 10, 110, true},
	},
	"near misses are other nonces": {
		{"a", 0, 9, true}, {"A", 0, 9, true}, {"a ", 0, 9, true}, {`\u0061`, 0, 9, true}, {long + "1", 0, 9, true}, {long + "2", 0, 9, true},
	},
}

var oddNonces = []string{"", "__proto__", "forgotten", `"},:\`, "<&>\u2028", "é😀", "\x00\n", "\xff", long}

// Run checks the contract. For each subtest, create makes new, empty state and
// returns a way to open it; a store that processes share is opened many times.
func Run(t *testing.T, create func(t *testing.T) (open func() replay.Store)) {
	for name, history := range histories {
		t.Run(name, func(t *testing.T) { play(t, create(t), history...) })
	}
	t.Run("any text is a nonce", func(t *testing.T) {
		open := create(t)
		for _, unseen := range []bool{true, false} {
			for _, nonce := range oddNonces {
				play(t, open, offer{nonce, 0, 100, unseen})
			}
		}
	})
	t.Run("1,000 duplicates at once through two stores give one pass", func(t *testing.T) {
		open := create(t)
		assert.EqualValues(t, 1, race(t, open, 1000, func(int) string { return "a" }))
	})
	t.Run("distinct nonces at once are all kept", func(t *testing.T) {
		open := create(t)
		assert.EqualValues(t, 50, race(t, open, 50, strconv.Itoa))
		assert.Zero(t, race(t, open, 50, strconv.Itoa))
	})
}

// RunCapacity checks an empty store that has room for two nonces.
func RunCapacity(t *testing.T, store replay.Store) {
	open := func() replay.Store { return store }
	play(t, open, offer{"a", 0, 100, true}, offer{"b", 0, 900, true})
	unseen, err := store.Use(t.Context(), "c", At(100), At(900))
	require.ErrorIs(t, err, replay.ErrFull)
	require.False(t, unseen)
	play(t, open, offer{"a", 100, 100, false}, offer{"c", 101, 900, true}, offer{"b", 101, 900, false})
}

// RunShares checks an empty store that has room for between 8 and 100 nonces.
func RunShares(t *testing.T, open func() replay.Store) {
	offers := 0
	use := func(owner, nonce string, now int64) (bool, error) {
		return replay.Offer(t.Context(), open(), owner, nonce, time.Time{}, At(now), At(now+100))
	}
	flood := func(owner string, now int64) (held int) {
		for ; ; held++ {
			offers++
			unseen, err := use(owner, strconv.Itoa(1000+offers), now)
			if err != nil {
				require.ErrorIs(t, err, replay.ErrQuota)
				return held
			}
			require.True(t, unseen)
			require.Less(t, held, 100)
		}
	}
	first := flood("greedy", 0)
	unseen, err := use("greedy", "1001", 0)
	require.NoError(t, err, "a replay is named before the quota")
	require.False(t, unseen)
	assert.GreaterOrEqual(t, flood("other", 0), first/3, "room is left for others")
	assert.Equal(t, first, flood("greedy", 120_000), "a share is free again once its nonces expire")
}

func play(t *testing.T, open func() replay.Store, history ...offer) {
	t.Helper()
	for i, o := range history {
		unseen, err := open().Use(t.Context(), o.nonce, At(o.now), At(o.expiry))
		require.NoError(t, err)
		require.Equal(t, o.unseen, unseen, "offer %d, of %.20q", i, o.nonce)
	}
}

// race makes all its calls at once and counts those that passed.
func race(t *testing.T, open func() replay.Store, calls int, nonce func(int) string) int64 {
	stores, start := []replay.Store{open(), open()}, make(chan struct{})
	var passes atomic.Int64
	var group sync.WaitGroup
	for i := range calls {
		group.Go(func() {
			<-start
			unseen, err := stores[i%2].Use(t.Context(), nonce(i), At(0), At(100))
			if assert.NoError(t, err) && unseen {
				passes.Add(1)
			}
		})
	}
	close(start)
	group.Wait()
	return passes.Load()
}
