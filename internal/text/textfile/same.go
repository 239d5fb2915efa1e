package textfile

import (
	"os"
	"path/filepath"
)

// Same reports whether two paths lead to one file, which need not exist yet.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	return resolve(a) == resolve(b)
}

// resolve makes a path absolute, and follows the links in as much of it as exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path) // without a working directory, nothing can be written anyway
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
