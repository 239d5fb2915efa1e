package httpsig

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"slices"

	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/reference/internal/sfv"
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
// algorithms are ignored. It fails with [ErrDigest].
func CheckContentDigest(lines []string, body []byte) error {
	return checkDigests(lines, body, nil)
}

// checkDigests heeds only the given members, or all of them if those are nil.
func checkDigests(lines []string, body []byte, members []string) error {
	field, err := sfv.Parse(httpsfv.UnmarshalDictionary, lines)
	if err != nil {
		return refuse(ErrDigest, "Content-Digest is not a Dictionary: %v", err)
	}
	checked := false
	for _, name := range field.Names() {
		digest := digests[name]
		if digest == nil || members != nil && !slices.Contains(members, name) {
			continue
		}
		member, _ := field.Get(name)
		item, _ := member.(httpsfv.Item)
		if claimed, _ := item.Value.([]byte); !bytes.Equal(claimed, digest(body)) {
			return refuse(ErrDigest, "the %s in Content-Digest is not that of the body", name)
		}
		checked = true
	}
	if !checked {
		return refuse(ErrDigest, "Content-Digest vouches for the body by neither sha-256 nor sha-512")
	}
	return nil
}

// CheckBody checks the message's body against each of its own Content-Digest fields
// that the input covers (section 7.2.8). Where only some members are covered, the
// others count for nothing, since anyone could have added them. It fails with [ErrDigest].
func (in Input) CheckBody(m *Message) error {
	for _, inTrailer := range [...]bool{false, true} {
		whole, members := in.coveredDigests(inTrailer)
		if whole {
			members = nil
		} else if members == nil {
			continue
		}
		if m.unread {
			return refuse(ErrDigest, "the body has not been read")
		}
		if err := checkDigests(m.lines(selector{name: contentDigest, tr: inTrailer}), m.Body, members); err != nil {
			return err
		}
	}
	return nil
}

// coveredDigests says how much of the message's own Content-Digest header or trailer is covered.
func (in Input) coveredDigests(inTrailer bool) (whole bool, members []string) {
	for _, component := range in.Components {
		if component.Name != contentDigest {
			continue
		}
		switch s, err := selectorOf(component); {
		case err != nil || s.req || s.tr != inTrailer:
		case s.hasMember:
			members = append(members, s.member)
		default:
			whole = true
		}
	}
	return whole, members
}

func (in Input) coversBody() bool {
	return slices.ContainsFunc(in.Components, func(c Component) bool {
		return c.Name == contentDigest && c.Params.Get("req") == nil
	})
}
