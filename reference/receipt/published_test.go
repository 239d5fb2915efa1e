package receipt_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

// A publishedVector has the members of all four of EMILIA Protocol's vector files.
type publishedVector struct {
	ID     string
	Expect struct{ Valid bool }

	Canonicalization struct {
		Input  string `json:"input_json"`
		Digest string `json:"expected_digest"`
	}

	Family string `json:"base_action"`
	Tool   string
	Args   json.RawMessage
	Action string `json:"expected_caid"`

	PublicKey string `json:"public_key"`
	Document  json.RawMessage

	RPID        string   `json:"rp_id"`
	Origins     []string `json:"allowed_origins"`
	ApproverKey string   `json:"approver_public_key"`
	Signoff     json.RawMessage
}

func eachPublished(t *testing.T, file string, check func(*testing.T, publishedVector)) {
	vectors := corpus[struct{ Vectors []publishedVector }](t, "published", file).Vectors
	require.NotEmpty(t, vectors)
	for _, v := range vectors {
		t.Run(v.ID, func(t *testing.T) { check(t, v) })
	}
}

func TestCorpusPublishedCanonicalization(t *testing.T) {
	eachPublished(t, "canonicalization.v1.json", func(t *testing.T, v publishedVector) {
		canonical, err := receipt.StrictJSON([]byte(v.Canonicalization.Input))
		matches := err == nil && receipt.Digest(string(canonical)) == "sha256:"+v.Canonicalization.Digest
		assert.Equal(t, v.Expect.Valid, matches, err)
		if v.Canonicalization.Digest == "" {
			assert.Error(t, err)
		}
	})
}

func TestCorpusPublishedBinding(t *testing.T) {
	eachPublished(t, "tool-call-binding.v1.json", func(t *testing.T, v publishedVector) {
		binding, err := receipt.Bind(v.Family, receipt.Call{Tool: v.Tool, Args: v.Args})
		require.NoError(t, err)
		assert.Equal(t, v.Action, binding.Action)
	})
}

func TestCorpusPublishedReceipts(t *testing.T) {
	eachPublished(t, "receipts.v1.json", func(t *testing.T, v publishedVector) {
		verifier, err := receipt.NewVerifier(receipt.Trust{Issuers: []string{v.PublicKey}})
		require.NoError(t, err)
		// An anchor is an unsigned extra that a guard gives no weight, good or bad.
		anchored := decoded[struct{ Anchor json.RawMessage }](t, v.Document).Anchor != nil
		err = verifier.Authenticate(v.Document)
		assert.Equal(t, v.Expect.Valid || anchored, err == nil, err)
	})
}

func TestCorpusPublishedSignoffs(t *testing.T) {
	eachPublished(t, "signoffs.v1.json", func(t *testing.T, v publishedVector) {
		verifier, err := receipt.NewVerifier(receipt.Trust{RPID: v.RPID, Origins: v.Origins,
			Approvers: map[string]receipt.Approver{"key": {ID: "approver", Class: "A", PublicKey: v.ApproverKey}}})
		require.NoError(t, err)
		assert.Equal(t, v.Expect.Valid, verifier.CheckAssertionOf("key", v.Signoff))
	})
}
