package gtp_test

import (
	"encoding/json"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

type observed struct {
	Exit, HTTPCode int
	Status         gtp.Status
	Code, Rule     string
	Enforced       bool
}

type recordedTurn struct {
	Now      int64
	Envelope json.RawMessage
	Stdin    *string
	Base     string
	Observed observed
}

// TestCorpusRecorded replays the verdicts recorded from the original verifier.
func TestCorpusRecorded(t *testing.T) {
	text, err := os.ReadFile(testenv.Corpus(t, "gtp", "recorded.json"))
	require.NoError(t, err)
	var corpus struct {
		Substrate map[string]json.RawMessage
		Cases     []struct {
			Name, Note string
			Substrate  map[string]json.RawMessage
			Turns      []recordedTurn
		}
	}
	require.NoError(t, json.Unmarshal(text, &corpus))
	require.NotEmpty(t, corpus.Cases)

	for _, c := range corpus.Cases {
		t.Run(c.Name, func(t *testing.T) {
			merged := maps.Clone(corpus.Substrate)
			maps.Copy(merged, c.Substrate)
			file, err := json.Marshal(merged)
			require.NoError(t, err)
			verifier := &gtp.Verifier{}
			verifier.Substrate, err = gtp.ParseSubstrate(file)
			require.NoError(t, err)
			var now int64
			verifier.Clock = func() time.Time { return time.UnixMilli(now) }

			for _, turn := range c.Turns {
				now = turn.Now
				got, want := replayTurn(t, verifier, turn), turn.Observed
				switch c.Note {
				case "must-not-pass", "should-not-pass":
					assert.Equal(t, 2, got.Exit)
					continue
				case "refusal-differs":
					want = observed{2, 401, gtp.Refused, "GTP_UNIDENTIFIED", "GTP-011", true}
				case "crash":
					want = observed{2, 403, gtp.Refused, "GTP_CAPABILITY_DENIED", "GTP-INV-6", true}
				default:
					require.Contains(t, []string{"", "either"}, c.Note)
				}
				assert.Equal(t, want, got)
			}
		})
	}
}

func replayTurn(t *testing.T, verifier *gtp.Verifier, turn recordedTurn) observed {
	stdin := turn.Envelope
	if turn.Stdin != nil {
		stdin = []byte(*turn.Stdin)
	}
	envelope, err := gtp.ParseJSON(stdin)
	if err != nil {
		return observed{Exit: 3}
	}
	if turn.Base != "" {
		params, err := envelope.Params()
		require.NoError(t, err)
		assert.Equal(t, turn.Base, string(gtp.Dialect{}.Base(envelope, params).Bytes()))
	}
	result, err := verifier.Check(t.Context(), envelope)
	require.NoError(t, err)
	v := result.Verdict
	got := observed{0, v.HTTPCode, v.Status, v.Code, v.Rule, result.Enforced}
	if !result.GoesAhead() {
		got.Exit = 2
	}
	if v.Step == gtp.StepFresh || v.Step == gtp.StepNonce {
		assert.Equal(t, "GTP-YK-003", got.Rule)
		got.Rule = "GTP-011" // the original names this rule instead, against its README
	}
	return got
}
