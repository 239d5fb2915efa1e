package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/near"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
)

const (
	targetsVersion = 1
	// maxTargetsBytes holds thousands of targets or routes. Reading YAML can take hundreds of times its size in memory.
	maxTargetsBytes = 1 << 20
)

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
// If names are given, it returns only those targets.
func ReadTargets(path string, names ...string) ([]Entry, error) {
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
		paths := []*string{&e.Dir, &e.Fixtures, &e.Witness, &e.KnownFailures, &e.CA, &e.Cert, &e.Key}
		if !containsFold(WithProfiles().Profiles, e.Profile) {
			paths = append(paths, &e.Profile)
		}
		for _, own := range paths {
			if *own != "" && !filepath.IsAbs(*own) {
				*own = filepath.Join(filepath.Dir(path), *own)
			}
		}
	}
	for _, name := range names {
		if all := namesOf(entries); !containsFold(all, name) {
			return nil, fmt.Errorf("%s has no target %q%s", path, name, near.Suggest(name, all))
		}
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return len(names) > 0 && !containsFold(names, e.Name) }), nil
}

// ReadTarget returns one target of a targets file. The name may be empty if the file has no other.
func ReadTarget(path, name string) (Entry, error) {
	var names []string
	if name != "" {
		names = append(names, name)
	}
	entries, err := ReadTargets(path, names...)
	if err != nil {
		return Entry{}, err
	}
	if len(entries) > 1 {
		return Entry{}, fmt.Errorf("%s has several targets: give --target with one of %s", path, strings.Join(namesOf(entries), ", "))
	}
	return entries[0], nil
}

func namesOf(entries []Entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

func parseTargets(text []byte) ([]Entry, error) {
	if len(text) > maxTargetsBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxTargetsBytes>>20)
	}
	// The first reading has the lines, and finds the version whatever keys another one has.
	var outline targetsFile[yaml.Node]
	if err := yaml.Unmarshal(text, &outline); err != nil {
		return nil, yamlError(err)
	}
	if outline.Version != targetsVersion && outline.Version != 0 {
		return nil, fmt.Errorf("it has version %d, and this release reads version %d", outline.Version, targetsVersion)
	}
	var file targetsFile[*Entry]
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, yamlError(err)
	}
	var rest any
	err := decoder.Decode(&rest)
	switch {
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
		}
		if earlier, taken := lines[name]; taken {
			return nil, fmt.Errorf("line %d: the name %q is taken by line %d", line, e.Name, earlier)
		}
		lines[name] = line
	}
	return entries, nil
}

// check reports what is wrong with an entry, and spells its suites as they are listed.
func (e *Entry) check() error {
	kinds := len(e.allGiven())
	if e.Reference {
		kinds++
	}
	switch {
	case strings.TrimSpace(e.Name) == "":
		return errors.New(`the target has no "name"`)
	case kinds != 1:
		return fmt.Errorf(`%q needs exactly one of hook, gate, mcp, mcp-http, adapter and "reference: true"`, e.Name)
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
	_, err := carrier.Settle(e.Deployment)
	return cmp.Or(checkCapabilities(slices.Concat(e.With, e.Without)), e.Validate(), err)
}
