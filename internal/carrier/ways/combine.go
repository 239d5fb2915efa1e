package ways

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// longestPause, in milliseconds, keeps the fuzzer from waiting.
const longestPause = 100

// Pieces returns the forms that the fuzzer combines on a carrier. They leave open the choice between GET and POST.
func Pieces(on core.Carrier) (pieces []Form) {
	for _, way := range All() {
		if way.On != on {
			continue
		}
		for _, form := range way.Forms {
			if r := form.Dress.Request; r != nil && r.Pause > longestPause {
				continue
			}
			if form.Alters == "" && !form.IsMethod() && (form.Shape.Method == http.MethodGet || form.Shape.Method == http.MethodPost) {
				form.Shape.Method = ""
			}
			if on == core.Gate { // where no form is costly
				form.Brief, form.Once = false, false
			}
			if !slices.ContainsFunc(pieces, func(p Form) bool { return p.Dress.When == form.Dress.When && reflect.DeepEqual(p, form) }) {
				pieces = append(pieces, form)
			}
		}
	}
	return pieces
}

// IsMethod reports whether a form is only the choice of a method.
func (f Form) IsMethod() bool {
	return f.Shape == carrier.Shape{Method: f.Shape.Method} && f.Dress == carrier.Dress{When: f.Dress.When}
}

// InBothMethods returns a form as a POST and, once, as a GET. Many exemptions are only for GET, and many routes only take POST.
func (f Form) InBothMethods() []Form {
	post, get := f, f
	post.Shape.Method, get.Shape.Method, get.Once = http.MethodPost, http.MethodGet, true
	return []Form{post, get}
}

// With returns the form that is both f and another, or false if one could undo the other.
func (f Form) With(other Form) (Form, bool) {
	a, b := cmp.Or(f.Dress.Request, new(carrier.RequestDress)), cmp.Or(other.Dress.Request, new(carrier.RequestDress))
	sameHeader := func(h carrier.Header) bool {
		return slices.ContainsFunc(b.Headers, func(o carrier.Header) bool { return o.Is(h.Name) })
	}
	// A server may drop a body that comes in an odd request, and then rightly finds that none was added.
	dropsBody := func(f, other Form) bool { return f.Alters == NoBody && other.Dress.Request != nil }
	if f.Dress.Call != nil || other.Dress.Call != nil || dropsBody(f, other) || dropsBody(other, f) ||
		slices.ContainsFunc(a.Headers, sameHeader) {
		return f, false
	}
	ok := true
	both := Form{
		Alters: either(f.Alters, other.Alters, &ok),
		Shape: carrier.Shape{
			Method: either(f.Shape.Method, other.Shape.Method, &ok), Host: either(f.Shape.Host, other.Shape.Host, &ok),
			Target: either(f.Shape.Target, other.Shape.Target, &ok),
			Body:   either(f.Shape.Body, other.Shape.Body, &ok), ContentType: either(f.Shape.ContentType, other.Shape.ContentType, &ok),
		},
		Dress: request(f.Dress.When+" and "+other.Dress.When, carrier.RequestDress{
			Method: either(a.Method, b.Method, &ok), Host: either(a.Host, b.Host, &ok), Target: either(a.Target, b.Target, &ok),
			Body: either(a.Body, b.Body, &ok), Compress: either(a.Compress, b.Compress, &ok), Framing: either(a.Framing, b.Framing, &ok),
			Headers: slices.Concat(a.Headers, b.Headers),
		}),
	}
	if strings.Contains(f.Dress.When, "{headers}") && f.Dress.When == other.Dress.When {
		both.Dress.When = f.Dress.When
	}
	return both, ok && (both.Alters != NoBody || both.Shape.Body == "")
}

// either returns the value that is set. If both are, it clears ok.
func either[T comparable](a, b T, ok *bool) T {
	var unset T
	*ok = *ok && (a == unset || b == unset)
	return cmp.Or(a, b)
}

// SuitsAnyFault reports whether a form can be put on a message with any fault, and leaves it that fault.
func (f Form) SuitsAnyFault() bool {
	if f.Alters != "" || f.Shape != (carrier.Shape{}) {
		return false
	}
	if call := f.Dress.Call; call != nil {
		return call.Text == "" && !call.MayRun
	}
	r := f.Dress.Request
	return r != nil && r.Method == "" && r.Target == "" && r.Body == nil && !r.Reroutes()
}
