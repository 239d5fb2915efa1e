package httpsig

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"slices"

	"github.com/dunglas/httpsfv"
)

// FieldContentDigest is the field through which a signature covers a body (RFC 9530).
const FieldContentDigest = "Content-Digest"

const contentDigest = "content-digest"

// digests holds the algorithms that RFC 9530 does not deprecate.
var digests = map[string]func([]byte) []byte{
	"sha-256": func(body []byte) []byte { sum := sha256.Sum256(body); return sum[:] },
	"sha-512": func(body []byte) []byte { sum := sha512.Sum512(body); return sum[:] },
}

// ContentDigest returns the Content-Digest value of a body, by SHA-256.
func ContentDigest(body []byte) string {
	return "sha-256=:" + base64.StdEncoding.EncodeToString(digests["sha-256"](body)) + ":"
}

// CheckContentDigest checks the lines of a Content-Digest field against a body. They
// must hold a SHA-256 or SHA-512 digest, and each of those must match; other
// algorithms are ignored. It fails as [Input.CheckBody] does.
func CheckContentDigest(lines []string, body []byte) error {
	m := &Message{Body: body}
	for _, line := range lines {
		m.Header.Add(FieldContentDigest, line)
	}
	return Input{Components: Components(contentDigest)}.CheckBody(m)
}

// CheckBody checks the message's body against each of its own Content-Digest fields
// that the input covers (section 7.2.8). Where only some members are covered, the
// others count for nothing, since anyone could have added them. It fails with
// [ErrDigest] or [ErrTooLarge].
func (in Input) CheckBody(m *Message) error {
	v, err := newView(m, nil)
	if err != nil {
		return err
	}
	return v.checkBody(in)
}

// coveredDigests returns the identifiers that name the message's own Content-Digest.
func (in Input) coveredDigests() []selector {
	return slices.DeleteFunc(slices.Collect(in.selectors(contentDigest)), func(s selector) bool { return s.req })
}

func (v *view) checkBody(input Input) error {
	covered := input.coveredDigests()
	if len(covered) == 0 {
		return nil
	}
	if v.unread {
		return refuse(ErrDigest, "the body has not been read")
	}
	vouched := false
	for _, s := range covered {
		field, err := v.dictionary(s)
		if err != nil {
			return refuse(ErrDigest, "Content-Digest is not a Dictionary: %v", err)
		}
		for _, algorithm := range [...]string{"sha-256", "sha-512"} {
			member, given := field.Get(algorithm)
			if !given || s.hasMember && s.member != algorithm {
				continue
			}
			item, _ := member.(httpsfv.Item)
			if claimed, _ := item.Value.([]byte); !bytes.Equal(claimed, v.bodyDigest(algorithm)) {
				return refuse(ErrDigest, "the %s in Content-Digest is not that of the body", algorithm)
			}
			vouched = true
		}
	}
	if !vouched {
		return refuse(ErrDigest, "Content-Digest vouches for the body by neither sha-256 nor sha-512")
	}
	return nil
}

func (v *view) bodyDigest(algorithm string) []byte {
	if v.bodyDigests == nil {
		v.bodyDigests = map[string][]byte{}
	}
	if v.bodyDigests[algorithm] == nil {
		v.bodyDigests[algorithm] = digests[algorithm](v.Body)
	}
	return v.bodyDigests[algorithm]
}
