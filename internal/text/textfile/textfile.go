// Package textfile reads files as people save them, and writes files whole or not at all.
package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes bounds a file that is read. The largest built-in one is under 2 MiB.
const maxBytes = 64 << 20

// Read returns a file's text as UTF-8, without a byte-order mark.
func Read(path string) ([]byte, error) { return readFile(path, unicode.BOMOverride(transform.Nop)) }

// stdinPath stands for stdin on a command line.
const stdinPath = "-"

// InputName is what a message calls a file that was named on the command line.
func InputName(path string) string {
	if path == stdinPath {
		return "stdin"
	}
	return path
}

// ReadInput is [Read] for a file that was named on the command line, where "-" is stdin.
func ReadInput(path string) ([]byte, error) {
	return readInput(path, unicode.BOMOverride(transform.Nop))
}

// ReadExact is [ReadInput] for bytes that are signed, in which even a byte-order mark counts.
func ReadExact(path string) ([]byte, error) { return readInput(path, transform.Nop) }

func readInput(path string, decoder transform.Transformer) ([]byte, error) {
	if path == stdinPath {
		return readAll(InputName(path), os.Stdin, decoder)
	}
	return readFile(path, decoder)
}

func readFile(path string, decoder transform.Transformer) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return readAll(path, file, decoder)
}

func readAll(name string, r io.Reader, decoder transform.Transformer) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, decoder), maxBytes+1))
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxBytes>>20)
	}
	return text, err
}

// LineAt returns the number, from 1, of the line that holds a byte of a text.
func LineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n"))
}

// Write replaces a file in one step, and makes its folder if need be. A link
// is followed, and a device or pipe such as /dev/stdout is simply written to.
// The file is never more open than mode, the umask, or the file that it replaces.
func Write(path string, text []byte, mode fs.FileMode) error {
	return WriteFrom(path, contents(text), mode)
}

// WriteFrom is [Write] for text that is made as it is written, and need never be held whole.
func WriteFrom(path string, text func(io.Writer) error, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return fill(file, text)
	} else if err == nil {
		mode &= info.Mode()
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp := filepath.Join(filepath.Dir(path), ".gtp-conform-"+rand.Text())
	err := create(temp, text, mode)
	if err == nil {
		if err = os.Rename(temp, path); err != nil {
			_ = os.Remove(temp) // the first error is the one to tell
		}
	}
	// The name of the temporary file would only confuse.
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == temp {
		return &fs.PathError{Op: "write", Path: path, Err: failure.Err}
	}
	return err
}

// Create writes a new file, and makes its folder if need be. It fails with
// [fs.ErrExist] if anything has that name, even a link that leads nowhere.
func Create(path string, text []byte, mode fs.FileMode) error {
	return create(path, contents(text), mode)
}

func create(path string, text func(io.Writer) error, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := fill(file, text); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// fill writes the text to a file, and closes it.
func fill(file *os.File, text func(io.Writer) error) error {
	buffered := bufio.NewWriter(file)
	return cmp.Or(text(buffered), buffered.Flush(), file.Close())
}

func contents(text []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}
}
