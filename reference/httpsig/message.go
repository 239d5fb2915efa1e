package httpsig

import "strings"

// Message is an HTTP request or, if it has a Status, a response.
type Message struct {
	Method string
	// Scheme is that of the connection. An absolute-form Target overrides it.
	Scheme string
	// Target is the request target as on an HTTP/1.1 request line: "/path?query", an
	// absolute URI, "host:port" or "*". Where it has no authority, the Host field gives it.
	Target string

	Status int
	// Request is what a response answers, for components with the req parameter.
	Request *Message

	Header, Trailer Fields
	// Body is the content, without chunk framing. Only Content-Digest concerns it.
	Body []byte

	// unread marks a message that has content which is not in Body.
	unread bool
}

// IsResponse reports whether the message is a response.
func (m *Message) IsResponse() bool { return m.Status != 0 }

func (m *Message) checkSize() error {
	const lineOverhead = 32
	size := len(m.Method) + len(m.Scheme) + len(m.Target)
	for _, fields := range [...]Fields{m.Header, m.Trailer} {
		for _, field := range fields {
			size += len(field.Name) + len(field.Value) + lineOverhead
		}
	}
	if size > MaxHeadBytes {
		return refuse(ErrTooLarge, "the target and fields take %d bytes, and the limit is %d", size, MaxHeadBytes)
	}
	return nil
}

// Field is one field line as it was received.
type Field struct {
	Name, Value string
}

// Fields is a header or trailer section, in order.
type Fields []Field

// Add appends a line.
func (f *Fields) Add(name, value string) { *f = append(*f, Field{name, value}) }

// Values returns the value of each line with a name, in any letter case, without
// outer whitespace and with each obsolete line fold turned into a space.
func (f Fields) Values(name string) []string {
	var values []string
	for _, field := range f {
		// Equal lengths keep Unicode's folding (the Kelvin sign is a K) out of ASCII names.
		if len(field.Name) == len(name) && strings.EqualFold(field.Name, name) {
			values = append(values, field.bareValue())
		}
	}
	return values
}

func (f Field) bareValue() string { return trim(unfold(f.Value)) }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func trim(value string) string { return strings.Trim(value, " \t") }

// unfold replaces each obs-fold of RFC 9112, OWS CRLF RWS, with a space. Any other
// line break stays, to be refused later.
func unfold(value string) string {
	if !strings.Contains(value, "\r") {
		return value
	}
	lines := strings.Split(value, "\r\n")
	for i, line := range lines {
		if i > 0 && (line == "" || !isBlank(line[0])) {
			return value
		}
		lines[i] = trim(line)
	}
	return strings.Join(lines, " ")
}
