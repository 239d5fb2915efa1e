//go:build unix

package pgstore_test

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/pgstore"
)

const (
	tenant = "shop"
	replay = receipt.ReasonReplayRefused
)

var issuerKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// pay presents the receipt with an id to a guard on store.
func pay(store receipt.Store, id string, tool func()) error {
	return payUntil(context.Background(), store, id, tool)
}

func payUntil(ctx context.Context, store receipt.Store, id string, tool func()) error {
	guard := must(receipt.New(receipt.Config{Store: store, Logger: slog.New(slog.DiscardHandler),
		Trust: receipt.Trust{Issuers: []string{must(receipt.EncodeKey(issuerKey.Public()))}, Tier: receipt.Software}}))
	call := receipt.Call{Tool: "pay"}
	call.Args = fmt.Appendf(nil, `{"emilia_receipt":%s}`, must(receipt.Sign(issuerKey, receipt.Payload{ReceiptID: id, CreatedAt: time.Now(),
		Claim: receipt.Claim{Action: must(receipt.Bind("pay", call)).Action, Outcome: "allow"}})))
	return guard.Do(ctx, call, func(context.Context, json.RawMessage) error { tool(); return nil })
}

func install(t testing.TB) (dsn string, pool *pgxpool.Pool, store *pgstore.Store) {
	dsn = emptySchema(t)
	pool = connect(t, dsn)
	require.NoError(t, pgstore.Install(t.Context(), pool, tenant))
	return dsn, pool, must(pgstore.Open(t.Context(), pool, tenant))
}

// recorded returns the receipt id of each entry of a ledger that must be whole.
func recorded(t *testing.T, store *pgstore.Store) (ids []string) {
	_, err := store.Walk(t.Context(), func(stored json.RawMessage) error {
		var entry receipt.Entry
		err := json.Unmarshal(stored, &entry)
		ids = append(ids, entry.Receipt.ID)
		return err
	})
	require.NoError(t, err)
	return ids
}

func TestWritersRaceForEveryReceipt(t *testing.T) {
	const writers, receipts = 6, 30
	dsn := emptySchema(t)
	ran := make(chan string, writers*receipts)
	var group sync.WaitGroup
	for writer := range writers {
		pool := connect(t, dsn)
		group.Go(func() {
			if err := pgstore.Install(t.Context(), pool, tenant); err != nil {
				t.Error(err)
				return
			}
			store := must(pgstore.Open(t.Context(), pool, tenant))
			for i := range receipts {
				id := strconv.Itoa((i + writer/2*10) % receipts)
				err := pay(store, id, func() { ran <- id })
				assert.True(t, err == nil || errors.Is(err, replay), err)
			}
		})
	}
	group.Wait()
	close(ran)
	var ids []string
	for id := range ran {
		ids = append(ids, id)
	}
	assert.Len(t, ids, receipts)
	assert.ElementsMatch(t, ids, recorded(t, must(pgstore.Open(t.Context(), connect(t, dsn), tenant))))
}

// The test binary runs as a process to be killed when these variables are set.
const victimDSN, victimStall = "PGSTORE_VICTIM_DSN", "PGSTORE_VICTIM_STALL"

func stall(step string) {
	if step == os.Getenv(victimStall) {
		fmt.Println("stalled")
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}
}

type stallingStore struct{ receipt.Store }

func (s stallingStore) Append(ctx context.Context, entry receipt.Entry) error {
	stall("append")
	return s.Store.Append(ctx, entry)
}

func runVictim(dsn string) {
	ctx := context.Background()
	store := must(pgstore.Open(ctx, must(pgxpool.New(ctx, dsn)), tenant))
	fmt.Println(pay(stallingStore{store}, "r-1", func() { stall("tool") }))
}

func TestAKillBetweenReserveAndCommitSpendsTheReceipt(t *testing.T) {
	for step, entries := range map[string][]string{"append": {"r-2"}, "tool": {"r-1", "r-2"}} {
		dsn, pool, _ := install(t)
		victim := exec.Command(must(os.Executable()))
		victim.Env = append(os.Environ(), victimDSN+"="+dsn, victimStall+"="+step)
		must(victim.StdinPipe())
		output := bufio.NewReader(must(victim.StdoutPipe()))
		require.NoError(t, victim.Start())
		line, _ := output.ReadString('\n')
		require.NoError(t, victim.Process.Kill())
		require.Error(t, victim.Wait())
		require.Equal(t, "stalled\n", line)

		store := must(pgstore.Open(t.Context(), pool, tenant))
		require.ErrorIs(t, pay(store, "r-1", func() { t.Error("the receipt ran again") }), replay)
		require.NoError(t, pay(store, "r-2", func() {}))
		assert.Equal(t, entries, recorded(t, store))
		assert.Equal(t, []string{"r-1"}, must(store.Unfinished(t.Context())))
	}
}

func TestDamageIsRefusedOrElseNoticed(t *testing.T) {
	for damage, want := range map[string]receipt.ChainError{
		`UPDATE receipt_ledger SET entry = replace(entry, 'allow', 'deny') WHERE sequence = 1`: {Reason: "tampered_entry", Index: 1},
		`UPDATE receipt_ledger SET entry = '{"x":1,' || substr(entry, 2) WHERE sequence = 2`:   {Reason: "tampered_entry", Index: 2},
		`DELETE FROM receipt_ledger WHERE sequence = 1`:                                        {Reason: "sequence_gap", Index: 1},
		`DELETE FROM receipt_ledger WHERE sequence = 2`:                                        {Reason: "head_mismatch", Index: 2},
		`TRUNCATE receipt_ledger`:            {Reason: "head_mismatch", Index: 0},
		`UPDATE receipt_head SET length = 2`: {Reason: "head_mismatch", Index: 2},
	} {
		_, pool, store := install(t)
		for i := range 3 {
			require.NoError(t, pay(store, strconv.Itoa(i), func() {}))
		}
		_, err := pool.Exec(t.Context(), damage)
		require.ErrorContains(t, err, "append-only")

		execute(t, pool, `ALTER TABLE receipt_ledger DISABLE TRIGGER ALL; ALTER TABLE receipt_head DISABLE TRIGGER ALL; `+damage)
		_, err = pgstore.Open(t.Context(), pool, tenant)
		assert.Equal(t, &want, err, damage)
	}
}

func TestASpentReceiptStaysSpent(t *testing.T) {
	_, pool, store := install(t)
	noise := make([]byte, 8000) // too long for an index, even compressed
	must(rand.Read(noise))
	odd := fmt.Sprintf("nul\x00'; --%x", noise)
	require.NoError(t, pay(store, odd, func() {}))
	for _, sql := range []string{
		`DELETE FROM receipt_spent`, `TRUNCATE receipt_spent`, `UPDATE receipt_spent SET id_hash = 'x'`,
		`DELETE FROM receipt_head`, `UPDATE receipt_head SET tenant = 'other', length = length + 1`,
	} {
		_, err := pool.Exec(t.Context(), sql)
		require.ErrorContains(t, err, "append-only", sql)
	}
	require.ErrorIs(t, pay(store, odd, func() {}), replay)
	require.ErrorContains(t, store.Commit(t.Context(), "unknown"), "not reserved")
	assert.Equal(t, []string{odd}, recorded(t, store))
}

func TestAReceiptDoesNotRunAgainWhenItsSpendingIsLost(t *testing.T) {
	const rolledBack = `DELETE FROM receipt_ledger; UPDATE receipt_head SET length = 0, hash = ''`
	for want, loss := range map[string]string{"duplicate key": "", "has gone back from 1 entries to 0": rolledBack} {
		_, pool, store := install(t)
		require.NoError(t, pay(store, "r-1", func() {}))
		reopened := must(pgstore.Open(t.Context(), pool, tenant))
		for _, store := range []*pgstore.Store{store, reopened} {
			execute(t, pool, `SET LOCAL session_replication_role = replica; DELETE FROM receipt_spent; `+loss)
			require.ErrorContains(t, pay(store, "r-1", func() { t.Error("the receipt ran again") }), want)
		}
	}
}

func TestAnAppendIsDurableAndBriefWhateverTheServersDefaults(t *testing.T) {
	dsn, pool, _ := install(t)
	execute(t, pool, `ALTER TABLE receipt_ledger ADD settings text
		DEFAULT current_setting('synchronous_commit') || ' ' || current_setting('idle_in_transaction_session_timeout')`)
	for setting, want := range map[string]string{"off": "on 10s", "remote_apply": "remote_apply 10s"} {
		store := must(pgstore.Open(t.Context(), connect(t, dsn+" synchronous_commit="+setting), tenant))
		require.NoError(t, pay(store, setting, func() {}))
		var got string
		require.NoError(t, pool.QueryRow(t.Context(), `SELECT settings FROM receipt_ledger ORDER BY sequence DESC`).Scan(&got))
		assert.Equal(t, want, got)
	}
}

func TestAReplayIsAReplayWhateverTheServersIsolation(t *testing.T) {
	dsn, pool, _ := install(t)
	for _, level := range []string{"repeatable read", "serializable"} {
		strict := connect(t, dsn+" default_transaction_isolation='"+level+"'")
		store := must(pgstore.Open(t.Context(), strict, tenant))
		rival := must(pool.Begin(t.Context()))
		must(rival.Exec(t.Context(), `INSERT INTO receipt_spent (id_hash, id) VALUES (sha256($1), $1)`, []byte(level)))

		outcome := make(chan error)
		go func() { outcome <- pay(store, level, func() { t.Error("the tool ran") }) }()
		require.Eventually(t, func() (waiting bool) {
			return pool.QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)`).Scan(&waiting) == nil && waiting
		}, time.Minute, 5*time.Millisecond)
		require.NoError(t, rival.Commit(t.Context()))
		require.ErrorIs(t, <-outcome, replay, level)
		require.NoError(t, pay(store, "another "+level, func() {}))
	}
}

func TestACallerMayHangUpAtAnyMoment(t *testing.T) {
	_, _, store := install(t)
	var ran []string
	for i := range 12 {
		id := strconv.Itoa(i)
		tool := func() { ran = append(ran, id) }
		ctx, hangUp := context.WithTimeout(t.Context(), time.Duration(i)*100*time.Microsecond)
		_ = payUntil(ctx, store, id, tool)
		hangUp()
		_ = pay(store, id, tool)
	}
	assert.Equal(t, slices.Compact(slices.Clone(ran)), ran, "no receipt runs twice")
	assert.Subset(t, recorded(t, store), ran)
}

func TestASchemaHasOneTenant(t *testing.T) {
	pool := connect(t, emptySchema(t))
	_, err := pgstore.Open(t.Context(), pool, tenant)
	require.ErrorContains(t, err, "Install")
	require.NoError(t, pgstore.Install(t.Context(), pool, tenant))
	require.ErrorContains(t, pgstore.Install(t.Context(), pool, "other"), "belong to a tenant")
	_, err = pgstore.Open(t.Context(), pool, "other")
	require.ErrorContains(t, err, "belong to a tenant")
}

func TestTheDocumentedGrantsAreEnough(t *testing.T) {
	dsn, pool, _ := install(t)
	role := fmt.Sprint("guard", schemas.Load())
	execute(t, pool, fmt.Sprintf(`CREATE ROLE %[1]s LOGIN;
		GRANT SELECT, UPDATE ON receipt_head TO %[1]s;
		GRANT SELECT, INSERT ON receipt_ledger TO %[1]s;
		GRANT SELECT, INSERT, UPDATE ON receipt_spent TO %[1]s`, role))
	store := must(pgstore.Open(t.Context(), connect(t, dsn+" user="+role), tenant))
	require.NoError(t, pay(store, "r-1", func() {}))

	execute(t, pool, "REVOKE INSERT ON receipt_ledger FROM "+role)
	require.ErrorContains(t, pay(store, "r-2", func() { t.Error("the tool ran without an entry") }), "permission denied")
	assert.Equal(t, []string{"r-1"}, recorded(t, store))
}

// BenchmarkStore is the three writes of one call. The tests' server does not wait
// for its disk, and a real one waits once for each.
func BenchmarkStore(b *testing.B) {
	_, _, store := install(b)
	for i := 0; b.Loop(); i++ {
		id := strconv.Itoa(i)
		must(store.Reserve(b.Context(), id))
		require.NoError(b, store.Append(b.Context(), receipt.Entry{Receipt: receipt.Ref{ID: id}}))
		require.NoError(b, store.Commit(b.Context(), id))
	}
}
