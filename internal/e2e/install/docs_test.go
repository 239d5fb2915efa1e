package install_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
)

var (
	link     = regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)\s]+))?\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notWords = regexp.MustCompile(`[^\p{L}\d _-]`)
)

func TestEveryLinkOfTheManualLeadsToAPlaceInTheArchive(t *testing.T) {
	root := testenv.Path(t)
	shipped := strings.Fields(run(t, root, nil, testenv.Need(t, "make"), "--silent", "--no-print-directory", "dist-files"))
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		return string(text)
	}
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for i, page := range pages {
		pages[i] = "docs/" + filepath.Base(page)
	}

	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(read(page), -1) {
			file, anchor := page, match[2]
			if match[1] != "" {
				file = path.Join(path.Dir(page), match[1])
			}
			_, err := os.Stat(filepath.Join(root, file))
			isShipped := slices.ContainsFunc(shipped, func(name string) bool { return strings.HasPrefix(file+"/", name+"/") })
			if assert.True(t, err == nil && isShipped, "%s links to %s", page, file) && anchor != "" {
				assert.True(t, slices.Contains(anchors(read(file)), anchor), "%s links to %s#%s", page, file, anchor)
			}
		}
	}
}

// anchors returns the names that GitHub gives to the headings of a page.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(notWords.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
