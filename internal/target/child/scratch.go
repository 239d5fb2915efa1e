package child

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// The variables that name a target's files.
const (
	SubstrateVariable = "GTP_SUBSTRATE"
	WitnessVariable   = "GTP_WITNESS"
)

// Scratch owns a target's temporary files and processes. The zero value is ready to use.
type Scratch struct {
	mu       sync.Mutex
	root     string
	cleanups []func()
}

// Dir makes a folder that only the user can read.
func (s *Scratch) Dir() (dir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == "" {
		// The path is absolute even if TMPDIR is not, since a command may run in another folder.
		temp, _ := filepath.Abs(os.TempDir())
		if s.root, err = os.MkdirTemp(temp, "gtp-conform-"); err != nil {
			return "", ours(err)
		}
	}
	dir, err = os.MkdirTemp(s.root, "")
	return dir, ours(err)
}

// ours marks an error, if any, as the runner's own.
func ours(err error) error {
	if err == nil {
		return nil
	}
	return &carrier.Trouble{Err: fmt.Errorf("temporary files, for which TMPDIR names the folder: %w", err)}
}

// File writes a file in a folder of its own, and returns its path.
func (s *Scratch) File(name string, text []byte) (string, error) {
	dir, err := s.Dir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, ours(os.WriteFile(path, text, 0o600))
}

// OnClose adds something for Close to do.
func (s *Scratch) OnClose(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// Close runs the clean-ups, all at once, and then removes the files.
func (s *Scratch) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all sync.WaitGroup
	for _, cleanup := range s.cleanups {
		all.Go(cleanup)
	}
	all.Wait()
	root := s.root
	s.root, s.cleanups = "", nil
	return os.RemoveAll(root)
}
