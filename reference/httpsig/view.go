package httpsig

import "github.com/dunglas/httpsfv"

// view reads one message. It keeps what took work to find, so that no part of the
// message is searched, parsed or hashed again for each component or signature.
type view struct {
	*Message
	types FieldTypes

	header, trailer section
	request         *view
	target          *target
	query           map[string][]string
	dictionaries    map[selector]*httpsfv.Dictionary
	bodyDigests     map[string][]byte
}

func newView(m *Message, types FieldTypes) (*view, error) {
	if err := m.checkSize(); err != nil {
		return nil, err
	}
	return &view{Message: m, types: types, header: section{fields: m.Header}, trailer: section{fields: m.Trailer}}, nil
}

// source returns the message that a component is taken from (section 2.4).
func (v *view) source(s selector) (_ *view, err error) {
	switch {
	case !s.req:
		return v, nil
	case !v.IsResponse():
		return nil, refuse(ErrInvalidComponent, "req cannot be used on a request")
	case v.Request == nil:
		return nil, refuse(ErrMissingComponent, "the response's request is not known")
	case v.request == nil:
		v.request, err = newView(v.Request, v.types)
	}
	return v.request, err
}

// lines returns the values of the field that a selector names, or nil if there is none.
func (v *view) lines(s selector) []string {
	if s.tr {
		return v.trailer.values(s.name)
	}
	return v.header.values(s.name)
}

// scansBeforeIndex is about how many scans of a section cost as much as indexing it.
const scansBeforeIndex = 6

// section is a header or a trailer that is indexed once it has been searched often enough.
type section struct {
	fields Fields
	scans  int
	index  map[string][]string
}

// values is [Fields.Values] for a lowercase name.
func (s *section) values(name string) []string {
	if s.scans < scansBeforeIndex {
		s.scans++
		return s.fields.Values(name)
	}
	if s.index == nil {
		s.index = indexOf(s.fields)
	}
	return s.index[name]
}

// indexOf returns the values of each field by its lowercase name.
func indexOf(fields Fields) map[string][]string {
	index, values := make(map[string][]string, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		name := lowerASCII(field.Name)
		values[i] = field.bareValue()
		if earlier, repeated := index[name]; repeated {
			index[name] = append(earlier, values[i])
		} else {
			index[name] = values[i : i+1 : i+1] // spares each field an array of its own
		}
	}
	return index
}
