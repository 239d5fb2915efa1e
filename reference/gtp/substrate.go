package gtp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gtp-conform/gtp-conform/reference/configjson"
)

const (
	// DefaultWindow is how far a turn's creation may lie from now, either way.
	DefaultWindow = 300 * time.Second
	// maxWindow keeps time arithmetic far from overflow.
	maxWindow = 100 * 365 * 24 * time.Hour
	// maxSubstrateBytes holds several hundred thousand sessions.
	maxSubstrateBytes = 64 << 20
)

// Substrate is what a verifier is told to be true.
type Substrate struct {
	Keys     map[string]Key // by keyid
	Sessions SessionStore
	Catalog  Catalog
	// Level is L1 if empty.
	Level Level
	// Window is DefaultWindow if zero.
	Window time.Duration
	// Clock is time.Now if nil. A substrate file sets it with "now".
	Clock func() time.Time
}

// Level says how much is enforced. At L0 verdicts are only recorded; L1 to L4 enforce them alike.
type Level string

// L0 is the level that enforces nothing.
const L0 Level = "L0"

// Session is the authority that one credential carries.
type Session struct {
	// Mask holds what anyone may do in the session.
	Mask Mask
	// Trust holds what each driver may do, by driver id.
	Trust map[string]Mask
	// Budget is the sealed budget left, or nil for no limit.
	Budget *float64
	// Parent bounds every driver's mask, or is nil when the session has no parent.
	Parent *Mask
}

// SessionStore finds sessions by credential. An error gives no verdict.
type SessionStore interface {
	Session(ctx context.Context, credential string) (s Session, found bool, err error)
}

// Sessions is a fixed SessionStore.
type Sessions map[string]Session

// Session implements [SessionStore].
func (s Sessions) Session(_ context.Context, credential string) (Session, bool, error) {
	session, found := s[credential]
	return session, found, nil
}

// Catalog lists the capabilities that exist, by slug.
type Catalog map[string]Capability

// Capability is an entry of the catalog.
type Capability struct {
	Bit           int           `json:"bit"`
	Verb          Verb          `json:"verb"`
	Reversibility Reversibility `json:"reversibility,omitempty"`
}

// LoadSubstrate reads a substrate file, with or without a byte-order mark.
func LoadSubstrate(path string) (Substrate, error) {
	file, err := os.Open(path)
	if err != nil {
		return Substrate{}, fmt.Errorf("substrate: %w", err)
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSubstrateBytes+1))
	if err != nil {
		return Substrate{}, fmt.Errorf("substrate: %w", err)
	}
	s, err := ParseSubstrate(text)
	if err != nil {
		return Substrate{}, fmt.Errorf("substrate %s: %w", path, err)
	}
	return s, nil
}

var substrateFormat = configjson.Format{Restrictions: []string{"reversibility", "sealedBudgetLeft", "parentMask", "windowMs"}}

// ParseSubstrate reads a substrate's JSON, of at most 64 MiB. It refuses a name that is given twice or
// misspelt, as package configjson does, and ignores unrelated members. An error names the entry at fault.
func ParseSubstrate(text []byte) (s Substrate, err error) {
	if len(text) > maxSubstrateBytes {
		return s, fmt.Errorf("larger than %d MiB", maxSubstrateBytes>>20)
	}
	var file struct {
		KeyRegistry map[string]json.RawMessage `json:"keyRegistry"`
		Sessions    map[string]json.RawMessage `json:"sessions"`
		Catalog     map[string]json.RawMessage `json:"catalog"`
		Level       Level                      `json:"level"`
		WindowMs    *float64                   `json:"windowMs"`
		Now         *float64                   `json:"now"`
	}
	if err := substrateFormat.Decode(text, &file); err != nil {
		return s, err
	}
	if s.Keys, err = parseEntries("keyRegistry", file.KeyRegistry, parseKeyEntry); err != nil {
		return s, err
	}
	sessions, err := parseEntries("sessions", file.Sessions, parseSession)
	if err != nil {
		return s, err
	}
	s.Sessions = Sessions(sessions)
	if s.Catalog, err = parseEntries("catalog", file.Catalog, parseCapability); err != nil {
		return s, err
	}
	if s.Level = file.Level; !slices.Contains([]Level{"", L0, "L1", "L2", "L3", "L4"}, s.Level) {
		return s, fmt.Errorf("level is %q, not one of L0 to L4", s.Level)
	}
	if ms := file.WindowMs; ms != nil {
		if *ms < 0 || *ms > float64(maxWindow.Milliseconds()) {
			return s, fmt.Errorf("windowMs is %v, not between 0 and 100 years", *ms)
		}
		// A zero Window is the default. The clock is read in milliseconds, so a nanosecond is no window at all.
		s.Window = max(time.Duration(*ms)*time.Millisecond, time.Nanosecond)
	}
	if ms := file.Now; ms != nil {
		if *ms < 0 || *ms > 1<<53 {
			return s, fmt.Errorf("now is %v, not a time in Unix milliseconds", *ms)
		}
		s.Clock = func() time.Time { return time.UnixMilli(int64(*ms)) }
	}
	return s, nil
}

func parseEntries[T any](table string, raw map[string]json.RawMessage, parse func([]byte) (T, error)) (map[string]T, error) {
	if raw == nil {
		return nil, fmt.Errorf("%s is missing", table)
	}
	entries := make(map[string]T, len(raw))
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		entry, err := parse(raw[name])
		if err != nil {
			return nil, fmt.Errorf("%s[%q]: %w", table, name, err)
		}
		entries[name] = entry
	}
	return entries, nil
}

func parseKeyEntry(text []byte) (Key, error) {
	var entry struct {
		PublicKey  string `json:"publicKey"`
		DriverID   string `json:"driverId"`
		DriverType string `json:"driverType"`
	}
	if err := substrateFormat.Decode(text, &entry); err != nil {
		return Key{}, err
	}
	public, err := ParsePublicKey([]byte(entry.PublicKey))
	if err != nil {
		return Key{}, fmt.Errorf("publicKey is %w", err)
	}
	return Key{Public: public, DriverID: entry.DriverID, DriverType: entry.DriverType}, nil
}

func parseSession(text []byte) (Session, error) {
	var entry struct {
		SessionMask      *Mask           `json:"sessionMask"`
		ParentMask       *Mask           `json:"parentMask"`
		TrustByDriver    map[string]Mask `json:"trustByDriver"`
		SealedBudgetLeft json.RawMessage `json:"sealedBudgetLeft"`
	}
	if err := substrateFormat.Decode(text, &entry); err != nil {
		return Session{}, err
	}
	if entry.SessionMask == nil {
		return Session{}, errors.New("sessionMask is missing")
	}
	s := Session{Mask: *entry.SessionMask, Trust: entry.TrustByDriver, Parent: entry.ParentMask}
	if entry.SealedBudgetLeft != nil {
		s.Budget = new(float64) // null leaves it 0: spent
		if json.Unmarshal(entry.SealedBudgetLeft, s.Budget) != nil {
			return Session{}, fmt.Errorf("sealedBudgetLeft is %.40s, not a number", entry.SealedBudgetLeft)
		}
	}
	return s, nil
}

func parseCapability(text []byte) (Capability, error) {
	// To JSON, 2.0 is the number 2.
	entry := struct {
		Bit           float64        `json:"bit"`
		Verb          Verb           `json:"verb"`
		Reversibility *Reversibility `json:"reversibility"`
	}{Bit: -1}
	err := substrateFormat.Decode(text, &entry)
	c := Capability{Bit: int(entry.Bit), Verb: entry.Verb}
	if entry.Reversibility != nil {
		c.Reversibility = *entry.Reversibility
	}
	switch {
	case err != nil:
		return c, err
	case entry.Bit < 0:
		return c, errors.New("bit is missing or negative")
	case entry.Bit >= 1<<53 || float64(c.Bit) != entry.Bit:
		return c, fmt.Errorf("bit is %v, not the whole number of a bit", entry.Bit)
	case !c.Verb.known():
		return c, fmt.Errorf("verb is %q, not can_read, can_act or can_model", c.Verb)
	case !c.Reversibility.known(), entry.Reversibility != nil && c.Reversibility == "":
		return c, fmt.Errorf("reversibility is %q, not reversible, compensable or irreversible", c.Reversibility)
	}
	return c, nil
}
