package core

// Target is an implementation under test. Package runner makes them.
type Target interface {
	// Close stops every process and removes every file that the target made. A run calls it.
	Close() error
}
