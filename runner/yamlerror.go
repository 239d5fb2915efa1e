package runner

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gtp-conform/gtp-conform/internal/text/near"
)

var (
	unknownKey = regexp.MustCompile(`(?s)^(line \d+): field (.*) not found in type`)
	// A value is left out, since it may be a secret in the wrong place.
	wrongType = regexp.MustCompile(`(?s)^(line \d+): cannot unmarshal .* into (.+)$`)

	syntaxAdvice = strings.NewReplacer(
		"yaml: ", "",
		"that cannot start any token", "that YAML does not allow there, such as a tab in an indent, ` or @",
		"mapping values are not allowed in this context", `a key cannot start here: check the indent, and quote a value that holds ": "`,
		"did not find expected key", "this line or a later one is indented wrongly, or a value has a stray quote",
		"did not find expected '-' indicator", `each target starts with "- ", and its other keys line up below its first`,
	)
)

// yamlError says what the YAML library found in a targets file, without speaking of Go's types.
func yamlError(err error) error {
	typeError, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return errors.New(syntaxAdvice.Replace(err.Error()))
	}
	first := typeError.Errors[0]
	if match := unknownKey.FindStringSubmatch(first); match != nil {
		line, key, parents := match[1], match[2], map[string]string{}
		findKeys(reflect.TypeFor[targetsFile[Entry]](), "", parents)
		if parent := parents[key]; parent != "" {
			return fmt.Errorf("%s: the key %q is not known here; it belongs under %q", line, key, parent)
		}
		delete(parents, key)
		return fmt.Errorf("%s: the key %q is not known here%s", line, key, near.Suggest(key, slices.Collect(maps.Keys(parents))))
	}
	if match := wrongType.FindStringSubmatch(first); match != nil {
		return fmt.Errorf("%s: wanted %s", match[1], describeType(match[2]))
	}
	return errors.New(first)
}

func describeType(goType string) string {
	switch {
	case goType == "time.Duration":
		return "a duration such as 30s"
	case goType == "int":
		return "a whole number"
	case goType == "bool":
		return "true or false"
	case goType == "string":
		return "one piece of text"
	case strings.HasPrefix(goType, "[]"):
		return "a list, such as [a, b]"
	default:
		return "keys and values"
	}
}

// findKeys records the YAML keys of a type, at any depth, each with the first key that it comes under.
func findKeys(t reflect.Type, parent string, parents map[string]string) {
	switch t.Kind() {
	case reflect.Slice:
		findKeys(t.Elem(), parent, parents)
	case reflect.Struct:
		for field := range t.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if key == "" { // its keys are inline
				findKeys(field.Type, parent, parents)
				continue
			}
			if _, seen := parents[key]; !seen {
				parents[key] = parent
			}
			findKeys(field.Type, key, parents)
		}
	}
}
