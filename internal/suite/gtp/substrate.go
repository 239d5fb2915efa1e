package gtp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"strconv"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// caseSetup says how a substrate differs from the plain one.
type caseSetup struct {
	Level    string `json:"level,omitempty"`
	WindowMs *int64 `json:"windowMs,omitempty"`
	// Masks adds masks wider than 2^53, and says how every mask is written: "integers", "decimal strings" or "0x strings".
	Masks string `json:"masks,omitempty"`
	// Replaced names a driver's key, and Replacement the key that its keyid now stands for.
	Replaced    string `json:"replaced,omitempty"`
	Replacement string `json:"replacement,omitempty"`
	// StandIn is a fixture slug whose catalog entry goes to one of the user's own tools, for a case that needs it.
	StandIn string `json:"standIn,omitempty"`
	// Own is what a user's scenario adds.
	Own *ownFixtures `json:"own,omitempty"`
}

type keyEntry struct {
	PublicKey  string `json:"publicKey"`
	DriverID   string `json:"driverId,omitempty"`
	DriverType string `json:"driverType,omitempty"`
}

type substrate struct {
	KeyRegistry map[string]keyEntry                   `json:"keyRegistry"`
	Sessions    map[string]map[string]json.RawMessage `json:"sessions"`
	Catalog     ref.Catalog                           `json:"catalog"`
	Level       string                                `json:"level,omitempty"`
	WindowMs    *int64                                `json:"windowMs,omitempty"`
	Now         int64                                 `json:"now,omitempty"`
}

// render writes the substrate of a case.
func render(c *suite.Context) (json.RawMessage, error) {
	setup, err := suite.SetupOf[caseSetup](c)
	if err = cmp.Or(err, setup.Own.checkBits()); err != nil {
		return nil, err
	}
	s := substrate{
		KeyRegistry: map[string]keyEntry{}, Sessions: map[string]map[string]json.RawMessage{},
		Catalog: maps.Clone(Catalog), Level: setup.Level, WindowMs: setup.WindowMs,
	}
	if c.Frozen && c.Carrier != core.Adapter {
		s.Now = c.Now.UnixMilli()
	}
	for name, driver := range setup.Own.drivers() {
		if name == setup.Replaced {
			name = setup.Replacement
		}
		s.KeyRegistry[driver.KeyID] = keyEntry{forge.PublicPEM(c.Keys.Public(name)), driver.ID, driver.Type}
	}
	write, known := maskForms[cmp.Or(setup.Masks, "integers")]
	if !known {
		return nil, fmt.Errorf("masks cannot be written as %q", setup.Masks)
	}
	listed := maps.Clone(sessions)
	if setup.Masks != "" {
		maps.Copy(listed, wideSessions)
		maps.Copy(s.Catalog, wideCatalog)
	}
	s.Catalog = fixtures.Map(c.Settings.Deployment, setup.StandIn).Catalog(s.Catalog)
	maps.Copy(s.Catalog, setup.Own.catalog())
	setup.Own.addSessions(listed)
	for name, entry := range listed {
		s.Sessions[name] = entry.members(write)
	}
	return plainjson.Marshal(s)
}

var maskForms = map[string]func(*big.Int) string{
	"integers":        (*big.Int).String,
	"decimal strings": func(n *big.Int) string { return strconv.Quote(n.String()) },
	"0x strings":      func(n *big.Int) string { return `"0x` + n.Text(16) + `"` },
}

func (s session) members(write func(*big.Int) string) map[string]json.RawMessage {
	mask := func(set bits) json.RawMessage {
		n := new(big.Int)
		for _, bit := range set {
			n.SetBit(n, bit, 1)
		}
		return []byte(write(n))
	}
	members := map[string]json.RawMessage{"sessionMask": mask(s.mask)}
	if s.trust != nil {
		masks := map[string]json.RawMessage{}
		for driver, set := range s.trust {
			masks[driver] = mask(set)
		}
		members["trustByDriver"], _ = json.Marshal(masks) // each mask is valid JSON
	}
	if s.parent != nil {
		members["parentMask"] = mask(s.parent)
	}
	if s.budget != "" {
		members["sealedBudgetLeft"] = []byte(s.budget)
	}
	maps.Copy(members, s.other)
	return members
}
