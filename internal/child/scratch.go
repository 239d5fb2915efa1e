package child

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/gtp-conform/gtp-conform/runner/core"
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
		if s.root, err = os.MkdirTemp("", "gtp-conform-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(s.root, "")
}

// Files writes a set-up to a folder of its own, and returns the variables that name it and a witness beside it.
func (s *Scratch) Files(setup core.Setup) (env map[string]string, err error) {
	dir, err := s.Dir()
	if err != nil {
		return nil, err
	}
	env = map[string]string{SubstrateVariable: filepath.Join(dir, "substrate.json"), WitnessVariable: filepath.Join(dir, "witness")}
	return env, errors.Join(os.WriteFile(env[SubstrateVariable], setup.Text, 0o600), os.WriteFile(env[WitnessVariable], nil, 0o600))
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
