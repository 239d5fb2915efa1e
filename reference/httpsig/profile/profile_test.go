package profile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
)

func load(t *testing.T, name string) *profile.Profile {
	p, err := profile.Load(name)
	require.NoError(t, err)
	return p
}

func TestShippedProfilesReadBackHoweverSaved(t *testing.T) {
	require.Equal(t, []string{"activitypub", "gnap", "open-payments", "ucp"}, profile.Names())
	for _, name := range profile.Names() {
		p := load(t, name)
		assert.Equal(t, name, p.Name)
		text, err := profile.Text(name)
		require.NoError(t, err)
		for _, saved := range []string{p.YAML(), "\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n") + "\r\n---\r\n"} {
			again, err := profile.Parse([]byte(saved))
			require.NoError(t, err)
			assert.Equal(t, p.YAML(), again.YAML())
		}
	}
}

func TestAMistakeHasItsLine(t *testing.T) {
	for rest, want := range map[string]string{
		"cover: [host]":                       `line 3: "cover": there is no such key: did you mean covers?`,
		"covers: [@method]":                   `line 3: put a component such as "@method" in quotes`,
		"covers:\n- '@method'\n- '@methd'":    `line 5: "covers": "@methd" is not known: did you mean @method?`,
		"covers: [Host]":                      `line 3: "covers": "Host" is not the lowercase name`,
		"covers: [host, host]":                `"host" is listed twice`,
		"covers: host":                        `line 3: "covers": wanted a list`,
		"covers:":                             `line 3: "covers": it has no value`,
		"covers-if-sent: ['@query']":          `line 3: "covers-if-sent"`,
		"name: again":                         `line 3: "name": line 1 has this key already`,
		"max-age: 300":                        `line 3: "max-age": wanted a duration`,
		"max-age: 0s":                         `line 3: "max-age": a time is from 1s`,
		"max-age: [1h, 1m]":                   `the shorter comes first`,
		"nonce: true":                         `line 3: "nonce": "true" is not known: choose from once`,
		"tag: a\nforbids: [tag]":              `line 4: "forbids": the profile also needs tag`,
		"requires: [tag]":                     `say which tag`,
		"keys: actor":                         `add "keyid: url"`,
		"sources: {cover: x}":                 `did you mean covers?`,
		"requests:\n- path: /":                `line 4: "method": a request needs one`,
		"requests:\n- {method: GET, path: a}": `line 4: "path"`,
		"requests:\n- body: {a: 1}":           `line 4: "body": wanted one piece of text`,
		"requests: &r [*r]":                   `wanted keys and values`,
		"---\nname: second":                   `one YAML document`,

		"covers: [x-key]\nrequests:\n- {method: GET, path: /}":    `line 5: "requests": it lacks the header x-key`,
		"requests:\n- {method: GET, path: /, headers: {Host: a}}": `line 4: "Host": it is added when`,
	} {
		_, err := profile.Parse([]byte("name: shop\nalgorithms: [ed25519]\n" + rest))
		require.ErrorContains(t, err, want, rest)
	}
	for text, want := range map[string]string{"": "empty", "- a": "line 1: wanted keys and values", "name: a": `"algorithms"`} {
		_, err := profile.Parse([]byte(text))
		require.ErrorContains(t, err, want, text)
	}
	_, err := profile.Load("upc")
	require.ErrorContains(t, err, "one of activitypub, gnap")
}

func TestViolationsListsEveryDemandThatIsBroken(t *testing.T) {
	input, err := httpsig.ParseInput(`("@method");created=1;expires=2;alg="rsa-pss-sha512"`)
	require.NoError(t, err)
	m := &httpsig.Message{Method: "POST", Target: "/", Header: httpsig.Fields{{Name: "Authorization", Value: "x"}}, Body: []byte("{}")}
	var broken []profile.Demand
	for _, v := range load(t, "gnap").Violations(m, httpsig.Signature{Input: input}, "", time.Now()) {
		broken = append(broken, v.Demand)
	}
	assert.Equal(t, []profile.Demand{
		profile.Covers, profile.CoversIfSent, profile.CoversWithBody, profile.Requires,
		profile.Forbids, profile.Tag, profile.Algorithms, profile.MaxAge, profile.Expires,
	}, broken)
}
