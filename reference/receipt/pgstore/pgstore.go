// Package pgstore keeps a receipt guard's ledger and spent receipts in Postgres.
//
// One schema holds one tenant. [Install] makes its tables, and triggers that
// refuse to change or remove what is written. [Open] checks the whole chain. Any
// number of processes may then write at once: appends queue on the ledger's head.
//
// The role that runs the guard should not own the tables, since an owner can drop
// the triggers. It needs only:
//
//	GRANT SELECT, UPDATE ON receipt_head TO guard;
//	GRANT SELECT, INSERT ON receipt_ledger TO guard;
//	GRANT SELECT, INSERT, UPDATE ON receipt_spent TO guard;
package pgstore

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

//go:embed schema.sql
var schema string

// format is the version of the tables.
const format = 1

// writing begins a transaction that does not rely on the server's defaults:
//
//   - Writers wait for one another's lock, and must then see what the last one left.
//   - A writer that freezes or is cut off must not keep that lock from the others.
//   - An entry must be on disk before its tool runs. That flushes its reservation too.
var writing = pgx.TxOptions{BeginQuery: `
	BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '10s';
	SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`}

// Install makes the tables in the pool's schema and binds them to a tenant for
// good. Repeating it, even from several processes at once, changes nothing.
func Install(ctx context.Context, pool *pgxpool.Pool, tenant string) error {
	if tenant == "" {
		return errors.New("the tenant has no name")
	}
	return pgx.BeginTxFunc(ctx, pool, writing, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('receipt_head'))`); err != nil {
			return err
		}
		var installed bool
		const exists = `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'receipt_head')`
		if err := tx.QueryRow(ctx, exists).Scan(&installed); err != nil {
			return err
		}
		if installed {
			_, err := readHead(ctx, tx, tenant)
			return err
		}
		if _, err := tx.Exec(ctx, schema); err != nil {
			return fmt.Errorf("making the receipt tables: %w", err)
		}
		_, err := tx.Exec(ctx, `INSERT INTO receipt_head (format, tenant) VALUES ($1, $2)`, format, tenant)
		return err
	})
}

// Store is a durable [receipt.Store].
type Store struct {
	pool   *pgxpool.Pool
	tenant string
	// seen is a length that the ledger is known to have reached.
	seen atomic.Int64
}

// Open returns the tenant's store, once [Store.Walk] has found its ledger whole.
func Open(ctx context.Context, pool *pgxpool.Pool, tenant string) (*Store, error) {
	store := &Store{pool: pool, tenant: tenant}
	head, err := store.Walk(ctx, func(json.RawMessage) error { return nil })
	if err != nil {
		return nil, err
	}
	store.seen.Store(head.Length)
	return store, nil
}

// Walk checks one snapshot of the ledger, an entry at a time, passes each good
// entry to visit, and returns the head. A break is a [*receipt.ChainError], whose
// reason is [receipt.ReasonHeadMismatch] if the chain does not end where the stored head says.
//
// The chain has no key, so the tables' owner could rewrite all of it. To rule that
// out, keep a copy of the head elsewhere.
func (s *Store) Walk(ctx context.Context, visit func(entry json.RawMessage) error) (receipt.Head, error) {
	var head receipt.Head
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err := pgx.BeginTxFunc(ctx, s.pool, snapshot, func(tx pgx.Tx) error {
		stored, err := readHead(ctx, tx, s.tenant)
		if err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT entry FROM receipt_ledger ORDER BY sequence`) // ForEachRow reports the error
		var entry []byte
		_, err = pgx.ForEachRow(rows, []any{&entry}, func() (err error) {
			if head, err = head.Follow(entry); err != nil {
				return err
			}
			return visit(entry)
		})
		if err == nil && head != stored {
			return &receipt.ChainError{Reason: receipt.ReasonHeadMismatch, Index: min(head.Length, stored.Length)}
		}
		return err
	})
	return head, err
}

func readHead(ctx context.Context, tx pgx.Tx, tenant string) (receipt.Head, error) {
	var head receipt.Head
	var storedFormat int
	var owner string
	err := tx.QueryRow(ctx, `SELECT format, tenant, length, hash FROM receipt_head`).
		Scan(&storedFormat, &owner, &head.Length, &head.Hash)
	switch {
	case err != nil:
		return head, fmt.Errorf("reading the ledger's head, which Install makes: %w", err)
	case storedFormat != format:
		return head, fmt.Errorf("the receipt tables are in format %d, and this program knows format %d", storedFormat, format)
	case owner != tenant:
		return head, fmt.Errorf("the receipt tables belong to a tenant other than %q", tenant)
	}
	return head, nil
}

// Reserve implements [receipt.Store].
func (s *Store) Reserve(ctx context.Context, id string) (bool, error) {
	return s.changeRow(ctx, `INSERT INTO receipt_spent (id_hash, id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, key(id), []byte(id))
}

// serializationFailure is how a statement that loses a race for a row ends, at a stricter isolation level than [writing].
const serializationFailure = "40001"

// changeRow runs a statement and reports whether it changed a row. It spends round trips on a transaction only if it must.
func (s *Store) changeRow(ctx context.Context, statement string, args ...any) (bool, error) {
	tag, err := s.pool.Exec(ctx, statement, args...)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == serializationFailure {
		err = pgx.BeginTxFunc(ctx, s.pool, writing, func(tx pgx.Tx) (err error) {
			tag, err = tx.Exec(ctx, statement, args...)
			return err
		})
	}
	return err == nil && tag.RowsAffected() == 1, err
}

// Append implements [receipt.Store]. It refuses a second entry for one receipt.
//
// It also fails while the ledger is shorter than this Store has seen it, as after a
// restore or a failover to a replica that lagged, for spent receipts were lost with it.
func (s *Store) Append(ctx context.Context, entry receipt.Entry) error {
	var next receipt.Head
	err := pgx.BeginTxFunc(ctx, s.pool, writing, func(tx pgx.Tx) error {
		var head receipt.Head
		if err := tx.QueryRow(ctx, `SELECT length, hash FROM receipt_head FOR UPDATE`).Scan(&head.Length, &head.Hash); err != nil {
			return err
		}
		if seen := s.seen.Load(); head.Length < seen {
			return fmt.Errorf("the ledger has gone back from %d entries to %d, so spent receipts may have been forgotten", seen, head.Length)
		}
		stored, linked, err := head.Link(entry)
		if err != nil {
			return err
		}
		next = linked
		_, err = tx.Exec(ctx, `
			WITH appended AS (INSERT INTO receipt_ledger (sequence, id_hash, entry) VALUES ($1, $2, $3))
			UPDATE receipt_head SET length = $4, hash = $5`, head.Length, key(entry.Receipt.ID), string(stored), next.Length, next.Hash)
		return err
	})
	if err == nil {
		s.seen.Store(next.Length)
	}
	return err
}

// Commit implements [receipt.Store].
func (s *Store) Commit(ctx context.Context, id string) error {
	changed, err := s.changeRow(ctx, `UPDATE receipt_spent SET committed_at = now() WHERE id_hash = $1 AND committed_at IS NULL`, key(id))
	if err == nil && !changed {
		return fmt.Errorf("receipt %q is not reserved", id)
	}
	return err
}

// Durable is true.
func (*Store) Durable() bool { return true }

// Unfinished returns the receipts that are reserved and not committed, oldest
// first. Their calls are running, or were cut off with an unknown effect.
func (s *Store) Unfinished(ctx context.Context) ([]string, error) {
	rows, _ := s.pool.Query(ctx, // CollectRows reports the error
		`SELECT id FROM receipt_spent WHERE committed_at IS NULL ORDER BY reserved_at`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		id, err := pgx.RowTo[[]byte](row)
		return string(id), err
	})
}

func key(id string) []byte {
	sum := sha256.Sum256([]byte(id))
	return sum[:]
}
