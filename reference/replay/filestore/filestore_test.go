package filestore

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reference/replay/internal/storetest"
)

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "nonces.json") }

func fileWith(t testing.TB, text string) string {
	path := newPath(t)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func contents(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// use offers a nonce at 100 ms, to be kept until 200 ms.
func use(ctx context.Context, path, nonce string) (bool, error) {
	return New(path).Use(ctx, nonce, time.UnixMilli(100), time.UnixMilli(200))
}

func unseen(t *testing.T, path, nonce string) bool {
	ok, err := use(t.Context(), path, nonce)
	require.NoError(t, err)
	return ok
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() replay.Store {
		path := newPath(t)
		return func() replay.Store { return New(path) }
	})
}

func TestFileHoldsOnlyLiveNonces(t *testing.T) {
	path := fileWith(t, `{"expired":99,"live":100}`)
	require.True(t, unseen(t, path, "new"))
	assert.JSONEq(t, `{"live":100,"new":200}`, contents(t, path))
}

func TestReadsAnySpellingOfTheObject(t *testing.T) {
	for _, text := range []string{
		"\uFEFF{\r\n  \"b\" : 150 ,\r\n  \"a\" : 150\r\n}\r\n\r\n",
		`{"\u0061":150}`, `{"a":1.5e2}`, `{"a":99.5}`, `{"a":150,"a":1}`, `{"\\":1,"\",:}":1,"a":150}`,
	} {
		path := fileWith(t, text)
		assert.True(t, unseen(t, path, "new"), text)
		assert.False(t, unseen(t, path, "a"), text)
	}
}

func TestDamagedFileIsAnErrorAndIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"", " \n", "null", "[]", "7", `"a"`, `{"a":150`, `{"a":150}{}`, "\x00\x00",
		`{"a":null}`, `{"a":"150"}`, `{"a":true}`, `{"a":{}}`, `{"a":[1,2]}`, `{"a":1e30}`, `{"new":150,"a":{"b":1}}`,
	} {
		path := fileWith(t, text)
		ok, err := use(t.Context(), path, "new")
		require.ErrorContains(t, err, "damaged", text)
		assert.False(t, ok)
		assert.Equal(t, text, contents(t, path))
	}
}

func TestUnusablePaths(t *testing.T) {
	_, err := use(t.Context(), t.TempDir(), "a")
	require.ErrorContains(t, err, "not a regular file")

	_, err = use(t.Context(), filepath.Join(newPath(t), "below"), "a")
	require.ErrorIs(t, err, os.ErrNotExist)

	path := newPath(t)
	require.NoError(t, os.WriteFile(path+".lock", []byte("something else"), 0o600))
	_, err = use(t.Context(), path, "a")
	require.ErrorContains(t, err, `.lock" is damaged`)
}

func TestShares(t *testing.T) {
	path := newPath(t)
	storetest.RunShares(t, func() replay.Store {
		store := New(path) // as each new process does
		store.maxSize = 400
		return store
	})
}

func TestALongNonceTakesLittleRoom(t *testing.T) {
	stored, fresh := strings.Repeat("<", 60_000), strings.Repeat(">", 60_000)
	unseen, err := use(t.Context(), fileWith(t, `{"`+stored+`":200}`), stored)
	require.NoError(t, err)
	assert.False(t, unseen, "one that was written in full is still known")

	path := newPath(t)
	for _, want := range []bool{true, false} {
		unseen, err = use(t.Context(), path, fresh)
		require.NoError(t, err)
		assert.Equal(t, want, unseen)
	}
	assert.Less(t, len(contents(t, path)), maxName)
}

func TestSizeLimit(t *testing.T) {
	path := fileWith(t, "{}")
	store := New(path)
	store.maxSize = 100
	_, err := store.Use(t.Context(), strings.Repeat("n", 100), time.UnixMilli(100), time.UnixMilli(200))
	require.ErrorIs(t, err, replay.ErrFull)
	assert.Equal(t, "{}", contents(t, path))

	require.NoError(t, os.Truncate(path, maxSize+1))
	_, err = use(t.Context(), path, "a")
	require.ErrorContains(t, err, "limit of 64 MiB")
}

func TestDeletingTheFileStartsAfresh(t *testing.T) {
	path := fileWith(t, `{"a":5000}`)
	_, err := New(path).Use(t.Context(), "b", time.UnixMilli(6000), time.UnixMilli(7000))
	require.NoError(t, err)
	require.False(t, unseen(t, path, "c"))

	require.NoError(t, os.Remove(path))
	assert.True(t, unseen(t, path, "c"))
	assert.True(t, unseen(t, path, "d"))
}

func TestLeftoverOfAKilledWriterIsCleared(t *testing.T) {
	path := fileWith(t, `{"a":150}`)
	require.NoError(t, os.WriteFile(path+".tmp", []byte(`{"a":1`), 0o600))
	assert.True(t, unseen(t, path, "b"))
	assert.False(t, unseen(t, path, "a"))
	assert.NoFileExists(t, path+".tmp")
}

func TestWaitForTheLockEnds(t *testing.T) {
	path := newPath(t)
	holder := flock.New(path + ".lock")
	require.NoError(t, holder.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := use(ctx, path, "a")
	require.ErrorIs(t, err, context.DeadlineExceeded)

	require.NoError(t, holder.Unlock())
	assert.True(t, unseen(t, path, "a"), "the call that gave up neither used the nonce nor kept the lock")
}

func TestLinkAndModeSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and modes")
	}
	path := newPath(t)
	link := path + ".link"
	require.NoError(t, os.Symlink(filepath.Base(path), link))
	require.True(t, unseen(t, link, "a"))
	require.NoError(t, os.Chmod(path, 0o664))
	require.True(t, unseen(t, link, "b"))

	assert.JSONEq(t, `{"a":200,"b":200}`, contents(t, path))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.EqualValues(t, 0o664, info.Mode().Perm())
}

// FuzzEachMember holds the walk to encoding/json: it finds the same nonces in a
// sound file, and accepts no other.
func FuzzEachMember(f *testing.F) {
	for _, seed := range []string{`{}`, `{"a":1, "\"\\":2.5e3 }`, `{"a":{"b":1}}`, `{"a":"1,"}`, `[1]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := map[string]bool{}
		err := eachMember(data, func(m member) {
			var nonce string
			require.NoError(t, json.Unmarshal(m.name, &nonce))
			got[nonce] = true
		})
		if err != nil {
			return
		}
		var want map[string]float64
		require.NoError(t, json.Unmarshal([]byte(strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))), &want))
		require.Len(t, got, len(want))
		for nonce := range want {
			require.Contains(t, got, nonce)
		}
	})
}

func BenchmarkUse(b *testing.B) {
	for _, live := range []int64{1, 100_000} {
		b.Run(fmt.Sprintf("live=%d", live), func(b *testing.B) {
			var file object
			for i := range live {
				file = file.add(member{quote(fmt.Sprintf("%036d", i)), storetest.At(i).UnixMilli()})
			}
			store, now := New(fileWith(b, string(file.close()))), int64(0)
			for b.Loop() {
				now++
				ok, err := store.Use(b.Context(), fmt.Sprint(now), storetest.At(now), storetest.At(now+live))
				require.NoError(b, err)
				require.True(b, ok)
			}
		})
	}
}
