// Package filestore keeps used nonces in a file, for verifiers that run as one
// short process per message.
//
// The file is one JSON object from nonce to expiry in Unix milliseconds:
//
//	{"n1":1798880700000,"n2":1798880712000}
//
// That is the format of the original gtp-check hook, so the file holds nothing
// else; a long nonce is written as its digest. PATH.lock beside it orders the
// processes that share it, and records how far it has been pruned. PATH.owners
// counts what each owner holds, once the file is large. A new version of a file is
// written beside it, synced and renamed, so a process may be killed at any point.
package filestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// maxSize bounds the file, which every call reads whole. It is room for over a
// million nonces the length of a UUID.
const maxSize = 64 << 20

// Store is a [replay.Sharing] store in a file that any number of processes may share.
type Store struct {
	path    string
	maxSize int
	turn    chan struct{} // held by the one goroutine that has or awaits the lock
}

// New returns the store at path. The file need not exist; its folder must.
func New(path string) *Store {
	return &Store{path: path, maxSize: maxSize, turn: make(chan struct{}, 1)}
}

// Use implements [replay.Store]. It fails, leaving the file as it is, if the
// file is damaged, if it would pass 64 MiB (with [replay.ErrFull]), or if the
// lock is not free within 10 s.
func (s *Store) Use(ctx context.Context, nonce string, now, expiry time.Time) (bool, error) {
	return s.UseAs(ctx, "", nonce, time.Time{}, now, expiry)
}

// UseAs implements [replay.Sharing]. Shares are measured in bytes.
func (s *Store) UseAs(ctx context.Context, owner, nonce string, _, now, expiry time.Time) (bool, error) {
	unseen, err := s.use(ctx, owner, nonce, now.UnixMilli(), expiry.UnixMilli())
	if err != nil {
		return false, fmt.Errorf("nonce file %q: %w", s.path, err)
	}
	return unseen, nil
}

func (s *Store) use(ctx context.Context, owner, nonce string, now, expiry int64) (bool, error) {
	path, err := resolve(s.path)
	if err != nil {
		return false, err
	}
	lock, err := s.lock(ctx, path+".lock")
	if err != nil {
		return false, err
	}
	defer lock.release()

	marked, err := lock.mark()
	if err != nil {
		return false, err
	}
	forgotten := marked
	data, mode, err := read(path)
	if errors.Is(err, fs.ErrNotExist) { // a new store, whatever an old lock file says
		data, mode, forgotten = []byte("{}"), 0o600, math.MinInt64
	} else if err != nil {
		return false, err
	}

	next := make(object, 0, len(data)+maxName+32)
	inFull, seen := quote(nonce), expiry <= forgotten
	name := shorten(inFull)
	err = eachMember(data, func(m member) {
		if m.expiry >= min(now, expiry) && (m.is(name) || len(inFull) > maxName && m.is(inFull)) { // as other hooks write it
			seen = true
		}
		if m.expiry >= now {
			next = next.add(m)
		} else {
			forgotten = max(forgotten, m.expiry)
		}
	})
	if err != nil || seen {
		return false, err
	}
	data = next.add(member{name, expiry}).close()
	if len(data) > s.maxSize {
		return false, fmt.Errorf("%w at %d MiB", replay.ErrFull, s.maxSize>>20)
	}
	if owner != "" && len(data) > s.maxSize/countedFrom {
		taken := holding{Owner: digest([]byte(owner)), Until: expiry, Bytes: len(data) - len(next)}
		if err := charge(path+".owners", mode, taken, s.maxSize-len(next), now); err != nil {
			return false, err
		}
	}
	// The mark goes first, so that no crash leaves a nonce in neither place.
	if forgotten != marked {
		if err := lock.setMark(forgotten); err != nil {
			return false, err
		}
	}
	return true, replace(path, data, mode)
}

// resolve follows symbolic links, even to a file that is yet to be made, so
// that every name for the file shares one lock and no link is renamed over.
func resolve(path string) (string, error) {
	info, err := os.Stat(path)
	if err == nil {
		if !info.Mode().IsRegular() {
			return "", errors.New("not a regular file")
		}
		return filepath.EvalSymlinks(path)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return resolve(target)
	}
	return path, nil
}

func read(path string) ([]byte, fs.FileMode, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if info.Size() > maxSize {
		return nil, 0, fmt.Errorf("larger than the limit of %d MiB", maxSize>>20)
	}
	data, err := os.ReadFile(path)
	return data, info.Mode().Perm(), err
}

// replace puts data at path atomically and durably. The lock lets every process
// use one temporary name, so those that are killed leave at most one file.
func replace(path string, data []byte, mode fs.FileMode) error {
	temp := path + ".tmp"
	_ = os.Remove(temp) // if a leftover stays, the next line says so
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_ = file.Chmod(mode) // undoes the umask, on file systems that have modes
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return err
	}
	if runtime.GOOS == "windows" { // where a folder cannot be synced
		return nil
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
