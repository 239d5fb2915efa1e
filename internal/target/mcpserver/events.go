package mcpserver

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/target/child"
)

// eventStream reads server-sent events, and keeps what is needed to resume them on another connection.
type eventStream struct {
	lastID string
	retry  time.Duration
}

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}

// read gives the data of each event to take, until that wants no more or the connection ends.
func (e *eventStream) read(body io.Reader, take func(data []byte) (more bool)) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, child.MaxLine)
	var data []byte
	for more := true; more; {
		more = lines.Scan()
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		switch value = bytes.TrimPrefix(value, []byte(" ")); {
		case len(lines.Bytes()) == 0:
			if len(data) > 0 && !take(data) {
				return nil
			}
			data = nil
		case string(field) == "data":
			data = append(append(data, value...), '\n')
		case string(field) == "id":
			e.lastID = string(value)
		case string(field) == "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
	return lines.Err()
}
