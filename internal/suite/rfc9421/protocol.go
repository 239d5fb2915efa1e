package rfc9421

import (
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The operations.
const (
	OpVerify = "verify"
	OpBase   = "base"
	OpSign   = "sign"
)

// Input is what an adapter is given, for any of the operations.
type Input struct {
	Message forge.Message `json:"message"`
	// Label is that of the signature to verify, to build the base of, or to make.
	Label      string             `json:"label"`
	FieldTypes httpsig.FieldTypes `json:"fieldTypes,omitempty"`

	// Keys are the trusted keys, for verify. The first is the one expected under Label.
	Keys   []adapterKey `json:"keys,omitempty"`
	Policy verifyPolicy `json:"policy,omitzero"`

	// Key, Components and Params say what to sign.
	Key        *adapterKey      `json:"key,omitempty"`
	Components []componentID    `json:"components,omitzero"`
	Params     *signatureParams `json:"params,omitempty"`
}

// Output is an adapter's answer to any of the operations.
type Output struct {
	// OK says that the signature is valid, the base was built, or the message was signed.
	OK     *bool  `json:"ok"`
	Reason string `json:"reason,omitempty"`
	// Base is the answer to base. With the other operations it is optional, and only explains failures.
	Base core.Bytes `json:"base,omitempty"`
	// SignatureInput and Signature are the two field values, labels included, that sign made.
	SignatureInput string `json:"signatureInput,omitempty"`
	Signature      string `json:"signature,omitempty"`
	// Headers are those that sign added beside them, such as Content-Digest. Each replaces any of its name.
	Headers forge.Fields `json:"headers,omitempty"`
}

// adapterKey is a key and the one algorithm that it is configured for.
type adapterKey struct {
	ID  string            `json:"id"`
	Alg httpsig.Algorithm `json:"alg"`
	// PEM is a public key as SPKI or, for signing, a private key as PKCS #8.
	PEM string `json:"pem,omitempty"`
	// Secret is an HMAC key, in base64.
	Secret []byte `json:"secret,omitempty"`
}

// verifyPolicy is what the application requires beyond the RFC. The zero Policy requires nothing.
type verifyPolicy struct {
	// MaxAge is in seconds.
	MaxAge int64 `json:"maxAge,omitempty"`
	// Expiry refuses a signature whose expires parameter has passed.
	Expiry bool `json:"expiry,omitempty"`
	// Coverage lists components that must be covered.
	Coverage   []componentID       `json:"coverage,omitempty"`
	Tag        string              `json:"tag,omitempty"`
	Algorithms []httpsig.Algorithm `json:"algorithms,omitempty"`
	// All requires every signature to be valid, not only the one under the label.
	All bool `json:"all,omitempty"`
	// Digest checks the body against Content-Digest.
	Digest bool `json:"digest,omitempty"`
}

// needs lists the capabilities that enforcing the policy takes.
func (p verifyPolicy) needs() (capabilities []string) {
	for _, member := range []struct {
		set        bool
		capability string
	}{
		{p.MaxAge != 0, "max-age"}, {p.Expiry, "expiry"}, {p.Coverage != nil, "coverage"}, {p.Tag != "", "tag"},
		{p.Algorithms != nil, "algorithms"}, {p.All, "all"}, {p.Digest, "digest"},
	} {
		if member.set {
			capabilities = append(capabilities, member.capability)
		}
	}
	return capabilities
}

// componentID is a component identifier in both the forms that libraries take.
type componentID struct {
	// ID is serialized, such as `"example";key="a"`.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Params holds true for a flag, and a string otherwise.
	Params map[string]json.RawMessage `json:"params"`
}

func componentsOf(identifiers []httpsig.Component) []componentID {
	components := make([]componentID, len(identifiers))
	for i, identifier := range identifiers {
		components[i] = componentID{identifier.String(), identifier.Name, map[string]json.RawMessage{}}
		for _, param := range identifier.Params {
			components[i].Params[param.Name], _ = plainjson.Marshal(param.Value) // every bare item encodes
		}
	}
	return components
}

func identifiersOf(components []componentID) (identifiers []httpsig.Component, err error) {
	identifiers = make([]httpsig.Component, len(components))
	for i, component := range components {
		if identifiers[i], err = httpsig.ParseComponent(component.ID); err != nil {
			return nil, err
		}
	}
	return identifiers, nil
}

// signatureParams are the signature parameters that a signer is asked to send.
type signatureParams struct {
	Created int64  `json:"created,omitempty"`
	Expires int64  `json:"expires,omitempty"`
	KeyID   string `json:"keyid,omitempty"`
	Nonce   string `json:"nonce,omitempty"`
	Alg     string `json:"alg,omitempty"`
	Tag     string `json:"tag,omitempty"`
}

func paramsOf(list httpsig.Params) *signatureParams {
	var p signatureParams
	p.Created, _ = list.Int("created")
	p.Expires, _ = list.Int("expires")
	p.KeyID, _ = list.Text("keyid")
	p.Nonce, _ = list.Text("nonce")
	p.Alg, _ = list.Text("alg")
	p.Tag, _ = list.Text("tag")
	return &p
}

func (p *signatureParams) list() (list httpsig.Params) {
	add := func(name string, value any) {
		if value != "" && value != int64(0) {
			list = append(list, httpsig.Param{Name: name, Value: value})
		}
	}
	add("created", p.Created)
	add("keyid", p.KeyID)
	add("expires", p.Expires)
	add("nonce", p.Nonce)
	add("alg", p.Alg)
	add("tag", p.Tag)
	return list
}

// complete returns a copy of a message with every member that an adapter may rely on.
func complete(m forge.Message) forge.Message {
	m.Headers = append(forge.Fields{}, m.Headers...)
	m.Trailers = append(forge.Fields{}, m.Trailers...)
	m.Body = append(core.Bytes{}, m.Body...)
	if m.Request != nil {
		m.Request = new(complete(*m.Request))
	}
	if m.Status == 0 {
		m.URI = m.AbsoluteURI()
	}
	return m
}
