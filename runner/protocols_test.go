package runner_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	protocolName = regexp.MustCompile(`(?i)gtp|rfc.?9421|httpsig|web.?bot.?auth|receipt`)
	// notAProtocol matches the product's name, its hook and its variables, and a whole example command.
	notAProtocol = regexp.MustCompile(`(?m)^\W* gtp-conform .*|gtp-conform|gtp-check|GTP_[A-Z]*|such as gtp/commit`)
)

// mayNameAProtocol lists the folders and files that do, each with its reason.
var mayNameAProtocol = map[string]string{
	"cmd/gtp-check":             "it is GTP's own hook",
	"internal/e2e":              "it tests the whole program",
	"internal/tools":            "it mutates the reference",
	"internal/forge":            "RFC 9421 is the format that protocols share",
	"internal/suite/judge.go":   "a PublicKey is a key of that format",
	"internal/suite/gtp":        "it is a protocol's folder",
	"internal/suite/receipt":    "it is a protocol's folder",
	"internal/suite/rfc9421":    "it is a protocol's folder",
	"internal/suite/webbotauth": "it is a protocol's folder",
	"runner/suites.go":          "it is the list of suites",
	"runner/core/settings.go":   "Settings.GTP is the Go form of released flags, and a key of targets files",
}

func TestOnlyItsFolderNamesAProtocol(t *testing.T) {
	root, read := os.DirFS(".."), 0
	check := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case mayNameAProtocol[path] != "" && entry.IsDir():
			return fs.SkipDir
		case mayNameAProtocol[path] != "" || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", path), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		read++
		assert.Empty(t, slices.DeleteFunc(wordsOf(file), func(text string) bool {
			return !protocolName.MatchString(notAProtocol.ReplaceAllString(text, ""))
		}), path)
		return nil
	}
	for _, folder := range []string{"cmd", "fuzz", "internal", "reports", "runner"} {
		require.NoError(t, fs.WalkDir(root, folder, check))
	}
	assert.Greater(t, read, 100)
}

// wordsOf returns a file's identifiers and literals.
func wordsOf(file *ast.File) (words []string) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.Ident:
			words = append(words, node.Name)
		case *ast.BasicLit:
			words = append(words, node.Value)
		}
	}
	return words
}
