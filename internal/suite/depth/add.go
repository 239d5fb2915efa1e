package depth

import "github.com/gtp-conform/gtp-conform/internal/suite"

// Add gives a suite the cases and the fuzzer's grammar of a subject, which is described only once one of them is wanted.
func Add(s *suite.Suite, subject func() Subject) {
	s.Continued = func() []suite.Case { return subject().Cases() }
	others := s.Grammars
	s.Grammars = func(s *suite.Suite, env *suite.Env) ([]*suite.Grammar, error) {
		grammars, err := others(s, env)
		if described := subject(); len(described.parts(env)) > 0 {
			grammars = append(grammars, described.Grammar(env))
		}
		return grammars, err
	}
}
