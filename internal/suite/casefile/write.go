package casefile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Transcribe stores cases, with a transcript for each that an adapter can be sent.
func Transcribe(s *suite.Suite, settings core.Settings, cases []suite.Case) (*File, error) {
	file := &File{Format: Format, Suite: s.Name, Credit: s.Credit, Setups: map[string]json.RawMessage{}}
	for _, c := range cases {
		env := suite.Env{Carrier: core.Adapter, Settings: settings}
		for _, capability := range s.Capabilities {
			if !capability.Variant || slices.Contains(c.Needs, capability.Name) {
				env.Capabilities = append(env.Capabilities, capability.Name)
			}
		}
		stored, err := store(c)
		if err == nil {
			err = file.transcribe(s, &stored, env.Golden(c.Setup))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.ID, err)
		}
		file.Cases = append(file.Cases, stored)
	}
	return file, nil
}

func store(c suite.Case) (stored Case, err error) {
	stored.Case = c
	stored.Source = "" // it would change with every edit above the scenario
	keep := func(x suite.Exchange) Exchange {
		recipe, problem := plainjson.Marshal(x.Recipe)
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

func (f *File) transcribe(suite *suite.Suite, c *Case, base *suite.Context) error {
	if !c.IsFor(core.Adapter) {
		return nil
	}
	exchanges := slices.Clone(c.Exchanges)
	for i := range exchanges {
		x := &exchanges[i]
		context := base.Contexts(x.Exchange)[0]
		message, err := x.Exchange.Recipe.Build(context)
		if _, skipped := errors.AsType[*carrier.Skip](err); skipped || x.Repeat > 0 {
			return nil // the case keeps only its recipes
		}
		if err != nil {
			return err
		}
		x.Now = message.Operation.Now.UnixMilli()
		x.Input = message.Operation.Input
		x.Base = message.Base
		x.Hashed = message.Hashed
	}
	setup, err := suite.Render(base)
	if err != nil {
		return err
	}
	c.Exchanges, c.Uses = exchanges, "plain"
	if c.Setup != nil || suite.Variants(c.Needs) != nil {
		c.Uses = fmt.Sprintf("%.4x", sha256.Sum256(setup))
	}
	f.Setups[c.Uses] = setup
	return nil
}

// Indented returns the file for people to read.
func (f *File) Indented() ([]byte, error) {
	text, err := plainjson.Marshal(f)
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
	text, err := plainjson.Marshal(head)
	text = bytes.TrimSuffix(text, []byte("]}"))
	for i, c := range f.Cases {
		line, problem := plainjson.Marshal(c)
		err = errors.Join(err, problem)
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(text, '\n'), line...)
	}
	return append(text, "\n]}\n"...), err
}

// Version returns a short digest of what the cases send and accept.
func Version(cases []suite.Case) string {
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
