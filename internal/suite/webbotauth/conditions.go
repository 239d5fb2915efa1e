package webbotauth

import (
	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// conditions say which targets a recipe binds.
type conditions struct {
	// Unless names a capability with which the recipe has no meaning.
	Unless string `json:"unless,omitempty"`
	// MustAcceptWith names a capability. A target without it may refuse, and is then skipped.
	MustAcceptWith string `json:"owedWith,omitempty"`
}

// skip returns the reason not to send the recipe, if there is one.
func (t conditions) skip(env *suite.Env) error {
	if env.Has(t.Unless) {
		return carrier.Cannot("not for a target with %q", t.Unless)
	}
	return nil
}

// skipIfOptional turns a refusal into a skip, unless the target must accept the recipe.
// The policy of agentsig overrides any other capability, and reads the legacy form.
func (t conditions) skipIfOptional(env *suite.Env) error {
	required := t.MustAcceptWith == "" || env.Has(t.MustAcceptWith) && !env.Has(isAgentsig)
	if t.MustAcceptWith == canLegacy {
		required = env.Has(canLegacy) || env.Has(isLegacyOnly) || env.Has(isAgentsig)
	}
	if required {
		return nil
	}
	return carrier.Cannot("refused, as the draft allows; declare %q to make that a failure", t.MustAcceptWith)
}
