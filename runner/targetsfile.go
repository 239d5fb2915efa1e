package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gtp-conform/gtp-conform/internal/near"
	"github.com/gtp-conform/gtp-conform/internal/textfile"
)

// targetsVersion is the version of the targets file.
const targetsVersion = 1

// Entry is one target of a targets file.
type Entry struct {
	Name string `yaml:"name"`
	// Reference chooses the built-in reference, which a forgotten key must not do.
	Reference bool `yaml:"reference"`
	// Suites, if given, are the only ones that the target is sent.
	Suites []string `yaml:"suites"`
	Spec   `yaml:",inline"`
}

type targetsFile[E any] struct {
	Version int `yaml:"version"`
	Targets []E `yaml:"targets"`
}

// ReadTargets reads a targets file:
//
//	version: 1
//	targets:
//	  - name: reference
//	    reference: true
//	  - name: my-gate
//	    gate: node gate.js
//	    with: [body]
//
// Commands run in the file's folder, and its paths are taken from there.
func ReadTargets(path string) ([]Entry, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	entries, err := parseTargets(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i := range entries {
		e := &entries[i]
		e.Dir = cmp.Or(e.Dir, ".")
		for _, own := range []*string{&e.Dir, &e.Fixtures, &e.Witness, &e.KnownFailures, &e.CA, &e.Cert, &e.Key} {
			if *own != "" && !filepath.IsAbs(*own) {
				*own = filepath.Join(filepath.Dir(path), *own)
			}
		}
	}
	return entries, nil
}

func parseTargets(text []byte) ([]Entry, error) {
	// The first reading has the lines, and finds the version whatever keys another one has.
	var outline targetsFile[yaml.Node]
	if err := yaml.Unmarshal(text, &outline); err != nil {
		return nil, plainly(err)
	} else if outline.Version != targetsVersion && outline.Version != 0 {
		return nil, fmt.Errorf("it has version %d, and this release reads version %d", outline.Version, targetsVersion)
	}
	var file targetsFile[*Entry]
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, plainly(err)
	}
	var rest any
	switch err := decoder.Decode(&rest); {
	case rest != nil || err != nil && !errors.Is(err, io.EOF):
		return nil, errors.New(`it goes on after "---": a targets file is one YAML document`)
	case file.Version == 0:
		return nil, fmt.Errorf(`it needs the line "version: %d"`, targetsVersion)
	case len(file.Targets) == 0:
		return nil, errors.New(`it lists no "targets"`)
	}

	entries, lines := make([]Entry, len(file.Targets)), map[string]int{}
	for i, e := range file.Targets {
		entries[i] = *cmp.Or(e, &Entry{})
		line, name := outline.Targets[i].Line, strings.ToLower(entries[i].Name)
		if err := entries[i].check(); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		} else if earlier, taken := lines[name]; taken {
			return nil, fmt.Errorf("line %d: the name %q is taken by line %d", line, e.Name, earlier)
		}
		lines[name] = line
	}
	return entries, nil
}

// check reports what is wrong with an entry, and spells its suites as they are listed.
func (e *Entry) check() error {
	kinds := slices.DeleteFunc([]bool{e.Reference, e.Hook != "", e.Gate != "", e.MCP != "", e.Adapter != ""}, func(given bool) bool { return !given })
	switch {
	case strings.TrimSpace(e.Name) == "":
		return errors.New(`the target has no "name"`)
	case len(kinds) != 1:
		return fmt.Errorf(`%q needs exactly one of hook, gate, mcp, adapter and "reference: true"`, e.Name)
	case e.Timeout < 0 || e.Jobs < 0:
		return errors.New("timeout and jobs cannot be negative")
	}
	for i, name := range e.Suites {
		suite, err := FindSuite(name)
		if err != nil {
			return err
		}
		e.Suites[i] = suite.Name
	}
	_, err := e.Settled()
	return cmp.Or(CheckCapabilities(slices.Concat(e.With, e.Without)), e.GTP.Validate(), err)
}

var (
	unknownKey = regexp.MustCompile(`(?s)^(line \d+): field (.*) not found in type`)
	// A value is left out, since it may be a secret in the wrong place.
	wrongType = regexp.MustCompile(`(?s)^(line \d+): cannot unmarshal .* into (.+)$`)
)

// plainly says what the YAML library found without speaking of Go's types.
func plainly(err error) error {
	typeError, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return errors.New(strings.NewReplacer("yaml: ", "", "that cannot start any token", "that YAML does not allow there, such as a tab in an indent, ` or @").Replace(err.Error()))
	}
	first := typeError.Errors[0]
	if match := unknownKey.FindStringSubmatch(first); match != nil {
		others := slices.DeleteFunc(keysOf(reflect.TypeFor[targetsFile[Entry]]()), func(key string) bool { return key == match[2] })
		return fmt.Errorf("%s: the key %q is not known here%s", match[1], match[2], near.Suggest(match[2], others))
	}
	if match := wrongType.FindStringSubmatch(first); match != nil {
		forms := map[string]string{"time.Duration": "a duration such as 30s", "int": "a whole number", "bool": "true or false", "string": "one piece of text"}
		if strings.HasPrefix(match[2], "[]") {
			forms[match[2]] = "a list"
		}
		return fmt.Errorf("%s: wanted %s", match[1], cmp.Or(forms[match[2]], "keys and values"))
	}
	return errors.New(first)
}

// keysOf lists the YAML keys of a type, at any depth.
func keysOf(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Slice:
		return keysOf(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" {
				keys = append(keys, key)
			}
			keys = append(keys, keysOf(field.Type)...)
		}
	}
	return keys
}

// FindTargets returns the entries with these names, in the file's order, or all of them if no name is given.
func FindTargets(entries []Entry, names ...string) ([]Entry, error) {
	known := make([]string, len(entries))
	for i, e := range entries {
		known[i] = e.Name
	}
	for _, name := range names {
		if !containsFold(known, name) {
			return nil, fmt.Errorf("there is no target %q%s", name, near.Suggest(name, known))
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return len(names) > 0 && !containsFold(names, e.Name) }), nil
}
