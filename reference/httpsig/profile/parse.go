package profile

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// maxFileBytes leaves room for large sample bodies. Reading YAML can take hundreds of times its size in memory.
const maxFileBytes = 1 << 20

//go:embed shipped/*.yaml
var shipped embed.FS

// Names lists the profiles that come with this package.
func Names() (names []string) {
	files, _ := shipped.ReadDir("shipped") // it is in memory
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}

// Text returns the YAML of a profile that [Names] lists, or else of the file at that path.
func Text(nameOrPath string) ([]byte, error) {
	if name := strings.ToLower(nameOrPath); slices.Contains(Names(), name) {
		return shipped.ReadFile("shipped/" + name + ".yaml")
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no profile %q: name a YAML file, or one of %s", nameOrPath, strings.Join(Names(), ", "))
	}
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
}

// Load parses what [Text] returns.
func Load(nameOrPath string) (*Profile, error) {
	text, err := Text(nameOrPath)
	if err != nil {
		return nil, err
	}
	p, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return p, nil
}

var syntaxAdvice = strings.NewReplacer(
	"yaml: ", "",
	"found character that cannot start any token", `put a component such as "@method" in quotes, and indent with spaces`,
	"mapping values are not allowed in this context", `check the indent, and quote a value that holds ": "`,
)

// Parse reads a profile from YAML. An error names the line of the first mistake.
func Parse(text []byte) (*Profile, error) {
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	var document, rest yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the profile is empty")
	case err != nil:
		return nil, errors.New(syntaxAdvice.Replace(err.Error()))
	}
	if err := decoder.Decode(&rest); !errors.Is(err, io.EOF) && (err != nil || rest.Content[0].Tag != "!!null") {
		return nil, errors.New(`it goes on after "---": a profile is one YAML document`)
	}
	p := &Profile{lines: map[string]int{}}
	if err := p.decode(document.Content[0], "", reflect.ValueOf(p).Elem()); err != nil {
		return nil, err
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	return p, nil
}

// decode fills in a value, and notes the line of each place in it, such as "requests.0.path".
// The library's own decoding takes a forgotten value for an absent demand, and speaks of Go's types.
func (p *Profile) decode(node *yaml.Node, place string, value reflect.Value) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	wanted := "one piece of text: put JSON in quotes"
	switch kind := value.Kind(); {
	case node.Tag == "!!null":
		return p.mistake(place, "it has no value")
	case value.Type() == reflect.TypeFor[Limit]():
		wanted = "a duration such as 5m, or the least and the most that a server may choose, such as [1m, 24h]"
	case value.Type() == reflect.TypeFor[time.Duration]():
		wanted = "a duration such as 5m"
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		value.Set(reflect.MakeSlice(value.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			p.lines[at(place, i)] = item.Line
			if err := p.decode(item, at(place, i), value.Index(i)); err != nil {
				return err
			}
		}
		return nil
	case kind == reflect.Slice:
		wanted = "a list, such as [a, b]"
	case kind != reflect.String && node.Kind == yaml.MappingNode:
		return p.decodeMapping(node, place, value)
	case kind != reflect.String:
		wanted = "keys and values"
	}
	if node.Decode(value.Addr().Interface()) != nil {
		return p.mistake(place, "wanted %s", wanted)
	}
	return nil
}

func (p *Profile) decodeMapping(node *yaml.Node, parent string, value reflect.Value) error {
	if value.Kind() == reflect.Map {
		value.Set(reflect.MakeMap(value.Type()))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, place := pair[0].Value, at(parent, pair[0].Value)
		earlier := p.lines[place]
		if p.lines[place] = pair[0].Line; earlier != 0 {
			return p.mistake(place, "line %d has this key already", earlier)
		}
		member, err := memberOf(value, key)
		if err != nil {
			return p.mistake(place, "%v", err)
		}
		if err := p.decode(pair[1], place, member); err != nil {
			return err
		}
		if value.Kind() == reflect.Map {
			value.SetMapIndex(reflect.ValueOf(key).Convert(value.Type().Key()), member)
		}
	}
	return nil
}

// memberOf returns the field of a struct that has a key, or a new element for a map.
func memberOf(value reflect.Value, key string) (reflect.Value, error) {
	if value.Kind() == reflect.Map {
		return reflect.New(value.Type().Elem()).Elem(), nil
	}
	var keys []string
	for field := range value.Type().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name == key {
			return value.FieldByIndex(field.Index), nil
		} else if name != "" {
			keys = append(keys, name)
		}
	}
	return value, fmt.Errorf("there is no such key: %s", choose(key, keys))
}

// choose names the choice that a word is a slip for, or else all of them.
func choose[T ~string](word T, choices []T) string {
	const slips = 2
	texts := make([]string, len(choices))
	for i, choice := range choices {
		texts[i] = string(choice)
	}
	distance := func(choice string) int {
		return levenshtein.ComputeDistance(strings.ToLower(string(word[:min(len(word), 64)])), choice)
	}
	if nearest := slices.MinFunc(texts, func(a, b string) int { return distance(a) - distance(b) }); distance(nearest) <= slips {
		return "did you mean " + nearest + "?"
	}
	return "choose from " + strings.Join(texts, ", ")
}

func at(parent string, member any) string {
	return strings.TrimPrefix(fmt.Sprint(parent, ".", member), ".")
}

// mistake is the error for a place, with the line of that place or of the nearest one around it.
func (p *Profile) mistake(place, format string, args ...any) error {
	line := 0
	for around := place; line == 0 && around != ""; around = around[:max(0, strings.LastIndex(around, "."))] {
		line = p.lines[around]
	}
	problem := fmt.Sprintf(format, args...)
	if key := strings.TrimRight(place, ".0123456789"); key != "" {
		problem = fmt.Sprintf("%.80q: %s", key[strings.LastIndex(key, ".")+1:], problem)
	}
	if p.lines == nil { // it was not read from a file
		return errors.New(problem)
	}
	return fmt.Errorf("line %d: %s", max(1, line), problem)
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (l *Limit) UnmarshalYAML(node *yaml.Node) error {
	var both [2]time.Duration
	if node.Decode(&both[0]) == nil {
		both[1] = both[0]
	} else if err := node.Decode(&both); err != nil {
		return err
	}
	*l = Limit{both[0], both[1]}
	return nil
}

// MarshalYAML implements [yaml.Marshaler].
func (l Limit) MarshalYAML() (any, error) {
	node := new(yaml.Node)
	err := node.Encode([]string{short(l.Least), short(l.Most)})
	if node.Style = yaml.FlowStyle; l.Least == l.Most {
		return short(l.Most), nil
	}
	return node, err
}

// short writes 5m rather than 5m0s.
func short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// YAML returns the profile as a file that [Parse] reads.
func (p *Profile) YAML() string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(p) // text, lists and durations always encode
	return text.String()
}
