package engine

import (
	"errors"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// hide takes the session's secrets out of all that a result holds of the target's text.
func (s *Session) hide(result core.Result) core.Result {
	if result.Failure == nil {
		return result
	}
	f := result.Failure
	texts := []*string{&result.Reason, &f.Got, &f.Answer, &f.Detail, &f.Log}
	if f.Diff != nil {
		texts = append(texts, &f.Diff.Got)
	}
	for _, text := range texts {
		*text = s.secrets.Hide(*text)
	}
	return result
}

// hideIn takes the session's secrets out of an error that ends a run.
func (s *Session) hideIn(err error) error {
	if unreachable, ok := errors.AsType[*core.Unreachable](err); ok && len(s.opts.Secrets) > 0 {
		return &core.Unreachable{Err: errors.New(s.secrets.Hide(err.Error())), Hint: unreachable.Hint, Log: s.secrets.Hide(unreachable.Log)}
	}
	return err
}
