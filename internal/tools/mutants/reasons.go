package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// kind says why a mutant may survive.
type kind string

// kinds are explained at the top of survivors.txt.
var kinds = []kind{"same", "allowed", "unasked", "gap"}

// reasons gives the kind of each excuse, by the name of a mutant or of a whole function.
type reasons map[string]kind

// parseReasons reads lines of "kind: reason", each followed by the indented names that it excuses.
func parseReasons(text string) (reasons, error) {
	parsed := reasons{}
	var current kind
	for i, line := range strings.Split(text, "\n") {
		switch name := strings.TrimSpace(line); {
		case name == "" || name[0] == '#':
		case line[0] != '\t':
			word, why, _ := strings.Cut(name, ": ")
			current = kind(word)
			if why == "" || !slices.Contains(kinds, current) {
				return nil, fmt.Errorf(`line %d is not "kind: reason", with a kind out of %q`, i+1, kinds)
			}
		case current == "" || parsed[name] != "":
			return nil, fmt.Errorf("line %d: %s needs exactly one reason", i+1, name)
		default:
			parsed[name] = current
		}
	}
	return parsed, nil
}

// excuse returns the kind of each survivor that has a reason, by id, and the names that excuse none.
// The name of a function excuses its mutants only while no case kills any of them.
func (r reasons) excuse(verdicts []verdict) (excused map[int]kind, stale []string) {
	tested := map[string]bool{}
	for _, v := range verdicts {
		tested[v.scope] = tested[v.scope] || v.fate != survived
	}
	excused = map[int]kind{}
	unused := maps.Clone(r)
	for _, v := range verdicts {
		name := v.name
		if r[name] == "" && !tested[v.scope] {
			name = v.scope
		}
		if v.fate == survived && r[name] != "" {
			excused[v.id] = r[name]
			delete(unused, name)
		}
	}
	return excused, slices.Sorted(maps.Keys(unused))
}
