# GNAP's httpsig proof. The key decides the algorithm: list those that your server takes.
name: gnap
source: GNAP (RFC 9635), section 7.3.1

covers: ["@method", "@target-uri"]
covers-with-body: [content-digest]
covers-if-sent: [authorization]
requires: [created, keyid]
forbids: [alg]
algorithms: [ed25519]
digests: [sha-256] # unless the proof object names another
tag: gnap
max-age: [30s, 720h] # an old signature must be refused, and the limit is each server's own
nonce: once
signatures: any

# The ban on alg is addressed to signers.
should: [forbids]
open: [algorithms, digests]

requests:
  - method: POST
    path: /continue
    headers: {Authorization: GNAP test-token, Content-Type: application/json}
    body: '{"interact_ref":"{id}"}'
  - method: GET
    path: /resource?page=1
    headers: {Authorization: GNAP test-token}
