package receipt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/configjson"
)

// maxPlannedNameUnits bounds a tool's name in a manifest, in UTF-16 code units.
const maxPlannedNameUnits = 256

// NewGateway returns the guard that an activation describes, if pins name it.
//
// Each MCP tool in the manifest gets the manifest's family, tier and maximum age,
// the readOnly tools need no receipt, and every other tool needs one. Those rules
// replace config's [Classifier] and Family. The store must be durable. Once the
// activation expires, no irreversible call runs.
func NewGateway(activation *Activation, pins Pins, readOnly []string, config Config) (*Guard, error) {
	if activation == nil || !activation.manifest.Exists() {
		return nil, errors.New("a gateway needs a verified activation")
	}
	if activation.pins != pins {
		return nil, fmt.Errorf("the activation is %+v, but %+v is pinned", activation.pins, pins)
	}
	tools := map[string]Tool{}
	for _, name := range readOnly {
		tools[name] = Tool{Effect: Reversible}
	}
	for _, action := range activation.manifest.get("actions").items() {
		if isMCP, err := matchesMCP(action.get("match")); err != nil {
			return nil, fmt.Errorf("action %q: match: %w", action.text("id"), err)
		} else if !isMCP {
			continue
		}
		name, tier := action.text("match.tool"), Tier(action.text("assurance_class"))
		_, taken := tools[name]
		switch {
		case !isName(name, maxPlannedNameUnits):
			return nil, fmt.Errorf("action %q names no tool", action.text("id"))
		case taken:
			return nil, fmt.Errorf("tool %q is protected twice, or both protected and read-only", name)
		case tier == Software:
			return nil, fmt.Errorf("tool %q is protected without a person's approval", name)
		}
		tool := Tool{Effect: Irreversible, Family: action.text("action_type"), Tier: tier}
		if age := plannedAge(action); isShorter(age, cmp.Or(config.Trust.MaxAge, DefaultMaxAge)) {
			tool.MaxAge = age
		}
		tools[name] = tool
	}

	config.Classifier = Classifier{Tools: tools}
	config.Family = nil
	config.AllowEphemeral = false
	config.lapses = activation.expires
	return New(config)
}

// matchesMCP fails where a slip would make an action another protocol's, and so leave its tool without its tier.
func matchesMCP(match value) (bool, error) {
	var names struct {
		Protocol json.RawMessage `json:"protocol"`
		Tool     json.RawMessage `json:"tool"`
	}
	if err := configjson.Decode([]byte(match.Raw), &names); err != nil {
		return false, err
	}
	protocol := match.text("protocol")
	if protocol != "mcp" && strings.EqualFold(strings.TrimSpace(protocol), "mcp") {
		return false, fmt.Errorf(`protocol is %q: did you mean "mcp"?`, protocol)
	}
	return protocol == "mcp", nil
}

// plannedAge returns an action's max_age_sec, or zero if it states none.
func plannedAge(action value) time.Duration {
	const longest = 1 << 32 // seconds, well within a Duration
	return time.Duration(min(max(action.get("max_age_sec").Num, 0), longest)) * time.Second
}

// isShorter lets a manifest tighten the gateway's own limit, and not loosen it.
func isShorter(planned, own time.Duration) bool { return own == AnyAge || planned < own }
