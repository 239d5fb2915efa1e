package fuzz_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	receiptsuite "github.com/gtp-conform/gtp-conform/internal/suite/receipt"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/vectors"
)

// receiptVector is the input of any operation of the golden vectors.
type receiptVector struct {
	Params   core.Bytes
	Entries  []json.RawMessage
	Artifact json.RawMessage
	Options  receipt.ActivationTrust
	// Base is the payload that was signed.
	Base []byte `json:"-"`
}

// receiptVectors returns the options of the plain guard, and every input of one operation.
func receiptVectors(f *testing.F, op string) (config receipt.Config, inputs []receiptVector) {
	text, err := vectors.FS.ReadFile(receiptsuite.Name + ".json")
	require.NoError(f, err)
	file, err := plainjson.Decode[casefile.File](text)
	require.NoError(f, err)
	fixture, err := plainjson.Decode[receiptsuite.Fixture](file.Setups["plain"])
	require.NoError(f, err)
	for _, c := range file.Cases {
		for _, x := range c.Exchanges {
			if v := (receiptVector{Base: x.Base}); x.Op == op && json.Unmarshal(x.Input, &v) == nil {
				inputs = append(inputs, v)
			}
		}
	}
	require.NotEmpty(f, inputs)
	config = fixture.Guard.Options()
	config.AllowEphemeral, config.Trust.Now = true, func() time.Time { return suite.GoldenTime }
	return config, inputs
}

func (v receiptVector) call(f *testing.F) receipt.Call {
	params, err := plainjson.Decode[struct {
		Name      string
		Arguments json.RawMessage
		Meta      json.RawMessage `json:"_meta"`
	}](v.Params)
	require.NoError(f, err)
	return receipt.Call{Tool: params.Name, Args: params.Arguments, Meta: params.Meta}
}

// A guard refuses, or runs exactly a call that the issuer signed for, once, and records it.
func FuzzReceiptGuard(f *testing.F) {
	config, inputs := receiptVectors(f, "call")
	var signed strings.Builder
	for _, v := range inputs {
		call := v.call(f)
		f.Add(call.Tool, []byte(call.Args), []byte(call.Meta))
		signed.Write(v.Base)
	}
	f.Fuzz(func(t *testing.T, tool string, args, meta []byte) {
		store, config := new(receipt.Memory), config
		config.Store = store
		guard, err := receipt.New(config)
		require.NoError(t, err)
		var ran []json.RawMessage
		for range 2 {
			err := guard.Do(t.Context(), receipt.Call{Tool: tool, Args: args, Meta: meta}, func(_ context.Context, args json.RawMessage) error {
				ran = append(ran, args)
				return nil
			})
			_, refused := errors.AsType[*receipt.Refusal](err)
			require.True(t, err == nil || refused, err)
		}
		for _, args := range ran {
			var members map[string]json.RawMessage
			_ = json.Unmarshal(args, &members) // a reversible tool may be given anything
			require.NotContains(t, members, "__ep")
			require.NotContains(t, members, "emilia_receipt")
		}
		if config.Tools[tool].Effect == receipt.Reversible {
			return
		}
		head, err := receipt.VerifyChain(store.Entries())
		require.NoError(t, err)
		require.Len(t, ran, int(head.Length))
		require.LessOrEqual(t, len(ran), 1)
		for _, args := range ran {
			digest := receipttest.Hash(receipttest.Object{"args": args, "tool": tool})
			require.True(t, strings.Contains(signed.String(), digest), "nobody signed for %s", args) //nolint:testifylint // Contains would print every payload
		}
	})
}

// Whatever an issuer signs, no tier above software is reached without an assertion that an approver made.
func FuzzReceiptPayload(f *testing.F) {
	config, inputs := receiptVectors(f, "call")
	var genuine strings.Builder
	for _, v := range inputs {
		f.Add(v.Base)
		genuine.Write(v.Base)
	}
	config.Trust.Tier = receipt.ClassA
	verifier, err := receipt.NewVerifier(config.Trust)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text []byte) {
		payload, err := canon.JSON(text)
		if err != nil {
			return
		}
		signature := receipttest.Encode(ed25519.Sign(suite.GoldenKeys.Private("issuer"), payload))
		document := fmt.Appendf(nil, `{"@version":"EP-RECEIPT-v1","payload":%s,"signature":{"algorithm":"Ed25519","value":%q}}`, text, signature)
		if _, err := verifier.Verify(document, gjson.GetBytes(payload, "claim.action_type").Str); err != nil {
			require.ErrorAs(t, err, new(receipt.Reason))
			return
		}
		require.True(t, slices.ContainsFunc(clientData.FindAllString(string(payload), -1), func(member string) bool {
			return strings.Contains(genuine.String(), member)
		}))
	})
}

var clientData = regexp.MustCompile(`"client_data_json":"[\w-]+"`)

// A ledger's first entry verifies only if its hash covers all the rest of it.
func FuzzLedgerEntry(f *testing.F) {
	_, inputs := receiptVectors(f, "verify-ledger")
	for _, v := range inputs {
		f.Add([]byte(v.Entries[0]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		head, err := receipt.VerifyChain([]json.RawMessage{text})
		if err != nil {
			require.ErrorAs(t, err, new(*receipt.ChainError))
			return
		}
		entry, err := plainjson.Decode[receipttest.Object](text)
		require.NoError(t, err)
		delete(entry, "entry_hash")
		require.Equal(t, receipt.Head{Length: 1, Hash: receipttest.Hash(entry)}, head)
	})
}

// Only an activation that the owner signed is accepted, however it is spelt.
func FuzzActivation(f *testing.F) {
	_, inputs := receiptVectors(f, "activate")
	var genuine []string
	for _, v := range inputs {
		f.Add([]byte(v.Artifact))
		genuine = append(genuine, receipttest.Hash(v.Artifact))
	}
	trust := inputs[0].Options
	trust.Now = func() time.Time { return suite.GoldenTime }
	f.Fuzz(func(t *testing.T, artifact []byte) {
		activation, err := receipt.VerifyActivation(artifact, trust)
		if err != nil {
			require.ErrorAs(t, err, new(receipt.Reason))
			return
		}
		require.Contains(t, genuine, activation.Pins().Digest)
	})
}
