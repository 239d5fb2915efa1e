# Open Payments builds on GNAP, but its SDK sends no tag and no nonce, and its example sends alg.
name: open-payments
source: Open Payments, "Security", and GNAP (RFC 9635), section 7.3.1

covers: ["@method", "@target-uri"]
covers-with-body: [content-digest]
covers-if-sent: [authorization]
requires: [created, keyid]
algorithms: [ed25519]
keys: wallet
max-age: [30s, 720h] # an old signature must be refused, and the limit is each server's own
signatures: any

# A server that is handed a key of another kind has been told to trust it.
should: [algorithms]
sources:
  algorithms: Open Payments, "Security" and "Client keys"
  signatures: GNAP (RFC 9635), section 7.3.1

requests:
  - method: POST
    path: /incoming-payments
    headers: {Authorization: GNAP test-token, Content-Type: application/json}
    body: '{"walletAddress":"{signer}"}'
  - method: GET
    path: /incoming-payments?wallet-address={signer}
    headers: {Authorization: GNAP test-token}
