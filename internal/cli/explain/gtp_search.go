package explain

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// finding is the way in which a GTP signature verifies, if there is one.
type finding struct {
	verifies bool
	keyID    string
	mistakes []forge.Mistake
	// places lists the lines that content-digest may follow, or is nil if there is
	// no digest. There are several when the fields between them are absent.
	places []string
}

func (f finding) right() bool { return f.verifies && f.mistakes == nil }

func (f finding) allows(place string) bool {
	return slices.Contains(f.places, cmp.Or(place, gtp.FieldCommit))
}

// search tries the named key under every mistake, and then every other key under none.
func (t *turn) search() finding {
	params, _ := t.envelope.Params() // with an error, no key is named
	if !t.keyKnown() {
		return finding{}
	}
	if found := t.try([]string{params.KeyID}, append([]forge.Mistake{{}}, gtpsuite.Mistakes.Usual()...)); found.verifies {
		return found
	}
	return t.searchRegistry()
}

func (t *turn) searchRegistry() finding {
	keyIDs := slices.Sorted(maps.Keys(t.Keys))
	return t.try(keyIDs[:min(len(keyIDs), maxKeys)], []forge.Mistake{{}})
}

func (t *turn) try(keyIDs []string, mistakes []forge.Mistake) finding {
	params, err := t.envelope.Params()
	field, _ := t.field(gtp.FieldSignature)
	signature, misspelt := decodeSignature(field)
	if err != nil || signature == nil {
		return finding{}
	}
	_, hasDigest := t.field(gtp.FieldDigest)
	for _, mistake := range mistakes {
		places := map[string][]string{} // by the bytes that they give
		for _, place := range gtp.DigestPlaces() {
			signed := string(mistake.Signed(gtpsuite.LinesOf(gtp.Dialect{DigestAfter: place}.Base(t.envelope, params))))
			places[signed] = append(places[signed], place)
		}
		for signed, same := range places {
			at := slices.IndexFunc(keyIDs, func(id string) bool { return ed25519.Verify(t.Keys[id].Public, []byte(signed), signature) })
			if at < 0 {
				continue
			}
			found := finding{verifies: true, keyID: keyIDs[at], mistakes: misspelt}
			if mistake.Name != "" {
				found.mistakes = append(found.mistakes, mistake)
			}
			if hasDigest && len(places) > 1 {
				found.places = same
			}
			return found
		}
	}
	return finding{}
}

// decodeSignature reads a signature in any of the encodings that signers use, and names the mistake if it is one.
func decodeSignature(field string) (signature []byte, misspelt []forge.Mistake) {
	signature, _ = base64.RawStdEncoding.DecodeString(strings.TrimRight(field, "="))
	if len(signature) == ed25519.SignatureSize {
		return signature, nil
	}
	for _, decode := range []func(string) ([]byte, error){base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString, hex.DecodeString} {
		signature, _ = decode(strings.Trim(field, ":="))
		for _, mistake := range gtpsuite.Mistakes.Usual() {
			if len(signature) == ed25519.SignatureSize && mistake.Encode(signature) == field {
				return signature, []forge.Mistake{mistake}
			}
		}
	}
	return nil, nil
}
