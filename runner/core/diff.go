package core

import (
	"bytes"

	"github.com/gtp-conform/gtp-conform/internal/text/clip"
)

// Diff is the first place at which a target's bytes differ from the right ones.
type Diff struct {
	// Line, and Byte within it, count from 1.
	Line int    `json:"line"`
	Byte int    `json:"byte"`
	Want string `json:"want"`
	Got  string `json:"got"`
	// Signed is true if Got is what a client signed, and Want is what it sent.
	Signed bool `json:"signed,omitempty"`
}

// diffContext is how much of a long line is shown on each side of a difference.
const diffContext = 120

// FirstDiff compares two texts, and returns nil if they are equal.
func FirstDiff(want, got []byte) *Diff {
	if bytes.Equal(want, got) {
		return nil
	}
	at := 0
	for at < len(want) && at < len(got) && want[at] == got[at] {
		at++
	}
	start := bytes.LastIndexByte(want[:at], '\n') + 1
	line := func(text []byte) string {
		end := len(text)
		if n := bytes.IndexByte(text[at:], '\n'); n >= 0 {
			end = at + max(n, 1) // an LF is shown where it is itself the difference
		}
		return clip.Text(string(text[max(start, at-diffContext):end]), 2*diffContext)
	}
	return &Diff{Line: 1 + bytes.Count(want[:start], []byte("\n")), Byte: 1 + at - start, Want: line(want), Got: line(got)}
}
