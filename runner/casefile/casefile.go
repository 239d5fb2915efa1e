// Package casefile reads and writes cases as JSON: golden vectors, and what the fuzzer finds.
//
// Each exchange has a recipe, from which it is signed afresh for any target, and
// may have a transcript: the input, signature base and time that the recipe gives
// with the golden keys at a frozen clock. A target that takes its set-up and
// clock from the runner is sent the transcript as it stands.
package casefile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Format is the version of the file.
const Format = 1

// File is the cases of one suite.
type File struct {
	Format int    `json:"format"`
	Suite  string `json:"suite"`
	// Credit says where values came from, if not from this project.
	Credit string `json:"credit,omitempty"`
	// Setups holds each set-up that a transcript was made in.
	Setups map[string]json.RawMessage `json:"setups,omitempty"`
	Cases  []Case                     `json:"cases"`
}

// Case is a case as it is stored.
type Case struct {
	core.Case
	// Uses names the entry of Setups that the transcript was made in.
	Uses      string     `json:"uses,omitempty"`
	Control   *Exchange  `json:"control,omitempty"`
	Exchanges []Exchange `json:"exchanges"`
}

// Exchange is an exchange as it is stored.
type Exchange struct {
	Op     string          `json:"op"`
	Recipe json.RawMessage `json:"recipe"`
	// Now is in Unix milliseconds.
	Now    int64      `json:"now,omitempty"`
	Base   core.Bytes `json:"base,omitempty"`
	Hashed core.Bytes `json:"hashed,omitempty"`
	core.Exchange
}

// SuiteOf returns the suite that a file is for.
func SuiteOf(file core.File) (string, error) {
	var head struct {
		Format int    `json:"format"`
		Suite  string `json:"suite"`
	}
	if err := json.Unmarshal(file.Text, &head); err != nil {
		return "", located(file, err)
	}
	if head.Format != Format {
		return "", fmt.Errorf(`%s: not a case file that this version reads: it needs "format": %d`, file.Path, Format)
	}
	return head.Suite, nil
}

// located gives an error of package json its line, and the file's terms rather than Go's.
func located(file core.File, err error) error {
	line := func(offset int64) int {
		return 1 + bytes.Count(file.Text[:min(int(offset), len(file.Text))], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: not JSON: %w", file.Path, line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		member := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return fmt.Errorf("%s:%d: %s cannot be a JSON %s", file.Path, line(wrong.Offset), cmp.Or(member, "a case file"), wrong.Value)
	}
	return fmt.Errorf("%s: %w", file.Path, err)
}

// Read returns the cases in a file. An unknown member is an error, and so is a
// set-up that the reference cannot load, for which the target would be blamed.
func Read(suite *core.Suite, file core.File) ([]core.Case, error) {
	stored, err := core.Decode[File](file.Text)
	if err != nil {
		return nil, located(file, err)
	}
	for _, name := range slices.Sorted(maps.Keys(stored.Setups)) {
		if _, err := suite.Reference.Open(stored.Setups[name]); err != nil {
			return nil, fmt.Errorf("%s: set-up %q: %w", file.Path, name, err)
		}
	}
	cases := make([]core.Case, len(stored.Cases))
	line, read := 1, 0
	for i, s := range stored.Cases {
		if cases[i], err = s.load(suite, stored.Setups); err != nil {
			return nil, fmt.Errorf("%s: case %q: %w", file.Path, s.ID, err)
		}
		if at := bytes.Index(file.Text[read:], []byte(`"`+s.ID+`"`)); at >= 0 {
			line, read = line+bytes.Count(file.Text[read:read+at], []byte("\n")), read+at
		}
		cases[i].Source = fmt.Sprintf("%s:%d", file.Path, line)
	}
	return cases, nil
}

func (s Case) load(suite *core.Suite, setups map[string]json.RawMessage) (core.Case, error) {
	c := s.Case
	c.Suite, c.Setup = suite.Name, compact(c.Setup)
	if c.Recorded = compact(setups[s.Uses]); s.Uses != "" && c.Recorded == nil {
		return c, fmt.Errorf("there is no set-up %q", s.Uses)
	}
	for _, stored := range s.Exchanges {
		x, err := stored.load(suite)
		if err != nil {
			return c, err
		}
		c.Exchanges = append(c.Exchanges, x)
	}
	if s.Control != nil {
		control, err := s.Control.load(suite)
		if err != nil {
			return c, fmt.Errorf("control: %w", err)
		}
		c.Control = &control
	}
	return c, c.Validate()
}

func (s Exchange) load(suite *core.Suite) (x core.Exchange, err error) {
	x = s.Exchange
	x.Input = compact(x.Input)
	if x.Recipe, err = suite.Recipe(s.Op, s.Recipe); err != nil {
		return x, fmt.Errorf("recipe: %w", err)
	}
	return x, nil
}

// compact removes the layout of valid JSON, and gives nil for none.
func compact(text json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	if json.Compact(&out, text) != nil || out.String() == "null" {
		return nil
	}
	return out.Bytes()
}

// Transcribe stores cases, with a transcript for each that an adapter can be sent.
func Transcribe(suite *core.Suite, settings core.Settings, cases []core.Case) (*File, error) {
	file := &File{Format: Format, Suite: suite.Name, Credit: suite.Credit, Setups: map[string]json.RawMessage{}}
	for _, c := range cases {
		env := &core.Env{Carrier: core.Adapter, Keys: core.GoldenKeys, Settings: settings}
		for _, capability := range suite.Capabilities {
			if !capability.Variant || slices.Contains(c.Needs, capability.Name) {
				env.Capabilities = append(env.Capabilities, capability.Name)
			}
		}
		stored, err := store(c)
		if err == nil {
			err = file.transcribe(suite, &stored, &core.Context{
				Env: env, Setup: c.Setup, Start: core.GoldenTime, Now: core.GoldenTime, Frozen: true, Salt: core.GoldenSalt,
			})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.ID, err)
		}
		file.Cases = append(file.Cases, stored)
	}
	return file, nil
}

func store(c core.Case) (stored Case, err error) {
	stored.Case = c
	stored.Source = "" // it would change with every edit above the scenario
	keep := func(x core.Exchange) Exchange {
		recipe, problem := core.Marshal(x.Recipe)
		err = errors.Join(err, problem)
		x.Input = nil
		return Exchange{Op: x.Recipe.Op(), Recipe: recipe, Exchange: x}
	}
	for _, x := range c.Exchanges {
		stored.Exchanges = append(stored.Exchanges, keep(x))
	}
	if c.Control != nil {
		stored.Control = new(keep(*c.Control))
	}
	return stored, err
}

func (f *File) transcribe(suite *core.Suite, c *Case, base *core.Context) error {
	if len(c.On) > 0 && !slices.Contains(c.On, core.Adapter) {
		return nil
	}
	exchanges := slices.Clone(c.Exchanges)
	for i := range exchanges {
		x := &exchanges[i]
		context := base.Contexts(x.Exchange)[0]
		message, err := x.Exchange.Recipe.Build(context)
		if _, skipped := errors.AsType[*core.Skip](err); skipped || x.Repeat > 0 {
			return nil
		} else if err != nil {
			return err
		}
		x.Now, x.Input, x.Base, x.Hashed = message.Operation.Now.UnixMilli(), message.Operation.Input, message.Base, message.Hashed
	}
	setup, err := suite.Render(base)
	if err != nil {
		return err
	}
	if c.Exchanges, c.Uses = exchanges, "plain"; c.Setup != nil || suite.Variants(c.Needs) != nil {
		c.Uses = fmt.Sprintf("%.4x", sha256.Sum256(setup))
	}
	f.Setups[c.Uses] = setup
	return nil
}

// Indented returns the file for people to read.
func (f *File) Indented() ([]byte, error) {
	text, err := core.Marshal(f)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = json.Indent(&out, append(text, '\n'), "", "  ")
	return out.Bytes(), err
}

// Lines returns the file with one case on each line, which keeps a large one small and its diffs short.
func (f *File) Lines() ([]byte, error) {
	head := *f
	head.Cases = []Case{}
	text, err := core.Marshal(head)
	text = bytes.TrimSuffix(text, []byte("]}"))
	for i, c := range f.Cases {
		line, problem := core.Marshal(c)
		err = errors.Join(err, problem)
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(text, '\n'), line...)
	}
	return append(text, "\n]}\n"...), err
}

// Version returns a short digest of what the cases send and accept.
func Version(cases []core.Case) string {
	digest := sha256.New()
	encoder := json.NewEncoder(digest)
	for _, c := range cases {
		fmt.Fprintln(digest, c.ID, c.Level, string(c.Setup))
		for _, x := range c.Exchanges {
			_ = errors.Join(encoder.Encode(x), encoder.Encode(x.Recipe.Op()), encoder.Encode(x.Recipe)) // what does not encode adds nothing
		}
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
}
