package replay_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reference/replay/internal/storetest"
)

func ExampleMemory() {
	store, now := replay.NewMemory(0), time.Now()
	for range 2 {
		fmt.Println(store.Use(context.Background(), "n1", now, now.Add(5*time.Minute)))
	}
	// Output:
	// true <nil>
	// false <nil>
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) func() replay.Store {
		store := replay.NewMemory(0)
		return func() replay.Store { return store }
	})
}

func TestCapacity(t *testing.T) {
	storetest.RunCapacity(t, replay.NewMemory(2))
}

func TestShares(t *testing.T) {
	store := replay.NewMemory(8)
	storetest.RunShares(t, func() replay.Store { return store })
}

func TestNoMessagePassesTwiceUnderAnErraticClock(t *testing.T) {
	type message struct{ nonce, expiry int64 }
	random, store := rand.New(rand.NewPCG(1, 2)), replay.NewMemory(16)
	passed := map[message]bool{}
	var now int64
	for range 50_000 {
		now += random.Int64N(22) - 10
		m := message{random.Int64N(30), (now/10 + 1 + random.Int64N(5)) * 10}
		unseen, err := store.Use(t.Context(), fmt.Sprint(m.nonce), storetest.At(now), storetest.At(m.expiry))
		if unseen {
			require.NoError(t, err)
			require.False(t, passed[m], "%+v at %d", m, now)
			passed[m] = true
		}
	}
	require.Greater(t, len(passed), 1000)
}

// BenchmarkMemory holds the store at a steady size: each call adds one nonce and
// prunes one. Expiries are whole seconds, as in every protocol here.
func BenchmarkMemory(b *testing.B) {
	for _, live := range []int64{1000, 1_000_000} {
		b.Run(fmt.Sprintf("live=%d", live), func(b *testing.B) {
			store, now := replay.NewMemory(0), int64(0)
			use := func() {
				now++
				unseen, err := store.Use(b.Context(), strconv.FormatInt(now, 10), storetest.At(now), storetest.At(now+live).Truncate(time.Second).Add(time.Second))
				if !unseen {
					b.Fatal("a new nonce was refused: ", err)
				}
			}
			for range live {
				use()
			}
			for b.Loop() {
				use()
			}
		})
	}
}
