package child

import (
	"fmt"
	"strconv"
	"sync"
)

// maxUnaddressed bounds the answers without an id that are kept, far above the requests in flight.
const maxUnaddressed = 100

// pending pairs answers with the requests that wait for them. Ids count from 1.
type pending struct {
	mu          sync.Mutex
	lastID      int64
	waiting     map[int64]chan []byte
	unaddressed []unaddressed
}

// unaddressed is an answer to one of the requests up to lastID.
type unaddressed struct {
	line   []byte
	lastID int64
}

// add returns the id of a new request, and where its answer will arrive.
func (p *pending) add() (int64, <-chan []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting == nil {
		p.waiting = map[int64]chan []byte{}
	}
	p.lastID++
	p.waiting[p.lastID] = make(chan []byte, 1)
	return p.lastID, p.waiting[p.lastID]
}

// answer delivers a line, or says why no request waits for it.
func (p *pending) answer(idJSON string, line []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	number, err := strconv.ParseFloat(idJSON, 64) // some libraries give 7 back as 7.0
	id := int64(number)
	switch {
	case err != nil || id < 1 || id > p.lastID:
		return fmt.Errorf("an answer has the id %.40s, which no request had", idJSON)
	case p.waiting[id] == nil:
		return fmt.Errorf("it answered request %d twice", id)
	}
	p.deliver(id, line)
	p.settle()
	return nil
}

// answerUnaddressed keeps a line until the other answers show which request it is for.
func (p *pending) answerUnaddressed(line []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.unaddressed) < maxUnaddressed {
		p.unaddressed = append(p.unaddressed, unaddressed{line, p.lastID})
	}
	p.settle()
}

// settle delivers each unaddressed answer for which only one request is left.
func (p *pending) settle() {
	for ; len(p.unaddressed) > 0; p.unaddressed = p.unaddressed[1:] {
		var candidates []int64
		for id := range p.waiting {
			if id <= p.unaddressed[0].lastID {
				candidates = append(candidates, id)
			}
		}
		if len(candidates) > 1 {
			return
		}
		if len(candidates) == 1 {
			p.deliver(candidates[0], p.unaddressed[0].line)
		}
	}
}

func (p *pending) deliver(id int64, line []byte) {
	p.waiting[id] <- line
	delete(p.waiting, id)
}
