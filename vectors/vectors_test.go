package vectors_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/vectors"
)

func validator(t *testing.T) func(text []byte) error {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join("schema", "vectors.schema.json"))
	require.NoError(t, err)
	return func(text []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		require.NoError(t, err)
		return schema.Validate(value)
	}
}

func TestEveryFileMatchesTheSchema(t *testing.T) {
	validate, checked := validator(t), 0
	require.NoError(t, fs.WalkDir(vectors.FS, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".json") && !strings.HasSuffix(name, ".schema.json") {
			text, err := vectors.FS.ReadFile(name)
			require.NoError(t, err)
			assert.NoError(t, validate(text), name)
			checked++
		}
		return err
	}))
	assert.Positive(t, checked)
}

func TestTheSchemaRefusesDamage(t *testing.T) {
	validate := validator(t)
	const valid = `{"format":1,"suite":"gtp","cases":[{"id":"gtp/a/b","level":"must","basis":"promised","uses":"plain",
		"exchanges":[{"op":"verify","recipe":{},"now":1,"input":{},"want":[{"verdict":"held"}]}]}]}`
	require.NoError(t, validate([]byte(valid)))
	for right, wrong := range map[string]string{
		`"format":1`: `"format":2`, `"must"`: `"may"`, `"held"`: `"paused"`, `"want"`: `"wants"`, `"now":1,`: ``, `gtp/a/b`: `b`,
	} {
		assert.Error(t, validate([]byte(strings.Replace(valid, right, wrong, 1))), "%s as %s", right, wrong)
	}
}

func TestTheLoopInTheManual(t *testing.T) {
	node := testenv.Need(t, "node")
	page, err := os.ReadFile(testenv.Path(t, "docs", "vectors.md"))
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```js\r?\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, block)
	assert.LessOrEqual(t, bytes.Count(block[1], []byte("\n")), 30)

	dir := t.TempDir()
	example := filepath.Join(dir, "interop", "gtp-node")
	require.NoError(t, os.CopyFS(example, os.DirFS(testenv.Path(t, "interop", "gtp-node"))))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "loop.mjs"), block[1], 0o644))
	loop := func() (string, error) {
		out, err := exec.Command(node, filepath.Join(dir, "loop.mjs"), "gtp.json").CombinedOutput()
		return string(out), err
	}

	out, err := loop()
	require.NoError(t, err, out)
	assert.Regexp(t, `passed: [1-9]\d*, failed: 0, warned: 0`, out)

	// It must notice a verifier that gives the wrong status to a request with no envelope.
	verdicts := filepath.Join(example, "verdict.mjs")
	text, err := os.ReadFile(verdicts)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(verdicts, bytes.ReplaceAll(text, []byte("428"), []byte("200")), 0o644))
	out, err = loop()
	require.Error(t, err, out)
	assert.Contains(t, out, "gtp/envelope/")
}
