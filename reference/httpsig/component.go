package httpsig

import "strings"

// selector is a component identifier once understood. Identifiers that differ only in
// the order of their parameters have equal selectors.
type selector struct {
	name string
	// member is the key of a Dictionary member or the name of a query parameter.
	member          string
	hasMember       bool
	sf, bs, tr, req bool
}

func (s selector) derived() bool { return strings.HasPrefix(s.name, "@") }

func selectorOf(c Component) (selector, error) {
	s := selector{name: c.Name}
	if !s.derived() && !isFieldName(c.Name) {
		return s, refuse(ErrInvalidComponent, "it is not a lowercase field name")
	}
	if c.Name == "@signature-params" {
		return s, refuse(ErrInvalidComponent, "it ends every base and cannot be covered")
	}
	for _, param := range c.Params {
		if err := s.apply(param); err != nil {
			return s, err
		}
	}
	if s.bs && (s.sf || s.hasMember) {
		return s, refuse(ErrInvalidComponent, "bs cannot be combined with sf or key")
	}
	if c.Name == "@query-param" && !s.hasMember {
		return s, refuse(ErrInvalidComponent, "it needs a name parameter")
	}
	// The key parameter implies sf, and a member is covered at most once (section 2.1.2).
	s.sf = s.sf && !s.hasMember
	return s, nil
}

func (s *selector) apply(param Param) error {
	applies, wanted := !s.derived(), "a bare flag"
	wellTyped, _ := param.Value.(bool)
	switch param.Name {
	case "sf":
		s.sf = true
	case "bs":
		s.bs = true
	case "tr":
		s.tr = true
	case "req":
		s.req, applies = true, true
	case "name":
		applies = s.name == "@query-param"
		fallthrough
	case "key":
		s.member, wellTyped = param.Value.(string)
		s.hasMember, wanted = true, "a String"
	default:
		return refuse(ErrUnknownComponent, "parameter %q is not registered", param.Name)
	}
	if !applies {
		return refuse(ErrInvalidComponent, "parameter %s does not apply to it", param.Name)
	}
	if !wellTyped {
		return refuse(ErrInvalidComponent, "parameter %s is not %s", param.Name, wanted)
	}
	return nil
}

func isFieldName(name string) bool {
	for _, c := range []byte(name) {
		if !isLower(c) && !isDigit(c) && strings.IndexByte("-_.!#$%&'*+^`|~", c) < 0 {
			return false
		}
	}
	return name != ""
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
