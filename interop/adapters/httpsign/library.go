package main

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/yaronf/httpsign"
)

func verify(in input) error {
	request, response, err := in.Message.parse() //nolint:bodyclose // It is held in memory.
	if err != nil {
		return err
	}
	policy, key := in.Policy, in.Keys[0]
	config := httpsign.NewVerifyConfig().SetKeyID(key.ID).SetSchemeFromRequest(in.Message.scheme).
		SetVerifyCreated(policy.MaxAge != 0).SetNotOlderThan(time.Duration(policy.MaxAge) * time.Second).
		SetRejectExpired(policy.Expiry).SetAllowedAlgs(policy.Algorithms)
	if policy.Tag != "" {
		config.SetAllowedTags([]string{policy.Tag})
	}
	required, err := fieldsOf(policy.Coverage)
	if err != nil {
		return err
	}
	verifier, err := key.verifier(config, required)
	if err != nil {
		return err
	}
	schemes := []string{httpsign.DigestSha256, httpsign.DigestSha512}
	if response != nil {
		digests := response.Header.Values("Content-Digest")
		if err := httpsign.VerifyResponse(in.Label, *verifier, response, request); err != nil || !policy.Digest || digests == nil {
			return err
		}
		return httpsign.ValidateContentDigestHeader(digests, &response.Body, schemes)
	}
	if err := httpsign.VerifyRequest(in.Label, *verifier, request); err != nil || !policy.Digest {
		return err
	}
	return httpsign.ValidateContentDigestHeader(request.Header.Values("Content-Digest"), &request.Body, schemes)
}

// lacks returns the type of Structured Field that an error says the library cannot read, if any.
// It knows only Dictionaries, and section 2.1.1 lets it refuse the others.
func lacks(in input, err error) string {
	for name, fieldType := range in.FieldTypes {
		if err != nil && fieldType != "dictionary" && strings.Contains(err.Error(), name+", possibly not a structured field") {
			return fieldType
		}
	}
	return ""
}

func sign(in input) (signatureInput, signature string, err error) {
	request, response, err := in.Message.parse() //nolint:bodyclose // It is held in memory.
	if err != nil {
		return "", "", err
	}
	config := httpsign.NewSignConfig().SetKeyID(in.Params.KeyID).SetSchemeFromRequest(in.Message.scheme).
		SetExpires(in.Params.Expires).SetNonce(in.Params.Nonce).SetTag(in.Params.Tag).SignAlg(in.Params.Alg != "")
	fields, err := fieldsOf(in.Components)
	if err != nil {
		return "", "", err
	}
	signer, err := in.Key.signer(config, fields)
	if err != nil {
		return "", "", err
	}
	if response != nil {
		return httpsign.SignResponse(in.Label, *signer, response, request)
	}
	return httpsign.SignRequest(in.Label, *signer, request)
}

type component struct {
	Name   string
	Params map[string]any
}

func fieldsOf(components []component) (fields httpsign.Fields, err error) {
	for _, c := range components {
		sf, bs, req, tr := c.Params["sf"] != nil, c.Params["bs"] != nil, c.Params["req"] != nil, c.Params["tr"] != nil
		for param := range c.Params {
			switch param {
			case "sf", "bs", "req", "tr", "key", "name":
			default:
				return fields, fmt.Errorf("the library cannot be asked for the parameter %q", param)
			}
		}
		if name, ok := c.Params["name"].(string); ok {
			if name, err = url.QueryUnescape(name); err != nil {
				return fields, err
			}
			fields.AddQueryParamExt(name, false, req, tr)
		} else if member, ok := c.Params["key"].(string); ok {
			fields.AddDictHeaderExt(c.Name, member, false, req, tr)
		} else if sf {
			fields.AddStructuredFieldExt(c.Name, false, req, tr)
		} else {
			fields.AddHeaderExt(c.Name, false, bs, req, tr)
		}
	}
	return fields, nil
}

type key struct {
	ID, Alg, PEM string
	Secret       []byte
}

func (k key) parse(parse func(der []byte) (any, error)) (any, error) {
	block, _ := pem.Decode([]byte(k.PEM))
	if block == nil {
		return nil, nil // a secret
	}
	return parse(block.Bytes)
}

func (k key) verifier(config *httpsign.VerifyConfig, fields httpsign.Fields) (*httpsign.Verifier, error) {
	public, err := k.parse(x509.ParsePKIXPublicKey)
	if err != nil {
		return nil, err
	}
	switch k.Alg {
	case "rsa-pss-sha512":
		return httpsign.NewRSAPSSVerifier(*public.(*rsa.PublicKey), config, fields)
	case "rsa-v1_5-sha256":
		return httpsign.NewRSAVerifier(*public.(*rsa.PublicKey), config, fields)
	case "ecdsa-p256-sha256":
		return httpsign.NewP256Verifier(*public.(*ecdsa.PublicKey), config, fields)
	case "ecdsa-p384-sha384":
		return httpsign.NewP384Verifier(*public.(*ecdsa.PublicKey), config, fields)
	case "ed25519":
		return httpsign.NewEd25519Verifier(public.(ed25519.PublicKey), config, fields)
	}
	return httpsign.NewHMACSHA256Verifier(k.Secret, config, fields)
}

func (k key) signer(config *httpsign.SignConfig, fields httpsign.Fields) (*httpsign.Signer, error) {
	private, err := k.parse(x509.ParsePKCS8PrivateKey)
	if err != nil {
		return nil, err
	}
	switch k.Alg {
	case "rsa-pss-sha512":
		return httpsign.NewRSAPSSSigner(*private.(*rsa.PrivateKey), config, fields)
	case "rsa-v1_5-sha256":
		return httpsign.NewRSASigner(*private.(*rsa.PrivateKey), config, fields)
	case "ecdsa-p256-sha256":
		return httpsign.NewP256Signer(*private.(*ecdsa.PrivateKey), config, fields)
	case "ecdsa-p384-sha384":
		return httpsign.NewP384Signer(*private.(*ecdsa.PrivateKey), config, fields)
	case "ed25519":
		return httpsign.NewEd25519Signer(private.(ed25519.PrivateKey), config, fields)
	}
	return httpsign.NewHMACSHA256Signer(k.Secret, config, fields)
}
