package scenario

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// applyTag sets what a tag says, in the case or in the name that ends its id. The package comment lists the tags.
func applyTag(c *suite.Case, name *string, tag string) error {
	kind, value, _ := strings.Cut(tag, ":")
	switch kind {
	case "promised", "observed", "hardening", "unconfirmed":
		c.Basis, c.Level = core.Basis(kind), ""
	case "must", "should":
		c.Level = core.Level(kind)
	case "id":
		*name = value
	case "needs":
		c.Needs = append(c.Needs, strings.Split(value, ",")...)
	case "on":
		c.On = nil
		for carrier := range strings.SplitSeq(value, ",") {
			c.On = append(c.On, core.Carrier(carrier))
		}
	case "must-with":
		c.MustWith = value
	case "must-stop":
		c.MustStop = true
	case "races":
		c.Races = true
	case "provisional":
		c.Provisional = true
	case "suite": // read when the file is given to a suite
	default:
		if tag == "" || !unicode.IsUpper(rune(tag[0])) {
			return fmt.Errorf("unknown tag @%s", tag)
		}
		if !slices.Contains(c.Rules, tag) {
			c.Rules = append(c.Rules, tag)
		}
	}
	return nil
}
