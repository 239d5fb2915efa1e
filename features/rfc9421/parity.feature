Feature: The same checks for every algorithm, and for responses
  Libraries often have one path for each algorithm, and one each for requests and responses.

  Background:
    Given the request `POST /orders` to `https://shop.example`

  @RFC9421-3.3
  Rule: No algorithm takes a signature that is empty, all zeros or of another length

    Scenario Outline: With <algorithm>, a signature is invalid if the signer <manner>
      Given the signer holds the <algorithm> key
      But the signer <manner>
      When the message is verified
      Then the signature is invalid

      Examples:
        | id                | algorithm         | manner                          |
        | rsa-pss-empty     | rsa-pss-sha512    | sends no bytes                  |
        | rsa-pss-extended  | rsa-pss-sha512    | appends a zero byte             |
        | rsa-v1-5-empty    | rsa-v1_5-sha256   | sends no bytes                  |
        | rsa-v1-5-extended | rsa-v1_5-sha256   | appends a zero byte             |
        | hmac-first-bit    | hmac-sha256       | flips the first bit             |
        | p256-empty        | ecdsa-p256-sha256 | sends no bytes                  |
        | p384-empty        | ecdsa-p384-sha384 | sends no bytes                  |
        | p384-zeros        | ecdsa-p384-sha384 | sends only zeros                |
        | p384-extended     | ecdsa-p384-sha384 | appends a zero byte             |
        | p384-overpadded   | ecdsa-p384-sha384 | pads r and s with one more zero |
        | ed25519-zeros     | ed25519           | sends only zeros                |

  @RFC9421-3.2
  Rule: Every kind of key decides its algorithm, and counts only while it is the trusted one
    Take the algorithm from the key. Cache a parsed key by its bytes, never by its id.

    Scenario Outline: A key of <algorithm> does not sign as <alg> when the signer <manner>
      Given the signer holds the <algorithm> key
      And the signer's parameters are `;created={now};keyid="{keyid}";alg="<alg>"`
      But the signer <manner>
      When the message is verified
      Then the signature is invalid

      Examples:
        | id               | algorithm         | alg               | manner                                      |
        | ed25519-as-hmac  | ed25519           | hmac-sha256       | uses the public key's PEM as an HMAC secret |
        | p256-as-hmac     | ecdsa-p256-sha256 | hmac-sha256       | uses the public key's PEM as an HMAC secret |
        | rsa-v1-5-as-hmac | rsa-v1_5-sha256   | hmac-sha256       | uses the public key's PEM as an HMAC secret |
        | p384-as-p256     | ecdsa-p384-sha384 | ecdsa-p256-sha256 | hashes with SHA-256                         |
        | hmac-as-none     | hmac-sha256       | none              | sends no bytes                              |

    Scenario Outline: A key of <algorithm> does not sign under another algorithm's name
      Given the signer holds the <algorithm> key
      And the signer's parameters are `;created={now};keyid="{keyid}";alg="ed25519"`
      When the message is verified
      Then the signature is invalid

      Examples:
        | id               | algorithm         |
        | hmac-misnamed    | hmac-sha256       |
        | p256-misnamed    | ecdsa-p256-sha256 |
        | rsa-pss-misnamed | rsa-pss-sha512    |

    Scenario Outline: A key of <algorithm> that has been replaced signs nothing
      Given the signer holds the <algorithm> key
      And the verifier has since been given another key with its id
      When the message is verified
      Then the signature is invalid

      Examples:
        | id               | algorithm         |
        | ed25519-replaced | ed25519           |
        | hmac-replaced    | hmac-sha256       |
        | p256-replaced    | ecdsa-p256-sha256 |
        | rsa-pss-replaced | rsa-pss-sha512    |

  @RFC9421-3.2.1
  Rule: An application's requirements bind every kind of key

    Scenario Outline: A signature by <algorithm> that is too old is refused
      Given the signer holds the <algorithm> key
      And the verifier allows an age of 1000 seconds
      And the signer's parameters are `;created={now-1200};keyid="{keyid}"`
      When the message is verified
      Then the signature is invalid

      Examples:
        | id          | algorithm         |
        | hmac-old    | hmac-sha256       |
        | p256-old    | ecdsa-p256-sha256 |
        | rsa-pss-old | rsa-pss-sha512    |

    @id:hmac-uncovered
    Scenario: An HMAC that leaves out a required component is refused
      Given the signer holds the hmac-sha256 key
      And the verifier requires the components `"@method" "@path"`
      When the message is verified
      Then the signature is invalid

  @RFC9421-3.2
  Rule: A response is verified as strictly as a request

    Scenario Outline: A <status> is refused when <change>
      Given a response with status <status>
      And <change>
      When the message is verified
      Then the signature is invalid

      Examples:
        | id                       | status | change                                                                         |
        | response-unsigned        | 200    | the signature is sent as `Other: 1`                                            |
        | response-forged          | 200    | the signer flips the last bit                                                  |
        | response-forged-empty    | 204    | the signer flips the last bit                                                  |
        | response-forged-redirect | 304    | the signer flips the last bit                                                  |
        | response-forged-error    | 503    | the signer flips the last bit                                                  |
        | response-unknown-key     | 200    | the signer's parameters are `;created={now};keyid="unheard-of"`                |
        | response-other-alg       | 200    | the signer's parameters are `;created={now};keyid="{keyid}";alg="hmac-sha256"` |
        | response-twice           | 200    | the signer covers `"@status": 200` `"@status": 200`                            |
        | response-absent-field    | 200    | the signer covers `"@status": 200` `"absent": `                                |

    @RFC9421-3.2.1
    Scenario Outline: A response is refused if the verifier <requirement>, and it has <params>
      Given a response with status 200
      And the verifier <requirement>
      And the signer's parameters are `<params>;keyid="{keyid}"`
      When the message is verified
      Then the signature is invalid

      Examples:
        | id                  | requirement                                | params                               |
        | response-old        | allows an age of 1000 seconds              | ;created={now-1200}                  |
        | response-expired    | refuses expired signatures                 | ;created={now-250};expires={now-200} |
        | response-other-tag  | requires the tag "shop"                    | ;created={now};tag="other"           |
        | response-disallowed | allows only rsa-pss-sha512                 | ;created={now}                       |
        | response-uncovered  | requires the components `"@status" "date"` | ;created={now}                       |

    @id:response-covers-the-requests @RFC9421-3.2.1 @should
    Scenario: The request's field does not count as the response's own, which is required
      Given the header `Date: 1`
      And a response with status 200
      And the header `Date: 2`
      And the verifier requires the components `"date"`
      And the signer covers `"date";req: 1`
      When the message is verified
      Then the signature is invalid

    @id:response-one-bad @RFC9421-3.2.1
    Scenario: Where every signature is required, one bad signature refuses a response
      Given a response with status 200
      And the verifier also trusts a second signer
      And the verifier requires every signature to be valid
      And the signature is sent as `Signature-Input: sig1={input}, sig2={input}` `Signature: sig1=:{value}:, sig2=:{bad-value}:`
      When the message is verified
      Then the signature is invalid

    @id:response-body-removed @RFC9421-7.2.8
    Scenario: A response's body that was removed is noticed
      Given a response with status 200
      And the verifier checks the body against Content-Digest
      And the header `Content-Digest: sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:`
      And the signer covers `"content-digest": sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:`
      When the message is verified
      Then the signature is invalid
