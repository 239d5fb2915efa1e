package filestore

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// A member is one entry of the file.
type member struct {
	name   []byte // the nonce as a JSON string, quotes included
	expiry int64
}

func quote(nonce string) []byte {
	name, _ := json.Marshal(nonce) // a string always encodes
	return name
}

// maxName bounds what one nonce takes in the file. It is over three times a UUID.
const maxName = 128

// shorten puts a digest in place of a long name. A collision could refuse a message, never pass one.
func shorten(name []byte) []byte {
	if len(name) <= maxName {
		return name
	}
	return quote("sha256:" + digest(name))
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// is reports whether m has the given name, however either is escaped.
func (m member) is(name []byte) bool {
	if bytes.IndexByte(m.name, '\\') < 0 && bytes.IndexByte(name, '\\') < 0 {
		return bytes.Equal(m.name, name)
	}
	var a, b string
	return json.Unmarshal(m.name, &a) == nil && json.Unmarshal(name, &b) == nil && a == b
}

// eachMember visits the entries of a nonce file. The standard library checks the
// syntax; the walk is ours because going through a map takes several times as long.
func eachMember(data []byte, visit func(member)) error {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if !json.Valid(data) {
		return fmt.Errorf("damaged: %w", json.Unmarshal(data, new(json.RawMessage)))
	}
	if data[0] != '{' {
		return errors.New("damaged: not a JSON object of nonce to expiry")
	}
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return nil
		}
		end := start + 1
		for ; data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		name := data[start : end+1]
		_, data, _ = bytes.Cut(data[end:], []byte(":"))
		var value []byte
		value, data, _ = bytes.Cut(data, []byte(","))
		expiry, ok := parseExpiry(string(bytes.TrimSpace(bytes.TrimSuffix(value, []byte("}")))))
		if !ok {
			return fmt.Errorf("damaged: the expiry of %.80q is not a time in milliseconds", name[1:len(name)-1])
		}
		visit(member{name, expiry})
	}
}

// parseExpiry reads any JSON number that fits, and rounds a fraction up.
func parseExpiry(text string) (int64, bool) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole, true
	}
	number, err := strconv.ParseFloat(text, 64)
	return int64(math.Ceil(number)), err == nil && math.Abs(number) < math.MaxInt64
}

// An object is a nonce file being written.
type object []byte

func (o object) add(m member) object {
	separator := byte(',')
	if len(o) == 0 {
		separator = '{'
	}
	o = append(append(o, separator), m.name...)
	return strconv.AppendInt(append(o, ':'), m.expiry, 10)
}

// close ends an object that has at least one member.
func (o object) close() []byte { return append(o, '}') }
