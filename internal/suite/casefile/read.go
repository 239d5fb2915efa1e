package casefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
)

// SuiteOf returns the suite that a file is for.
func SuiteOf(file suite.File) (string, error) {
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
func located(file suite.File, err error) error {
	line := func(offset int64) int { return textfile.LineAt(file.Text, offset) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: not JSON: %w", file.Path, line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		member := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return fmt.Errorf("%s:%d: %s cannot be a JSON %s", file.Path, line(wrong.Offset), cmp.Or(member, "a case file"), wrong.Value)
	}
	// This error has no offset, so the line is known only for a name that the file has once.
	if quoted, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown && bytes.Count(file.Text, []byte(quoted)) == 1 {
		return fmt.Errorf("%s:%d: unknown field %s", file.Path, line(int64(bytes.Index(file.Text, []byte(quoted)))), quoted)
	}
	return fmt.Errorf("%s: %w", file.Path, err)
}

// Read returns the cases in a file. An unknown member is an error, and so is a
// set-up that the reference cannot load, for which the target would be blamed.
func Read(tested *suite.Suite, file suite.File) ([]suite.Case, error) {
	stored, err := plainjson.Decode[File](file.Text)
	if err != nil {
		return nil, located(file, err)
	}
	for _, name := range slices.Sorted(maps.Keys(stored.Setups)) {
		if _, err := tested.Reference.Open(stored.Setups[name]); err != nil {
			return nil, fmt.Errorf("%s: set-up %q: %w", file.Path, name, err)
		}
	}
	cases := make([]suite.Case, len(stored.Cases))
	line, read := 1, 0
	for i, s := range stored.Cases {
		if cases[i], err = s.load(tested, stored.Setups); err != nil {
			return nil, fmt.Errorf("%s: case %q: %w", file.Path, s.ID, err)
		}
		if at := bytes.Index(file.Text[read:], []byte(`"`+s.ID+`"`)); at >= 0 {
			line, read = line+bytes.Count(file.Text[read:read+at], []byte("\n")), read+at
		}
		cases[i].Source = fmt.Sprintf("%s:%d", file.Path, line)
	}
	return cases, nil
}

func (s Case) load(suite *suite.Suite, setups map[string]json.RawMessage) (suite.Case, error) {
	c := s.Case
	c.Suite, c.Setup = suite.Name, compact(c.Setup)
	c.Recorded = compact(setups[s.Uses])
	if s.Uses != "" && c.Recorded == nil {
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

func (s Exchange) load(suite *suite.Suite) (x suite.Exchange, err error) {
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
