# No standard binds a fediverse server, so these are Mastodon's rules. Age, expires and nonces are each server's own.
name: activitypub
source: Mastodon's documentation, "Security"

covers: ["@method", "@target-uri"]
covers-with-body: [content-digest]
requires: [created, keyid]
algorithms: [rsa-v1_5-sha256]
digests: [sha-256]
keyid: url
keys: actor

# A server may also take Ed25519 and SHA-512.
open: [algorithms, digests]

requests:
  - method: POST
    path: /inbox
    headers: {Content-Type: application/activity+json}
    body: >-
      {"@context":"https://www.w3.org/ns/activitystreams","id":"{signer}/{id}","type":"Follow",
      "actor":"{signer}","object":"https://shop.example/users/shop"}
