package forge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var firstParameter = regexp.MustCompile(`;\w+`)

// ComponentOf names a line of a signature base: by its first parameter, which is what a verifier gets wrong, or else by its name.
func ComponentOf(line string) string {
	name, _, _ := strings.Cut(line, ": ")
	return cmp.Or(firstParameter.FindString(name), name)
}

// ChangedComponents names the lines of a base that another lacks.
func ChangedComponents(base, other []byte) (names []string) {
	for line := range strings.Lines(string(base)) {
		// The parameters list the components, and so change with them.
		if !strings.Contains(string(other), line) && !strings.HasPrefix(line, `"@signature-params"`) {
			names = append(names, ComponentOf(line))
		}
	}
	return slices.Compact(names)
}
