package child

import "sync"

// maxLog is how much of the end of a log is kept.
const maxLog = 8 << 10

// Log keeps the end of what is written to it. The zero value is ready to use, from any goroutine.
type Log struct {
	mu   sync.Mutex
	text []byte
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, end(p)...)
	if len(l.text) > 2*maxLog {
		l.text = append(l.text[:0], end(l.text)...)
	}
	return len(p), nil
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(end(l.text))
}

// Take returns the log, and empties it.
func (l *Log) Take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := string(end(l.text))
	l.text = nil
	return text
}

func end(text []byte) []byte { return text[max(0, len(text)-maxLog):] }
