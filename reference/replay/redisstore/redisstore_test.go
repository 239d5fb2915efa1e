package redisstore

import (
	"cmp"
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reference/replay/internal/storetest"
)

const (
	window = 5 * time.Minute
	// afterQuarantine is past the 330 s that the defaults give, with time for a slow test.
	afterQuarantine = 8 * time.Minute
)

func open(t testing.TB, server *testenv.Redis, options Options) *Store {
	options.Timeout = cmp.Or(options.Timeout, time.Minute)
	store, err := Open(t.Context(), server.URL, options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func command(t *testing.T, store *Store, words ...any) any {
	reply, err := store.call(t.Context(), func(_ context.Context, conn redis.Conn) (any, error) {
		return conn.Do(words[0].(string), words[1:]...)
	})
	require.NoError(t, err)
	return reply
}

// present offers a message at the moment it was created.
func present(t testing.TB, store *Store, nonce string, created time.Time) (bool, error) {
	return store.Use(t.Context(), nonce, created, created.Add(window))
}

func requirePass(t testing.TB, store *Store, nonce string, created time.Time) {
	t.Helper()
	unseen, err := present(t, store, nonce, created)
	require.NoError(t, err)
	require.True(t, unseen)
}

func TestContract(t *testing.T) {
	server := testenv.StartRedis(t)
	storetest.Run(t, func(t *testing.T) func() replay.Store {
		return func() replay.Store { return open(t, server, Options{Namespace: t.Name(), FirstUse: true}) }
	})
	storetest.RunCapacity(t, open(t, server, Options{Capacity: 2, FirstUse: true}))
	storetest.RunShares(t, func() replay.Store { return open(t, server, Options{Namespace: "shares", Capacity: 8, FirstUse: true}) })
}

func TestFirstStartIsQuarantined(t *testing.T) {
	store, now := open(t, testenv.StartRedis(t), Options{}), time.Now()
	_, err := present(t, store, "a", now)
	require.ErrorIs(t, err, ErrQuarantine)
	requirePass(t, store, "a", now.Add(afterQuarantine))
}

func TestLostStateNeverLetsAReplayThrough(t *testing.T) {
	type step func(*testing.T, *testenv.Redis, *Store)
	send := func(words ...any) step {
		return func(t *testing.T, _ *testenv.Redis, store *Store) { command(t, store, words...) }
	}
	restart := func(_ *testing.T, server *testenv.Redis, _ *Store) {
		server.Restart()
		time.Sleep(pingAfter) // Redis can be back sooner, and the next call would fail on the old connection
	}
	for name, loss := range map[string]struct{ before, after step }{
		"flush":                          {send("PING"), send("FLUSHALL")},
		"restart":                        {send("PING"), restart},
		"restart from an older snapshot": {send("SAVE"), restart},
		"spell as a replica": {send("PING"), func(t *testing.T, _ *testenv.Redis, store *Store) {
			primary := testenv.StartRedis(t).URL
			command(t, store, "REPLICAOF", "127.0.0.1", primary[len("redis://127.0.0.1:"):])
			command(t, store, "REPLICAOF", "NO", "ONE")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			server := testenv.StartRedis(t)
			store, now := open(t, server, Options{FirstUse: true}), time.Now()
			latest := now.Add(2 * window) // the expiry of a message dated as far ahead as can pass
			loss.before(t, server, store)
			unseen, err := store.Use(t.Context(), "a", now, latest)
			require.NoError(t, err)
			require.True(t, unseen)
			loss.after(t, server, store)

			for _, at := range []time.Time{now, latest} {
				unseen, err = store.Use(t.Context(), "a", at, latest)
				if err != nil {
					require.ErrorIs(t, err, ErrQuarantine)
				}
				require.False(t, unseen)
			}
			newcomer := open(t, server, Options{FirstUse: true})
			_, err = newcomer.Use(t.Context(), "b", now, latest)
			require.ErrorIs(t, err, ErrQuarantine, "every verifier is quarantined, and nothing ends it early")
			requirePass(t, store, "c", now.Add(afterQuarantine))
		})
	}
}

func TestNoVerdictWithoutAnAnswer(t *testing.T) {
	server := testenv.StartRedis(t)
	store := open(t, server, Options{FirstUse: true})
	command(t, store, "CLIENT", "PAUSE", 60_000)
	store.options.Timeout = 20 * time.Millisecond
	unseen, err := present(t, store, "a", time.Now())
	require.Error(t, err)
	require.False(t, unseen)

	server.Kill()
	unseen, err = present(t, store, "b", time.Now())
	require.Error(t, err)
	require.False(t, unseen)
	_, err = Open(t.Context(), server.URL, Options{})
	require.Error(t, err)
}

func TestOutOfMemoryIsFullUntilNoncesExpire(t *testing.T) {
	store, now := open(t, testenv.StartRedis(t), Options{FirstUse: true}), time.Now()
	requirePass(t, store, "a", now)
	command(t, store, "CONFIG", "SET", "maxmemory", "1")
	_, err := present(t, store, "b", now)
	require.ErrorIs(t, err, replay.ErrFull)
	requirePass(t, store, "b", now.Add(window+time.Second))
}

func TestExpiredNoncesAreDropped(t *testing.T) {
	store, now := open(t, testenv.StartRedis(t), Options{FirstUse: true}), time.Now()
	for i := range 50 {
		requirePass(t, store, strconv.Itoa(i), now.Add(time.Duration(i)*time.Hour))
	}
	assert.Less(t, command(t, store, "HLEN", store.key()), int64(10))
}

func TestALongLivedNonceDoesNotKeepExpiredOnes(t *testing.T) {
	const day = 24 * time.Hour
	store, now := open(t, testenv.StartRedis(t), Options{Horizon: day, Capacity: 5, FirstUse: true}), time.Now()
	useLong := func(at time.Time) bool {
		unseen, err := store.Use(t.Context(), "long", at, now.Add(day))
		require.NoError(t, err)
		return unseen
	}
	require.True(t, useLong(now))
	for i := range 20 {
		requirePass(t, store, strconv.Itoa(i), now.Add(time.Duration(i)*time.Hour))
	}
	assert.False(t, useLong(now.Add(day)))
}

func TestDeletingTheKeyChangesTheHorizonSafely(t *testing.T) {
	server, now := testenv.StartRedis(t), time.Now()
	before := open(t, server, Options{FirstUse: true})
	requirePass(t, before, "a", now)
	command(t, before, "DEL", before.key())

	after := open(t, server, Options{Horizon: 2 * time.Hour})
	_, err := after.Use(t.Context(), "a", now, now.Add(time.Hour))
	require.ErrorIs(t, err, ErrQuarantine)
	requirePass(t, after, "b", now.Add(3*time.Hour))
}

// The first release queued a nonce with no owner.
func TestStateWithoutOwnersIsHonoured(t *testing.T) {
	store, now := open(t, testenv.StartRedis(t), Options{Capacity: 1, FirstUse: true}), time.Now()
	const digestOfA = "ypeBEsobvcr6wjGzmiPcTQ"
	expiry := strconv.FormatInt(now.Add(window).UnixMilli(), 10)
	command(t, store, "HSET", store.key(), "n:"+digestOfA, expiry, "q:0", digestOfA+" "+expiry, "tail", 1)
	unseen, err := present(t, store, "a", now)
	require.NoError(t, err)
	require.False(t, unseen)
	requirePass(t, store, "b", now.Add(window+time.Second))
}

func TestUnsafeSetUpsAreRefused(t *testing.T) {
	server := testenv.StartRedis(t)
	store, now := open(t, server, Options{FirstUse: true}), time.Now()
	refusal := func(url string, options Options) error {
		options.Timeout = time.Minute
		_, err := Open(t.Context(), url, options)
		return err
	}

	_, err := store.Use(t.Context(), "a", now, now.Add(2*window+time.Millisecond))
	require.ErrorContains(t, err, "the horizon is only 10m0s")
	require.ErrorContains(t, refusal(server.URL, Options{Horizon: time.Minute}), "a horizon of 10m0s, not 1m0s")
	require.ErrorContains(t, refusal(server.URL, Options{Horizon: time.Minute}), `wait 9m0s, delete the key "gtp-conform:nonces:v1:default"`)
	require.ErrorContains(t, refusal(server.URL, Options{Horizon: -1}), "negative")

	for _, password := range []string{"secret/word", "1/secret", "1?secret", "1#secret"} {
		err = refusal("redis://user:"+password+"@127.0.0.1", Options{})
		require.ErrorContains(t, err, "malformed")
		assert.NotContains(t, err.Error(), "secret")
	}

	command(t, store, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	require.ErrorContains(t, refusal(server.URL, Options{}), `"allkeys-lru", and must be noeviction`)
}

func BenchmarkUse(b *testing.B) {
	for _, live := range []int64{0, 50_000} {
		b.Run("live="+strconv.FormatInt(live, 10), func(b *testing.B) {
			store := open(b, testenv.StartRedis(b), Options{FirstUse: true})
			for now := int64(0); now < live || b.Loop(); now++ {
				unseen, err := store.Use(b.Context(), strconv.FormatInt(now, 10), storetest.At(now), storetest.At(now+live))
				require.NoError(b, err)
				require.True(b, unseen)
			}
		})
	}
}
