package engine

import "sync"

// memo computes each value once, however many ask for it at the same time.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	once, ok := m.values[key]
	if !ok {
		if m.values == nil {
			m.values = map[K]func() (V, error){}
		}
		once = sync.OnceValues(compute)
		m.values[key] = once
	}
	m.mu.Unlock()
	return once()
}

// each visits every value that was computed without error.
func (m *memo[K, V]) each(visit func(V)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, once := range m.values {
		if value, err := once(); err == nil {
			visit(value)
		}
	}
}

func (m *memo[K, V]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.values)
}
