package suite

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxMessages bounds one case, far above the longest built in.
const maxMessages = 100_000

var idPattern = regexp.MustCompile(`^[a-z0-9-]+(/[A-Za-z0-9._-]+){2}$`)

// IsID reports whether text has the form of a case id.
func IsID(text string) bool { return idPattern.MatchString(text) }

// Validate reports what keeps a case from testing anything.
func (c *Case) Validate() error {
	switch {
	case !IsID(c.ID) || !strings.HasPrefix(c.ID, c.Suite+"/"):
		return fmt.Errorf("the id %q is not %s/topic/name", c.ID, c.Suite)
	case c.Level != core.Must && c.Level != core.Should:
		return fmt.Errorf("the level %q is not must or should", c.Level)
	case !slices.Contains([]core.Basis{core.Promised, core.Observed, core.Hardening, core.Unconfirmed}, c.Basis):
		return fmt.Errorf("the basis %q is not promised, observed, hardening or unconfirmed", c.Basis)
	case len(c.Exchanges) == 0:
		return errors.New("the case sends nothing")
	}
	for _, carrier := range c.On {
		if carrier != core.Client && carrier != core.Directory && !slices.Contains(core.Carriers(), carrier) {
			return fmt.Errorf("the carrier %q is not one of %v", carrier, core.Carriers())
		}
	}
	messages := 0
	for i, x := range c.Exchanges {
		if max(1, x.Repeat) > maxMessages-messages {
			return fmt.Errorf("the case sends more than %d messages", maxMessages)
		}
		messages += max(1, x.Repeat)
		if len(x.Want) == 0 {
			return fmt.Errorf("nothing is expected of message %d", i+1)
		}
		for _, w := range slices.Concat(x.Want, x.Prefer) {
			if !w.Verdict.known() {
				return fmt.Errorf("message %d wants the unknown verdict %q", i+1, w.Verdict)
			}
		}
	}
	return nil
}
