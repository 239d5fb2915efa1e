package receipt

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

// A Store holds a guard's state: which receipts are spent, and the ledger. Guards
// that trust the same issuers must share one. It is safe for concurrent use.
type Store interface {
	// Reserve spends a receipt id and reports whether it was unspent. Of all calls
	// with one id, ever, at most one reports true.
	Reserve(ctx context.Context, id string) (bool, error)
	// Append links an entry to the ledger's head, with [Head.Link], and stores it.
	Append(ctx context.Context, entry Entry) error
	// Commit notes that the call of a reserved id is over. An id that stays
	// reserved marks a call whose effect is unknown.
	Commit(ctx context.Context, id string) error
	// Durable reports whether all this outlives the process.
	Durable() bool
}

// Memory is a [Store] for tests and demonstrations. It grows with every call and
// forgets everything on exit. The zero value is empty and ready.
type Memory struct {
	mu        sync.Mutex
	committed map[string]bool
	entries   []json.RawMessage
	head      Head
}

// Reserve implements [Store].
func (m *Memory) Reserve(_ context.Context, id string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, spent := m.committed[id]; spent {
		return false, nil
	}
	if m.committed == nil {
		m.committed = map[string]bool{}
	}
	m.committed[id] = false
	return true, nil
}

// Append implements [Store].
func (m *Memory) Append(_ context.Context, entry Entry) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	stored, head, err := m.head.Link(entry)
	if err != nil {
		return err
	}
	m.entries, m.head = append(m.entries, stored), head
	return nil
}

// Commit implements [Store].
func (m *Memory) Commit(_ context.Context, id string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if committed, spent := m.committed[id]; committed || !spent {
		return fmt.Errorf("receipt %q is not reserved", id)
	}
	m.committed[id] = true
	return nil
}

// Durable is false.
func (*Memory) Durable() bool { return false }

// Entries returns a copy of the ledger.
func (m *Memory) Entries() []json.RawMessage {
	m.mu.Lock()
	defer m.mu.Unlock()
	entries := make([]json.RawMessage, len(m.entries))
	for i, entry := range m.entries {
		entries[i] = slices.Clone(entry)
	}
	return entries
}
