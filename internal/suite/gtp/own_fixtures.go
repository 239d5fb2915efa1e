package gtp

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// ownFixtures are the drivers, capabilities and sessions that a scenario adds to the substrate.
type ownFixtures struct {
	// Drivers holds the type of each driver, by its id, which also names its key.
	Drivers  map[string]string     `json:"drivers,omitempty"`
	Catalog  ref.Catalog           `json:"catalog,omitempty"`
	Sessions map[string]ownSession `json:"sessions,omitempty"`
}

// ownSession gives each mask as the slugs that it allows.
type ownSession struct {
	Allows []string            `json:"allows,omitempty"`
	Trusts map[string][]string `json:"trusts,omitempty"`
	Parent []string            `json:"parent,omitzero"`
	Budget json.RawMessage     `json:"budget,omitempty"`
}

const (
	// openSession is that of a valid turn.
	openSession = "open"
	// maxOwnBit keeps every mask exact in a double.
	maxOwnBit = 52
	// slugList is some names between double quotes, or none.
	slugList = `(nothing|"[^"]*"(?:(?:,| and|, and) "[^"]*")*)`
)

var quotedName = regexp.MustCompile(name)

// ownSteps are the steps by which a scenario names drivers, capabilities and sessions of its own.
func ownSteps(s *script) []scenario.Step {
	const session = `the session ` + name
	return []scenario.Step{
		{Phrase: `the verifier also trusts the (agent|human) ` + name, Do: s.addDriver},
		{
			Phrase: `the catalog also has ` + name + `, with the verb (can_read|can_act|can_model) and the bit ` + number +
				`(?:, which is (reversible|compensable|irreversible))?`,
			Do: s.addCapability,
		},
		{Phrase: session + ` allows ` + slugList, Do: func(cred, slugs string) error {
			return s.editSession(cred, slugs, func(o *ownSession, slugs []string) { o.Allows = slugs })
		}},
		{Phrase: session + ` trusts ` + name + ` with ` + slugList, Do: s.trustDriver},
		{Phrase: session + ` has a parent that allows ` + slugList, Do: func(cred, slugs string) error {
			return s.editSession(cred, slugs, func(o *ownSession, slugs []string) { o.Parent = slugs })
		}},
		{Phrase: session + ` has a budget of (-?(?:0|[1-9]\d*)(?:\.\d+)?)`, Do: func(cred, budget string) error {
			return s.editSession(cred, "", func(o *ownSession, _ []string) { o.Budget = []byte(budget) })
		}},
	}
}

// own returns what the scenario has added so far.
func (s *script) own() *ownFixtures {
	if s.setup.Own == nil {
		s.setup.Own = &ownFixtures{Drivers: map[string]string{}, Catalog: ref.Catalog{}, Sessions: map[string]ownSession{}}
	}
	return s.setup.Own
}

func errTaken(what, name string) error {
	return fmt.Errorf("there is already a %s %q: choose another name", what, name)
}

func (s *script) addDriver(kind, id string) error {
	for key, driver := range s.setup.Own.drivers() {
		if id == key || id == driver.ID {
			return errTaken("driver", id)
		}
	}
	s.own().Drivers[id] = kind
	return nil
}

func (s *script) addCapability(slug, verb string, bit int, class string) error {
	if _, taken := s.setup.Own.entry(slug); taken {
		return errTaken("capability", slug)
	}
	s.own().Catalog[slug] = ref.Capability{Bit: bit, Verb: ref.Verb(verb), Reversibility: ref.Reversibility(class)}
	return s.own().checkBits()
}

func (o *ownFixtures) checkBits() error {
	for slug, entry := range o.catalog() {
		if entry.Bit < 0 || entry.Bit > maxOwnBit {
			return fmt.Errorf("the bit of %q is not from 0 to %d", slug, maxOwnBit)
		}
	}
	return nil
}

func (s *script) trustDriver(cred, key, slugs string) error {
	driver, err := s.setup.Own.driver(key)
	if err != nil {
		return err
	}
	return s.editSession(cred, slugs, func(o *ownSession, slugs []string) { o.Trusts[driver.ID] = slugs })
}

// editSession changes a session of the scenario's own, which starts out allowing nothing, by a list of capabilities.
func (s *script) editSession(cred, list string, edit func(*ownSession, []string)) error {
	_, plain := sessions[cred]
	if _, wide := wideSessions[cred]; plain || wide {
		return errTaken("session", cred)
	}
	slugs := []string{}
	for _, match := range quotedName.FindAllStringSubmatch(list, -1) {
		if _, listed := s.setup.Own.entry(match[1]); !listed {
			return s.setup.Own.errNoCapability(match[1])
		}
		slugs = append(slugs, match[1])
	}
	own := s.own().Sessions[cred]
	if own.Trusts == nil {
		own.Trusts = map[string][]string{}
	}
	edit(&own, slugs)
	s.own().Sessions[cred] = own
	return nil
}

// drivers returns every driver, by the name of its key. As for the methods below, a nil receiver adds nothing.
func (o *ownFixtures) drivers() map[string]ref.Driver {
	if o == nil {
		return Drivers
	}
	drivers := maps.Clone(Drivers)
	for id, kind := range o.Drivers {
		drivers[id] = ref.Driver{Type: kind, ID: id, KeyID: "ed25519:" + id}
	}
	return drivers
}

func (o *ownFixtures) driver(key string) (ref.Driver, error) {
	driver, registered := o.drivers()[key]
	if !registered {
		return driver, fmt.Errorf("there is no driver %q: choose from %s, or first write: the verifier also trusts the agent %[1]q",
			key, namesOf(o.drivers()))
	}
	return driver, nil
}

func (o *ownFixtures) catalog() ref.Catalog {
	if o == nil {
		return nil
	}
	return o.Catalog
}

func (o *ownFixtures) entry(slug string) (ref.Capability, bool) {
	if entry, listed := o.catalog()[slug]; listed {
		return entry, true
	}
	return fixtures.Entry(slug)
}

func (o *ownFixtures) errNoCapability(slug string) error {
	all := maps.Clone(Catalog)
	maps.Copy(all, o.catalog())
	return fmt.Errorf("there is no capability %q: choose from %s, or first write: the catalog also has %[1]q, with the verb can_read and the bit 11",
		slug, namesOf(all))
}

func (o *ownFixtures) maskOf(slugs []string) bits {
	mask := bits{}
	for _, slug := range slugs {
		if entry, listed := o.entry(slug); listed {
			mask = append(mask, entry.Bit)
		}
	}
	return mask
}

// addSessions adds the scenario's sessions, and makes the open one allow its capabilities and trust its drivers.
func (o *ownFixtures) addSessions(listed map[string]session) {
	if o == nil {
		return
	}
	for cred, own := range o.Sessions {
		added := session{mask: o.maskOf(own.Allows), trust: trust{}, budget: string(own.Budget)}
		for id, slugs := range own.Trusts {
			added.trust[id] = o.maskOf(slugs)
		}
		if own.Parent != nil {
			added.parent = o.maskOf(own.Parent)
		}
		listed[cred] = added
	}
	open := listed[openSession]
	open.mask, open.trust = slices.Concat(all, o.maskOf(slices.Collect(maps.Keys(o.Catalog)))), maps.Clone(open.trust)
	for id, mask := range open.trust {
		if slices.Equal(mask, all) {
			open.trust[id] = open.mask
		}
	}
	for id := range o.Drivers {
		open.trust[id] = open.mask
	}
	listed[openSession] = open
}

func namesOf[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}
