package gtp

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Drivers holds who each fixture key is registered to, by the key's name. Any other name is an unregistered key.
var Drivers = map[string]ref.Driver{
	"clerk":       {Type: "agent", ID: "clerk", KeyID: "ed25519:clerk"},
	"clerk-spare": {Type: "agent", ID: "clerk", KeyID: "ed25519:clerk-spare"},
	"scout":       {Type: "agent", ID: "scout", KeyID: "ed25519:scout"},
	"owner":       {Type: "human", ID: "owner@shop", KeyID: "ed25519:owner"},
	"guest":       {Type: "agent", ID: "guest", KeyID: "ed25519:guest"},
	"night-shift": {Type: "agent", ID: "Night Shift", KeyID: "Kx9+/Zq=="},
	"numbered":    {Type: "agent", ID: "1001", KeyID: "7"},
	"constructor": {Type: "agent", ID: "constructor", KeyID: "ed25519:constructor"},
	"orphan":      {KeyID: "ed25519:orphan"},
	"typeless":    {ID: "clerk", KeyID: "ed25519:typeless"},
	"nameless":    {Type: "agent", KeyID: "ed25519:nameless"},
}

// Catalog is the catalog of the plain substrate.
var Catalog = ref.Catalog{
	"ping.read":       {Bit: 0, Verb: ref.CanRead, Reversibility: ref.Reversible},
	"stock.read":      {Bit: 1, Verb: ref.CanRead, Reversibility: ref.Reversible},
	"cart.add":        {Bit: 2, Verb: ref.CanAct, Reversibility: ref.Reversible},
	"order.place":     {Bit: 3, Verb: ref.CanAct, Reversibility: ref.Compensable},
	"refund.send":     {Bit: 4, Verb: ref.CanAct, Reversibility: ref.Irreversible},
	"demand.forecast": {Bit: 5, Verb: ref.CanModel, Reversibility: ref.Reversible},
	"note.write":      {Bit: 6, Verb: ref.CanAct},
	"secret.reveal":   {Bit: 7, Verb: ref.CanRead, Reversibility: ref.Irreversible},
	"risk.score":      {Bit: 8, Verb: ref.CanModel, Reversibility: ref.Irreversible},
	"stock.read_all":  {Bit: 9, Verb: ref.CanRead},
	"Reports.Export":  {Bit: 10, Verb: ref.CanRead},
	"bit31.read":      {Bit: 31, Verb: ref.CanRead},
	"bit32.read":      {Bit: 32, Verb: ref.CanRead},
	"bit33.read":      {Bit: 33, Verb: ref.CanRead},
	"bit52.read":      {Bit: 52, Verb: ref.CanRead},
}

// wideCatalog is added where masks are wider than 2^53.
var wideCatalog = ref.Catalog{
	"bit53.read":  {Bit: 53, Verb: ref.CanRead},
	"bit63.read":  {Bit: 63, Verb: ref.CanRead},
	"bit64.read":  {Bit: 64, Verb: ref.CanRead},
	"bit65.read":  {Bit: 65, Verb: ref.CanRead},
	"bit100.read": {Bit: 100, Verb: ref.CanRead},
}

var fixtures = deploy.NewFixtures(Catalog, wideCatalog)

type (
	bits  []int
	trust map[string]bits
)

// session is a fixture session. What it leaves nil is left out of the substrate.
type session struct {
	mask   bits
	trust  trust
	parent bits
	// budget is a JSON value, and other is any further members.
	budget string
	other  map[string]json.RawMessage
}

var (
	all      = bits{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 31, 32, 33, 52}
	clerkAll = trust{"clerk": all}
	everyone = trust{"clerk": all, "scout": {1}, "owner@shop": all, "Night Shift": all, "1001": all}
)

var sessions = map[string]session{
	"open":             {mask: all, trust: everyone, budget: "50"},
	"Tok+/eN0==":       {mask: all, trust: everyone, budget: "50"},
	"front desk, east": {mask: all, trust: everyone, budget: "50"},
	"4711":             {mask: all, trust: everyone, budget: "50"},

	"allows-nothing":    {mask: bits{}, trust: everyone},
	"allows-stock-read": {mask: bits{1}, trust: everyone},
	"allows-bits-0-1":   {mask: bits{0, 1}, trust: everyone},
	"allows-bit-31":     {mask: bits{31}, trust: everyone},
	"allows-bits-32-33": {mask: bits{32, 33}, trust: everyone},

	"trusts-nobody":      {mask: all},
	"trusts-empty-table": {mask: all, trust: trust{}},
	"trusts-zero-mask":   {mask: all, trust: trust{"clerk": {}, "owner@shop": {}}},
	"trusts-bits-0-1":    {mask: all, trust: trust{"clerk": {0, 1}}},
	"trusts-bit-31":      {mask: all, trust: trust{"clerk": {31}}},
	"trusts-bits-32-33":  {mask: all, trust: trust{"clerk": {32, 33}}},
	"trusts-other-names": {mask: all, trust: trust{"ed25519:clerk": all, "agent": all, "Clerk": all, "owner@shop": all}},
	"annotated": {mask: all, trust: trust{"clerk": {1}}, other: map[string]json.RawMessage{
		"approved": []byte("true"), "role": []byte(`"admin"`), "trustMask": []byte("511"),
	}},

	"child":                    {mask: all, parent: bits{1, 2}, trust: trust{"clerk": {1, 2}, "scout": {1}}},
	"child-with-high-bits":     {mask: all, parent: bits{1, 31, 32, 52}, trust: trust{"clerk": {1, 31, 32, 52}}},
	"child-of-null":            {mask: all, trust: clerkAll, other: map[string]json.RawMessage{"parentMask": []byte("null")}},
	"child-of-zero":            {mask: all, parent: bits{}, trust: trust{"clerk": {1}}},
	"child-beyond":             {mask: all, parent: bits{1, 5}, trust: trust{"clerk": {1, 2}, "owner@shop": {2, 5}, "scout": {1}}},
	"child-beyond-by-bit-0":    {mask: all, parent: bits{1, 4}, trust: trust{"clerk": {0, 1}}},
	"child-beyond-by-bit-31":   {mask: all, parent: bits{1}, trust: trust{"clerk": {1, 31}}},
	"child-beyond-by-bit-32":   {mask: all, parent: bits{0, 1}, trust: trust{"clerk": {1, 32}}},
	"child-beyond-by-bit-52":   {mask: all, parent: bits{1}, trust: trust{"clerk": {1, 52}}},
	"child-beyond-unusably":    {mask: bits{1}, parent: bits{1}, trust: trust{"clerk": {1, 2}}},
	"child-beyond-with-budget": {mask: all, parent: bits{1, 2, 5}, trust: everyone, budget: "50"},
	"child-of-all":             {mask: all, parent: all, trust: everyone},
	"child-allows-nothing":     {mask: bits{}, parent: all, trust: everyone},
	"child-with-budget":        {mask: all, parent: all, trust: everyone, budget: "50"},
	"child-spent":              {mask: all, parent: all, trust: everyone, budget: "0"},
	"child-beyond-and-spent":   {mask: all, parent: bits{1}, trust: trust{"clerk": {1, 2}}, budget: "0"},

	"budget-unlimited": {mask: all, trust: clerkAll},
	"budget-null":      {mask: all, trust: clerkAll, budget: "null"},
	"budget-0":         {mask: all, trust: everyone, budget: "0"},
	"budget--1":        {mask: all, trust: clerkAll, budget: "-1"},
	"budget-0.001":     {mask: all, trust: clerkAll, budget: "0.001"},
	"budget-0.25":      {mask: all, trust: clerkAll, budget: "0.25"},
	"budget-1":         {mask: all, trust: clerkAll, budget: "1"},
	"budget-2^32":      {mask: all, trust: clerkAll, budget: "4294967296"},
}

var wideSessions = map[string]session{
	"wide":               {mask: bits{0, 1, 53, 63, 64, 100}, trust: trust{"clerk": {0, 1, 53, 63, 64, 65, 100}, "scout": {0, 1}}},
	"wide-child":         {mask: bits{1}, parent: bits{1, 100}, trust: trust{"clerk": {1, 100}}},
	"wide-child-beyond":  {mask: bits{1}, parent: bits{0, 1}, trust: trust{"clerk": {1, 64}}},
	"wide-child-of-zero": {mask: bits{1}, parent: bits{}, trust: trust{"clerk": {1}}},
}

// sessionNames lists the credentials of the plain substrate.
func sessionNames() []string { return slices.Sorted(maps.Keys(sessions)) }
