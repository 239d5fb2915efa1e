package engine

import (
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// keepTrouble ends the session if an error is the runner's own, since no result could be trusted after it.
func (s *Session) keepTrouble(err error) {
	if carrier.IsTrouble(err) {
		// It is not wrapped, since a hint that it carries is about the target.
		s.troubled.CompareAndSwap(nil, new(fmt.Errorf("the runner cannot go on, through no fault of the target: %s", err.Error())))
	}
}

// trouble returns the first error that was the runner's own, if any.
func (s *Session) trouble() error {
	if err := s.troubled.Load(); err != nil {
		return s.hideIn(*err)
	}
	return nil
}
