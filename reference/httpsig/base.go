package httpsig

import (
	"errors"
	"slices"
	"strings"

	"github.com/dunglas/httpsfv"
)

// Base returns the signature base of a message for an input (section 2.5). Types may
// be nil: the registered Structured Fields are always known.
//
// It fails with [ErrRepeatedComponent], [ErrUnknownComponent], [ErrUnknownFieldType],
// [ErrInvalidComponent], [ErrMissingComponent] or [ErrInvalidValue], naming the
// component; with [ErrMalformed] for a bad signature parameter; and with [ErrTooLarge].
func Base(m *Message, input Input, types FieldTypes) ([]byte, error) {
	if err := errors.Join(input.check(), m.checkSize()); err != nil {
		return nil, err
	}
	params, err := input.Params.serialize()
	if err != nil {
		return nil, refuse(ErrMalformed, "%v", err)
	}

	builder := builder{message: m, types: types}
	seen := make([]selector, 0, 16)
	base, list := make([]byte, 0, 512), make([]byte, 0, 256)
	for i, component := range input.Components {
		selector, err := selectorOf(component)
		if err != nil {
			return nil, blame(component, err)
		}
		if slices.Contains(seen, selector) {
			return nil, blame(component, refuse(ErrRepeatedComponent, "it is already covered"))
		}
		seen = append(seen, selector)
		value, err := builder.value(selector)
		if err != nil {
			return nil, blame(component, err)
		}
		componentParams, err := component.Params.serialize()
		if err != nil {
			return nil, blame(component, refuse(ErrInvalidComponent, "%v", err))
		}

		if i > 0 {
			list = append(list, ' ')
		}
		start := len(list)
		list = appendAll(list, `"`, component.Name, `"`, componentParams) // A valid name needs no escapes.
		base = appendAll(append(base, list[start:]...), ": ", value, "\n")
	}
	base = append(append(base, `"@signature-params": (`...), list...)
	return appendAll(base, ")", params), nil
}

func appendAll(b []byte, parts ...string) []byte {
	for _, part := range parts {
		b = append(b, part...)
	}
	return b
}

// blame names the component in a refusal.
func blame(component Component, err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		refusal.Component = component.String()
	}
	return err
}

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

// builder finds the component values of one base. It parses each Dictionary and the query
// once, however many of their members are covered.
type builder struct {
	message      *Message
	types        FieldTypes
	dictionaries map[selector]*httpsfv.Dictionary
	query        map[string][]string
}

// source returns the message that a component is taken from (section 2.4).
func (m *Message) source(s selector) (*Message, error) {
	switch {
	case !s.req:
		return m, nil
	case !m.IsResponse():
		return nil, refuse(ErrInvalidComponent, "req cannot be used on a request")
	case m.Request == nil:
		return nil, refuse(ErrMissingComponent, "the response's request is not known")
	}
	return m.Request, m.Request.checkSize()
}

func (b *builder) value(s selector) (value string, err error) {
	source, err := b.message.source(s)
	if err != nil {
		return "", err
	}
	if s.derived() {
		value, err = b.derive(source, s)
	} else {
		value, err = b.field(source, s)
	}
	if err != nil {
		return "", err
	}
	// A field value may hold blanks inside it. No derived value that we know has any.
	for _, c := range []byte(value) {
		if (c <= ' ' || c > '~') && (s.derived() || !isBlank(c)) {
			return "", refuse(ErrInvalidValue, "its value holds the byte 0x%02x", c)
		}
	}
	return value, nil
}
