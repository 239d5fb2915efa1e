# The Universal Commerce Protocol, as of August 2026. It leaves times, nonces and tags to each server.
name: ucp
source: UCP, "Message Signatures"

covers: ["@method", "@authority", "@path"]
covers-with-body: [content-digest, content-type]
covers-with-query: ["@query"]
covers-if-sent: [ucp-agent, idempotency-key, signature-agent]
requires: [keyid]
forbids: [alg]
algorithms: [ecdsa-p256-sha256]
digests: [sha-256]
keys: ucp
signatures: any

# A server may also take P-384, Ed25519 and alg.
open: [algorithms, forbids]
sources:
  covers: &resolution UCP, "Identity Resolution Algorithm"
  covers-with-body: *resolution
  covers-with-query: *resolution
  covers-if-sent: *resolution
  signatures: *resolution

requests:
  - method: POST
    path: /checkout-sessions
    headers: {UCP-Agent: 'profile="{signer}"', Idempotency-Key: "{id}", Request-Id: "{id}", Content-Type: application/json}
    body: '{"line_items":[{"item":{"id":"tea"},"quantity":1}]}'
  - method: GET
    path: /checkout-sessions/1?locale=en
    headers: {UCP-Agent: 'profile="{signer}"', Request-Id: "{id}"}
