package httpsig

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/reference/internal/sfv"
)

// Param is a parameter of a signature or a component. Its value is a Structured Field
// bare item: string, int64 (or int), bool, float64, []byte, [httpsfv.Token],
// [httpsfv.DisplayString] or [time.Time].
type Param struct {
	Name  string
	Value any
}

// Params is a list of parameters. Their order is signed.
type Params []Param

// Get returns a parameter's value, or nil if there is none.
func (p Params) Get(name string) any {
	for _, param := range p {
		if param.Name == name {
			return param.Value
		}
	}
	return nil
}

// Text returns a parameter that is a String, such as keyid, alg, nonce or tag.
func (p Params) Text(name string) (string, bool) {
	text, ok := p.Get(name).(string)
	return text, ok
}

// Int returns a parameter that is an Integer, such as created or expires.
func (p Params) Int(name string) (int64, bool) {
	switch value := p.Get(name).(type) {
	case int64:
		return value, true
	case int:
		return int64(value), true
	}
	return 0, false
}

func paramsOf(parsed *httpsfv.Params) Params {
	params := slices.Grow(Params(nil), len(parsed.Names()))
	for _, name := range parsed.Names() {
		value, _ := parsed.Get(name)
		params = append(params, Param{name, value})
	}
	return params
}

// serialize returns the parameters as they follow an Item: each after a semicolon.
func (p Params) serialize() (string, error) {
	if len(p) == 0 {
		return "", nil
	}
	carrier := httpsfv.NewItem(true)
	for _, param := range p {
		switch param.Value.(type) {
		case string, int64, int, bool, float64, []byte, httpsfv.Token, httpsfv.DisplayString, time.Time:
			carrier.Params.Add(param.Name, param.Value)
		default:
			return "", fmt.Errorf("parameter %q is a %T, which a Structured Field cannot hold", param.Name, param.Value)
		}
	}
	if len(carrier.Params.Names()) != len(p) {
		return "", fmt.Errorf("a parameter is named twice in %v", p)
	}
	text, err := sfv.Marshal(carrier)
	return strings.TrimPrefix(text, "?1"), err
}

// Component identifies a part of a message: a lowercase field name, or a derived
// name that starts with "@".
type Component struct {
	Name   string
	Params Params
}

// Components returns the identifiers that have these names and no parameters.
func Components(names ...string) []Component {
	components := make([]Component, len(names))
	for i, name := range names {
		components[i].Name = name
	}
	return components
}

// ParseComponent parses a serialized identifier, such as `"example-dict";key="a"`.
func ParseComponent(text string) (Component, error) {
	item, err := sfv.Parse(httpsfv.UnmarshalItem, []string{text})
	if err != nil {
		return Component{}, refuse(ErrMalformed, "component identifier %q: %v", text, err)
	}
	return componentOf(item)
}

func componentOf(item httpsfv.Item) (Component, error) {
	name, ok := item.Value.(string)
	if !ok {
		return Component{}, refuse(ErrMalformed, "a component name is not a quoted String")
	}
	return Component{name, paramsOf(item.Params)}, nil
}

// String returns the serialized identifier.
func (c Component) String() string {
	params, _ := c.Params.serialize() // Base reports parameters that have no serialization.
	return fmt.Sprintf("%q%s", c.Name, params)
}

// Input is what a signature covers, and its parameters: one member of Signature-Input.
type Input struct {
	Components []Component
	Params     Params
}

// ParseInput parses a Signature-Input member without its label, such as
// `("@method" "@path");created=1618884473`. It fails with [ErrMalformed] or [ErrTooLarge].
func ParseInput(text string) (Input, error) {
	list, err := sfv.Parse(httpsfv.UnmarshalList, []string{text})
	if err != nil {
		return Input{}, refuse(ErrMalformed, "signature input %q: %v", text, err)
	}
	if len(list) != 1 {
		return Input{}, refuse(ErrMalformed, "signature input %q is not one Inner List", text)
	}
	return inputOf(list[0])
}

func inputOf(member httpsfv.Member) (Input, error) {
	list, ok := member.(httpsfv.InnerList)
	if !ok {
		return Input{}, refuse(ErrMalformed, "a signature input is not an Inner List")
	}
	input := Input{make([]Component, len(list.Items)), paramsOf(list.Params)}
	for i, item := range list.Items {
		var err error
		if input.Components[i], err = componentOf(item); err != nil {
			return Input{}, err
		}
	}
	return input, input.check()
}

// check applies what holds for an input whatever the message: its size, and the
// types of the registered parameters (section 2.3).
func (in Input) check() error {
	if len(in.Components) > MaxComponents {
		return refuse(ErrTooLarge, "%d components are covered, and the limit is %d", len(in.Components), MaxComponents)
	}
	for _, param := range in.Params {
		switch param.Name {
		case "created", "expires":
			if _, ok := in.Params.Int(param.Name); !ok {
				return refuse(ErrMalformed, "parameter %s is not an Integer", param.Name)
			}
		case "nonce", "alg", "keyid", "tag":
			if _, ok := param.Value.(string); !ok {
				return refuse(ErrMalformed, "parameter %s is not a String", param.Name)
			}
		}
	}
	return nil
}

// String returns the serialized input, the value of @signature-params.
func (in Input) String() string {
	identifiers := make([]string, len(in.Components))
	for i, component := range in.Components {
		identifiers[i] = component.String()
	}
	params, _ := in.Params.serialize() // Base reports parameters that have no serialization.
	return "(" + strings.Join(identifiers, " ") + ")" + params
}
