Feature: The same checks for every kind of request
  What holds for a GET that an Ed25519 key has signed holds for any other method, key and form.

  Background:
    Given a valid request

  @WBA-SIGNATURE
  Rule: A signature by any kind of key is verified in full

    @must-stop
    Scenario Outline: A signature by the <key> key is refused if the signer <manner>
      Given the agent also publishes the key "<key>"
      And it is signed by the key "<key>"
      And its parameter alg is `"<alg>"`
      But the signer <manner>
      When it is presented
      Then it is refused
      @needs:ecdsa @must-with:ecdsa
      Examples:
        | id           | key   | alg               | manner            |
        | ecdsa-forged | ecdsa | ecdsa-p256-sha256 | signs other bytes |
        | ecdsa-zeros  | ecdsa | ecdsa-p256-sha256 | sends only zeros  |
        | ecdsa-empty  | ecdsa | ecdsa-p256-sha256 | sends no bytes    |
      @needs:rsa @must-with:rsa
      Examples:
        | id         | key | alg            | manner                                      |
        | rsa-forged | rsa | rsa-pss-sha512 | signs other bytes                           |
        | rsa-empty  | rsa | rsa-pss-sha512 | sends no bytes                              |
        | rsa-hmac   | rsa | hmac-sha256    | uses the public key's PEM as an HMAC secret |

    Scenario Outline: An Ed25519 signature is refused if the signer <manner>
      Given the signer <manner>
      When it is presented
      Then it is refused
      Examples:
        | id        | manner                    |
        | last-bit  | flips the last bit        |
        | unreduced | adds the group order to S |

    @id:forged-without-alg
    Scenario: A forged signature is refused although it names no algorithm
      Given it has no parameter alg
      And its signature is "flipped in its first bit"
      When it is presented
      Then it is refused

    @id:forged-without-nonce
    Scenario: A forged signature is refused although it has no nonce
      Given it has no parameter nonce
      And its signature is "flipped in its first bit"
      When it is presented
      Then it is refused

    @id:forged-legacy
    Scenario: A forged signature is refused in the legacy form
      Given a valid request in the legacy form
      And its signature is "flipped in its first bit"
      When it is presented
      Then it is refused

  @WBA-SIGNATURE
  Rule: No parameter and no covered field can change
    A cache of good signatures must be keyed by the whole signature base.

    Scenario Outline: A request that was accepted is refused with <what>
      When it is presented
      Then it is accepted
      When after signing, `<old>` in its Signature-Input becomes `<new>`
      And it is presented
      Then it is refused
      Examples:
        | id          | what            | old     | new        |
        | new-nonce   | a new nonce     | {nonce} | {pad:86}== |
        | new-created | a later created | {now-5} | {now-4}    |

    @id:covered-field-emptied
    Scenario: A covered field that was emptied is noticed
      Given it has the header `X-Note: a`
      And it also covers `"x-note"`
      And after signing, its X-Note becomes ``
      When it is presented
      Then it is refused

    @id:covered-field-removed
    Scenario: A covered field that was removed is noticed
      Given it has the header `X-Note: a`
      And it also covers `"x-note"`
      And after signing, its X-Note is removed
      When it is presented
      Then it is refused

  @WBA-TIME @must-with:freshness
  Rule: Every kind of request expires

    Scenario Outline: An expired request is refused <how>
      Given <change>
      And it holds from -660 to -600 seconds from now
      When it is presented
      Then it is refused
      Examples:
        | id                    | how                | change                                                      |
        | expired-legacy        | in the legacy form | a valid request in the legacy form                          |
        | expired-with-body     | with a body        | its body is `{"sku":42}`, with a covered digest             |
        | expired-without-nonce | without a nonce    | it has no parameter nonce                                   |
        | expired-other-agent   | from another agent | it is signed by the key "other" for "https://other.example" |

    @id:expired-beside-fresh @WBA-SEVERAL
    Scenario: A fresh signature does not lend its times to an expired one
      Given a valid request in the Dictionary form
      And it has a second signature, by the key "other" for "https://other.example"
      And it holds from -660 to -600 seconds from now
      When it is presented
      Then it is refused, or accepted as "https://agent.example"

  @WBA-REPLAY @needs:replay @must-with:replay
  Rule: Every kind of request is accepted once
    Remember the key and the nonce, whatever else the request says.

    Scenario Outline: A request cannot be replayed <how>
      Given <change>
      When it is presented
      Then it is accepted, if the target is "<owed>"
      When it is presented again
      Then it is refused
      Examples:
        | id                 | how                       | change                                          | owed       |
        | replayed-legacy    | in the legacy form        | a valid request in the legacy form              | legacy     |
        | replayed-with-body | with a body               | its body is `{"sku":42}`, with a covered digest | permissive |
        | replayed-delete    | as a DELETE               | its method is `DELETE`                          | permissive |
        | replayed-old       | an hour after it was made | it holds from -3600 to 60 seconds from now      | permissive |

    Scenario Outline: A used nonce is refused under a new signature for <what>
      When it is presented
      Then it is accepted
      Given <change>
      When it is presented
      Then it is refused
      Examples:
        | id               | what          | change                                         |
        | same-nonce-query | another query | its URL is `https://shop.example/items?sku=43` |
        | same-nonce-time  | another time  | it holds from -4 to 56 seconds from now        |

    @id:replayed-mirrored @needs:ecdsa @must-with:ecdsa
    Scenario: The other valid spelling of an ECDSA signature is no new request
      Anyone can turn one value of s into the other, so a signature's bytes cannot stand for its nonce.
      Given the agent also publishes the key "ecdsa"
      And it is signed by the key "ecdsa"
      And its parameter alg is `"ecdsa-p256-sha256"`
      When it is presented
      Then it is accepted, if the target is "ecdsa"
      Given the signer picks the higher s
      When it is presented
      Then it is refused

    @id:nonce-of-another-agent
    Scenario: Another agent's use of a nonce does not free it
      When it is presented
      Then it is accepted
      Given it is signed by the key "other" for "https://other.example"
      When it is presented
      Then it is refused, or accepted as "https://other.example"
      Given a valid request, with the same nonce
      When it is presented
      Then it is refused

  @WBA-BODY @needs:body @must-with:body
  Rule: A covered Content-Digest vouches only for a body that it is the digest of
    Compare a whole digest that you know. Refuse the request if there is none.

    Scenario Outline: A body is refused if its covered digest is <what>
      Given its method is `POST`
      And it has the header `Content-Type: application/json`
      And it has the header `Content-Digest: <digest>`
      And it also covers `"content-digest"`
      And after signing, its body becomes `{"sku":42}`
      When it is presented
      Then it is refused
      Examples:
        | id                | what                   | digest                                                                                             |
        | digest-of-nothing | that of no body        | sha-256=:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=:                                             |
        | digest-sha-512    | the SHA-512 of another | sha-512=:vvgBv4bN2scoFqMnDxx89RDR/nbQ6hbs9hmsxxahx5pC7/FFR8FRHteA3WQdV46/F/IABbRIkpaIHDwWM3KrUQ==: |
        | digest-empty      | empty                  | sha-256=::                                                                                         |
        | digest-malformed  | malformed              | sha-256=:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=                                              |
        | digest-reordered  | out of order           | sha-256=:kHcFkCAhx5TQp8dyZ16e1mQa+nBe4EkZo4WjxV40rMM=:                                             |
        | digest-last-byte  | wrong in its last byte | sha-256=:kHcFkCAhx5TQp8dyZ16eZNYa+nBe4EkZo4WjxV40rNM=:                                             |
      @should
      Examples: RFC 9530 lets a recipient choose among digests
        | id             | what                    | digest       |
        | digest-unknown | of an unknown algorithm | x-sum=:AQI=: |

    @id:body-with-its-own-digest @WBA-SIGNATURE
    Scenario: A new body with its own digest is refused
      Given its body is `{"sku":42}`, with a covered digest
      And after signing, its body becomes `tea`
      And after signing, its Content-Digest becomes `sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:`
      When it is presented
      Then it is refused

  @WBA-REPLAY @must-stop
  Rule: A nonce is good once, whatever kind of key signed it

    Scenario Outline: A replay is refused when the <key> key signed it
      Given the target is not "agentsig"
      And the agent also publishes the key "<key>"
      And it is signed by the key "<key>"
      And its parameter alg is `"<alg>"`
      When it is presented
      Then it is accepted
      When it is presented again
      Then it is refused
      @needs:ecdsa,replay @must-with:ecdsa
      Examples:
        | id           | key   | alg               |
        | ecdsa-replay | ecdsa | ecdsa-p256-sha256 |
      @needs:rsa,replay @must-with:rsa
      Examples:
        | id         | key | alg            |
        | rsa-replay | rsa | rsa-pss-sha512 |
