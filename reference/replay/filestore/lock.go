package filestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// maxWait is how long a call waits for the lock. A holder needs milliseconds.
const maxWait = 10 * time.Second

// The lock file holds a mark: the latest expiry of any nonce pruned. It has a
// fixed width, so one small write replaces it, and it leaves out the first byte,
// which is what Windows locks.
const (
	markFormat = "v1 pruned-through %20d\n"
	markOffset = 1
)

// lockFile is a lock that is held.
type lockFile struct {
	path    string
	release func()
}

// lock waits in the kernel, which hands the lock over without polling. That wait
// cannot be cancelled, so it runs in a goroutine that lets go if it wins too late.
func (s *Store) lock(ctx context.Context, path string) (lockFile, error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	gaveUp := func() error { return fmt.Errorf("waiting for the holder of %q: %w", path, ctx.Err()) }

	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return lockFile{}, gaveUp()
	}
	file := flock.New(path)
	release := func() {
		_ = file.Unlock() // the outcome stands either way, and exit unlocks too
		<-s.turn
	}
	locked := make(chan error)
	go func() {
		select {
		case locked <- file.Lock():
		case <-ctx.Done():
			release()
		}
	}()
	select {
	case err := <-locked:
		if err != nil {
			release()
			return lockFile{}, err
		}
		return lockFile{path, release}, nil
	case <-ctx.Done():
		return lockFile{}, gaveUp()
	}
}

func (l lockFile) mark() (int64, error) {
	file, err := os.Open(l.path)
	if err != nil {
		return 0, err
	}
	text, err := io.ReadAll(io.NewSectionReader(file, markOffset, 64))
	if err = errors.Join(err, file.Close()); err != nil || len(text) == 0 {
		return math.MinInt64, err
	}
	var mark int64
	if _, err := fmt.Sscanf(string(text), markFormat, &mark); err != nil {
		return 0, fmt.Errorf("%q is damaged: %w", l.path, err)
	}
	return mark, nil
}

func (l lockFile) setMark(mark int64) error {
	file, err := os.OpenFile(l.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(fmt.Appendf(nil, markFormat, mark), markOffset)
	return errors.Join(err, file.Sync(), file.Close())
}
