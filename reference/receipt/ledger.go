package receipt

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// An Entry records that a call was admitted. It is written before the tool runs,
// so it does not show that the tool succeeded.
type Entry struct {
	At           string   `json:"at"`
	Tool         string   `json:"tool"`
	Action       string   `json:"action"`
	ActionDigest string   `json:"action_digest"`
	Receipt      Ref      `json:"receipt_ref"`
	Verified     Verified `json:"verified"`
	// AgentClaim and Liability are recorded as given. Nothing vouches for them.
	AgentClaim json.RawMessage `json:"agent_claim"`
	Liability  json.RawMessage `json:"liability"`
}

// A Ref points to the receipt that released a call.
type Ref struct {
	ID   string `json:"receipt_id"`
	Hash string `json:"receipt_hash"`
}

// A Head is the end of a ledger. Each entry holds the hash of the one before, so a
// head vouches for the whole chain. The zero value is the head of an empty ledger.
type Head struct {
	Length int64
	Hash   string
}

// Link returns the text to store for an entry that follows h, and the new head.
func (h Head) Link(entry Entry) (json.RawMessage, Head, error) {
	linked := struct {
		Version  string  `json:"@version"`
		Sequence int64   `json:"sequence"`
		Previous *string `json:"prev_entry_hash"`
		Entry
	}{Version: "EP-PROVENANCE-ENTRY-v1", Sequence: h.Length, Entry: entry}
	if h.Length > 0 {
		linked.Previous = &h.Hash
	}
	body, err := marshalStrict(linked)
	if err != nil {
		return nil, h, fmt.Errorf("ledger entry: %w", err)
	}
	hash := digest(string(body))
	return fmt.Appendf(nil, `%s,"entry_hash":"%s"}`, body[:len(body)-1], hash), Head{h.Length + 1, hash}, nil
}

// Follow checks that a stored entry is intact and comes next after h, and returns
// the new head. Any error is a [*ChainError].
func (h Head) Follow(stored json.RawMessage) (Head, error) {
	entry, err := parse(strict, stored)
	hash := entry.text("entry_hash")
	previous := `""` // the hash of the zero Head, which a first entry gives as null
	if link := entry.get("prev_entry_hash"); !link.isEmpty() {
		previous = link.Raw
	}
	switch {
	case err != nil:
		return h, &ChainError{ReasonTamperedEntry, h.Length}
	case entry.get("sequence").Raw != strconv.FormatInt(h.Length, 10):
		return h, &ChainError{ReasonSequenceGap, h.Length}
	case previous != quote(h.Hash):
		return h, &ChainError{ReasonBrokenLink, h.Length}
	case hash != digest(entry.without("entry_hash")):
		return h, &ChainError{ReasonTamperedEntry, h.Length}
	}
	return Head{h.Length + 1, hash}, nil
}

// VerifyChain follows a whole ledger. A ledger that has lost its last entries is
// still a chain: to notice that, compare the result with a head kept elsewhere.
func VerifyChain(entries []json.RawMessage) (head Head, err error) {
	for _, entry := range entries {
		if head, err = head.Follow(entry); err != nil {
			break
		}
	}
	return head, err
}

// A ChainError names the first entry at which a ledger is broken.
type ChainError struct {
	Reason Reason
	Index  int64
}

func (e *ChainError) Error() string {
	return fmt.Sprintf("the ledger is broken at entry %d: %s", e.Index, e.Reason)
}

// Unwrap returns the [Reason].
func (e *ChainError) Unwrap() error { return e.Reason }
