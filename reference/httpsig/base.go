package httpsig

import (
	"errors"
	"strings"
)

// Base returns the signature base of a message for an input (section 2.5). Types may
// be nil: the registered Structured Fields are always known.
//
// It fails with [ErrRepeatedComponent], [ErrUnknownComponent], [ErrUnknownFieldType],
// [ErrInvalidComponent], [ErrMissingComponent] or [ErrInvalidValue], naming the
// component; with [ErrMalformed] for a bad signature parameter; and with [ErrTooLarge].
func Base(m *Message, input Input, types FieldTypes) ([]byte, error) {
	v, err := newView(m, types)
	if err != nil {
		return nil, err
	}
	return v.base(input)
}

// paramsLine starts the last line of a base.
const paramsLine = `"@signature-params": `

// line is one component in a base. A valid name needs no escapes.
type line struct{ name, params, value string }

func (v *view) base(input Input) ([]byte, error) {
	if err := input.check(); err != nil {
		return nil, err
	}
	params, err := input.Params.serialize()
	if err != nil {
		return nil, refuse(ErrMalformed, "%v", err)
	}
	lines := make([]line, len(input.Components))
	seen := make(map[selector]bool, len(lines))
	for i, component := range input.Components {
		if lines[i], err = v.line(component, seen); err != nil {
			return nil, blame(component, err)
		}
	}

	base := make([]byte, 0, capacityFor(lines, params))
	for _, l := range lines {
		base = appendAll(base, `"`, l.name, `"`, l.params, ": ", l.value, "\n")
	}
	base = appendAll(base, paramsLine, "(")
	for i, l := range lines {
		if i > 0 {
			base = append(base, ' ')
		}
		base = appendAll(base, `"`, l.name, `"`, l.params)
	}
	return appendAll(base, ")", params), nil
}

// line finds a component's value, and adds its selector to those seen.
func (v *view) line(component Component, seen map[selector]bool) (line, error) {
	s, err := selectorOf(component)
	if err != nil {
		return line{}, err
	}
	before := len(seen)
	if seen[s] = true; len(seen) == before {
		return line{}, refuse(ErrRepeatedComponent, "it is already covered")
	}
	params, err := component.Params.serialize()
	if err != nil {
		return line{}, refuse(ErrInvalidComponent, "%v", err)
	}
	value, err := v.value(s)
	return line{component.Name, params, value}, err
}

func (v *view) value(s selector) (value string, err error) {
	source, err := v.source(s)
	if err != nil {
		return "", err
	}
	if s.derived() {
		value, err = source.derive(s)
	} else {
		value, err = source.field(s)
	}
	if err != nil {
		return "", err
	}
	// A field's value may hold blanks. No derived value that we know has any.
	if s.derived() && strings.ContainsAny(value, " \t") {
		return "", refuse(ErrInvalidValue, "its value holds a space or a tab")
	}
	for _, c := range []byte(value) {
		if (c < ' ' || c > '~') && c != '\t' {
			return "", refuse(ErrInvalidValue, "its value holds the byte 0x%02x", c)
		}
	}
	return value, nil
}

func capacityFor(lines []line, params string) int {
	size := len(paramsLine+"()") + len(params)
	for _, l := range lines {
		size += 2*(len(l.name)+len(l.params)) + len(l.value) + len(`"": "" `+"\n")
	}
	return size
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
