package httpsig

import (
	"iter"
	"strings"
)

// Covers reports whether the input lists the component with this name and exactly
// these parameters, in any order.
func (in Input) Covers(name string, params ...Param) bool {
	wanted, err := selectorOf(Component{name, params})
	if err != nil {
		return false
	}
	for s := range in.selectors(name) {
		if s == wanted {
			return true
		}
	}
	return false
}

// selectors yields the valid identifiers that have a name.
func (in Input) selectors(name string) iter.Seq[selector] {
	return func(yield func(selector) bool) {
		for _, component := range in.Components {
			if component.Name != name {
				continue
			}
			if s, err := selectorOf(component); err == nil && !yield(s) {
				return
			}
		}
	}
}

// CheckCovers fails with [ErrCoverage] unless the input covers each of the components.
func (in Input) CheckCovers(components ...Component) error {
	if len(components) == 0 {
		return nil
	}
	covered := make(map[selector]bool, len(in.Components))
	for _, component := range in.Components {
		if s, err := selectorOf(component); err == nil {
			covered[s] = true
		}
	}
	for _, component := range components {
		if s, err := selectorOf(component); err != nil || !covered[s] {
			return uncovered(component)
		}
	}
	return nil
}

func uncovered(c Component) error { return blame(c, refuse(ErrCoverage, "it must be covered")) }

// CheckCoversMessage fails with [ErrCoverage] unless the input covers what stops a
// signature from being moved to another message. For a request that is @method, and
// either @target-uri or all of @authority, @path and (if there is a query) @query.
// For a response it is @status. A body needs content-digest.
func (in Input) CheckCoversMessage(m *Message) error {
	required := make([]string, 0, 5)
	switch {
	case m.IsResponse():
		required = append(required, "@status")
	case in.Covers("@target-uri"):
		required = append(required, "@method")
	case strings.Contains(m.Target, "?"):
		required = append(required, "@method", "@authority", "@path", "@query")
	default:
		required = append(required, "@method", "@authority", "@path")
	}
	if (len(m.Body) > 0 || m.unread) && len(in.coveredDigests()) == 0 {
		required = append(required, contentDigest)
	}
	for _, name := range required {
		if !in.Covers(name) {
			return uncovered(Component{Name: name})
		}
	}
	return nil
}
