package receipt

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A rule says what is wrong with a value, if anything. Rules combine, so that the
// shape of an activation reads like its schema.
type rule func(value) error

func check(v value, rules ...rule) error {
	for _, r := range rules {
		if err := r(v); err != nil {
			return err
		}
	}
	return nil
}

func must(want string, holds func(value) bool) rule {
	return func(v value) error {
		if !holds(v) {
			return errors.New("must be " + want)
		}
		return nil
	}
}

// at applies rules to the member at path.
func at(path string, rules ...rule) rule {
	return func(v value) error {
		if err := check(v.get(path), rules...); err != nil {
			return fmt.Errorf("%s: %w", strings.TrimPrefix(path, `\`), err)
		}
		return nil
	}
}

// when applies rules to a value for which holds is true.
func when(holds func(value) bool, rules ...rule) rule {
	return func(v value) error {
		if !holds(v) {
			return nil
		}
		return check(v, rules...)
	}
}

// optional applies rules to the member at path, if there is one.
func optional(path string, rules ...rule) rule { return at(path, when(value.Exists, rules...)) }

// listOf requires an array that is not empty, and applies rules to its items.
func listOf(rules ...rule) rule {
	return func(v value) error {
		items := v.items()
		if len(items) == 0 {
			return errors.New("must be a list that is not empty")
		}
		for i, item := range items {
			if err := check(item, rules...); err != nil {
				return fmt.Errorf("item %d: %w", i+1, err)
			}
		}
		return nil
	}
}

// exactly requires an object with these members and no others.
func exactly(names ...string) rule {
	return must("an object of exactly "+strings.Join(names, ", "), func(v value) bool {
		return len(v.Map()) == len(names) && v.hasOnly(names...)
	})
}

func (v value) hasOnly(names ...string) bool { return v.without(names...) == "{}" }

func oneOf(texts ...string) rule {
	return must(strings.Join(texts, " or "), func(v value) bool { return v.isString() && slices.Contains(texts, v.Str) })
}

func matching(want, pattern string) rule {
	compiled := regexp.MustCompile(pattern)
	return must(want, func(v value) bool { return compiled.MatchString(v.Str) })
}

var (
	isObject   = must("an object", value.IsObject)
	isString   = must("a string", value.isString)
	isTrue     = must("true", value.isTrue)
	isText     = must("a string that is not empty", func(v value) bool { return v.Str != "" })
	isPositive = must("above zero", func(v value) bool { return v.Num > 0 })
	isID       = must("an id", func(v value) bool { return len(v.Str) <= 512 && idPattern.MatchString(v.Str) })

	idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9:_.@/+-]*$`)
)
