package rfc9421

import (
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// Mistakes implements [forge.Fallible].
func (Recipe) Mistakes() forge.Mistakes { return forge.RFC9421 }

// SignedWith implements [forge.Fallible].
func (r Recipe) SignedWith(mistake string) suite.Recipe {
	r.Mistake = mistake
	return r
}

// Mistakes implements [forge.Fallible].
func (profiled) Mistakes() forge.Mistakes { return forge.RFC9421 }

// SignedWith implements [forge.Fallible].
func (r profiled) SignedWith(mistake string) suite.Recipe {
	r.Mistake = mistake
	return r
}

// linkTo returns a link to the section of the RFC that a rule stands for. The demands of a profile come under 3.2.1.
func linkTo(rule string) string {
	section, found := strings.CutPrefix(rule, "RFC9421-")
	if !found {
		section = "3.2.1"
	}
	return "https://www.rfc-editor.org/rfc/rfc9421.html#section-" + section
}
