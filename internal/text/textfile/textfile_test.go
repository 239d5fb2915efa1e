//go:build unix

package textfile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
)

func TestOnlyTextLosesItsByteOrderMark(t *testing.T) {
	path := filepath.Join(t.TempDir(), "utf-16.txt")
	require.NoError(t, textfile.Write(path, []byte("\xff\xfea\x00"), 0o644))
	text, err := textfile.Read(path)
	require.NoError(t, err)
	assert.Equal(t, "a", string(text))
	exact, err := textfile.ReadExact(path)
	require.NoError(t, err)
	assert.Equal(t, "\xff\xfea\x00", string(exact))
}

func TestAFileThatIsTooLarge(t *testing.T) {
	_, err := textfile.Read("/dev/zero")
	assert.ErrorContains(t, err, "larger than 64 MiB")
}

func TestWriteOpensNothingUp(t *testing.T) {
	dir := t.TempDir()
	modeAfterWrite := func(name string, mode fs.FileMode) fs.FileMode {
		require.NoError(t, textfile.Write(filepath.Join(dir, name), nil, mode))
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		return info.Mode()
	}
	defer syscall.Umask(syscall.Umask(0o027))
	assert.Equal(t, fs.FileMode(0o640), modeAfterWrite("a", 0o644), "the umask counts")
	assert.Equal(t, fs.FileMode(0o600), modeAfterWrite("a", 0o600))
	assert.Equal(t, fs.FileMode(0o600), modeAfterWrite("a", 0o644), "so does the file that is replaced")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestWriteFollowsALink(t *testing.T) {
	file, link := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, textfile.Write(file, []byte("old"), 0o644))
	require.NoError(t, os.Symlink(file, link))
	require.NoError(t, textfile.Write(link, []byte("new"), 0o644))
	text, err := textfile.Read(file)
	require.NoError(t, err)
	assert.Equal(t, "new", string(text))
}
