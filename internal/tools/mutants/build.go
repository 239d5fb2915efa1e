package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"
)

// build compiles programs into dir, with every mutant of the measured packages
// in them. The rewritten files stay in dir, and reach the compiler as an overlay.
func build(ctx context.Context, dir string, measured, programs []string) ([]mutant, error) {
	const mode = packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Context: ctx, Mode: mode}, measured...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the measured packages do not compile")
	}
	var mutants []mutant
	replace := map[string]string{}
	for _, pkg := range loaded {
		for _, file := range pkg.Syntax {
			path := pkg.Fset.File(file.Pos()).Name()
			if slices.Contains(unmeasured, pkg.Name+"/"+filepath.Base(path)) {
				continue
			}
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			text, mutants = instrument(pkg, file, text, mutants)
			replace[path] = filepath.Join(dir, fmt.Sprintf("%d-%s", len(replace), filepath.Base(path)))
			if err := os.WriteFile(replace[path], text, 0o600); err != nil {
				return nil, err
			}
		}
	}
	overlay := filepath.Join(dir, "overlay.json")
	text, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // strings always encode
	if err := os.WriteFile(overlay, text, 0o600); err != nil {
		return nil, err
	}
	args := append([]string{"build", "-buildvcs=false", "-ldflags=-s", "-overlay", overlay, "-o", dir}, programs...)
	if output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the instrumented code does not compile: %w\n%s", err, output)
	}
	return mutants, nil
}
