Feature: Requirements that an application adds
  None of these is a rule of the RFC until an application asks for it, and then it must be enforced.
  Each scenario runs only against a target that declares the matching capability.

  Background:
    Given the request `POST /orders` to `https://shop.example`

  @RFC9421-3.2.1
  Rule: Limits on time are enforced
    Scenario Outline: <claim>
      Given the verifier <requirement>
      And the signer's parameters are `<times>;keyid="{keyid}"`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id              | claim                                        | requirement                   | times                                 | verdict |
        | young           | A signature within the age limit is valid    | allows an age of 1000 seconds | ;created={now-800}                    | valid   |
        | old             | A signature past the age limit is refused    | allows an age of 1000 seconds | ;created={now-1200}                   | invalid |
        | old-unexpired   | A distant expiry does not lift the age limit | allows an age of 1000 seconds | ;created={now-1200};expires={now+600} | invalid |
        | unexpired       | A signature is valid before it expires       | refuses expired signatures    | ;created={now};expires={now+200}      | valid   |
        | expired         | An expired signature is refused              | refuses expired signatures    | ;created={now-250};expires={now-200}  | invalid |
        | expired-at-zero | An expiry of zero is not an absent one       | refuses expired signatures    | ;created={now};expires=0              | invalid |

      @should
      Examples: Either gets around an age limit without being older than it
        | id      | claim                                  | requirement                   | times                | verdict |
        | ageless | A signature without created is refused | allows an age of 1000 seconds |                      | invalid |
        | future  | A signature from tomorrow is refused   | allows an age of 1000 seconds | ;created={now+86400} | invalid |

  @RFC9421-3.2.1
  Rule: Required components, tags, algorithms and labels are enforced
    Scenario Outline: <claim>
      Given the header `Example: a=1, b=2`
      And "example" is known to be a Structured Field Dictionary
      And the verifier requires the components `"@method" "example"`
      And the signer covers <covered>
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id              | claim                                | covered                                                    | verdict |
        | covered         | More than is required may be covered | `"example": a=1, b=2` `"@path": /orders` `"@method": POST` | valid   |
        | partly-covered  | Every required component is needed   | `"@method": POST` `"@path": /orders`                       | invalid |
        | nothing-covered | An empty list meets no requirement   | nothing                                                    | invalid |

      @should
      Examples: A library may state its requirements by name alone
        | id             | claim                                        | covered                                  | verdict |
        | member-covered | One member does not count as the whole field | `"@method": POST` `"example";key="a": 1` | invalid |

    Scenario Outline: <claim>
      Given the verifier <requirement>
      And the signer's parameters are `;created={now};keyid="{keyid}"<more>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                 | claim                                    | requirement                | more           | verdict |
        | tagged             | The required tag is accepted             | requires the tag "shop"    | ;tag="shop"    | valid   |
        | other-tag          | Another tag is refused                   | requires the tag "shop"    | ;tag="shop-2"  | invalid |
        | untagged           | No tag is refused                        | requires the tag "shop"    |                | invalid |
        | allowed            | An allowed algorithm is accepted         | allows only ed25519        | ;alg="ed25519" | valid   |
        | disallowed         | Another algorithm is refused             | allows only rsa-pss-sha512 | ;alg="ed25519" | invalid |
        | disallowed-unnamed | It is refused when only the key names it | allows only rsa-pss-sha512 |                | invalid |

    @id:other-label @needs:label
    Scenario: A signature under another label does not stand in for the chosen one
      Given the signature is sent as `Signature-Input: sig2={input}` `Signature: sig2=:{value}:`
      When the message is verified
      Then the signature is invalid

  @RFC9421-3.2.1
  Rule: Where every signature is required, one bad signature refuses the message
    Scenario Outline: <claim>
      Given the verifier also trusts a second signer
      And the verifier requires every signature to be valid
      And the signature is sent as `Signature-Input: <inputs>` `Signature: <values>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id            | claim                                        | inputs                            | values                                    | verdict |
        | all-good      | Two good signatures are valid                | sig1={input}, sig2={second-input} | sig1=:{value}:, sig2=:{second-value}:     | valid   |
        | bad-then-good | A good one does not hide a bad one before it | sig1={input}, sig2={second-input} | sig1=:{bad-value}:, sig2=:{second-value}: | invalid |
        | good-then-bad | A good one does not hide a bad one after it  | sig2={second-input}, sig1={input} | sig2=:{second-value}:, sig1=:{bad-value}: | invalid |

  @RFC9421-7.2.8
  Rule: Where the body is checked, it must match the covered Content-Digest
    Background:
      Given the verifier checks the body against Content-Digest

    Scenario Outline: <claim>
      Given the body is `<body>`
      And the header `Content-Digest: <digest>`
      And the signer covers `"content-digest": <digest>`
      When the message is verified
      Then the signature is <verdict>
      Examples: The digests are those of "tea"
        | id                   | claim                                 | body | digest                                                                                             | verdict |
        | digest-sha-256       | A SHA-256 digest is understood        | tea  | sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:                                             | valid   |
        | digest-sha-512       | A SHA-512 digest is understood        | tea  | sha-512=:vvgBv4bN2scoFqMnDxx89RDR/nbQ6hbs9hmsxxahx5pC7/FFR8FRHteA3WQdV46/F/IABbRIkpaIHDwWM3KrUQ==: | valid   |
        | body-swapped         | Another body is noticed               | tee  | sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:                                             | invalid |
        | body-swapped-sha-512 | Another body is noticed by SHA-512    | tee  | sha-512=:vvgBv4bN2scoFqMnDxx89RDR/nbQ6hbs9hmsxxahx5pC7/FFR8FRHteA3WQdV46/F/IABbRIkpaIHDwWM3KrUQ==: | invalid |
        | body-removed         | A removed body is noticed             |      | sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:                                             | invalid |
        | digest-malformed     | A malformed field vouches for nothing | tee  | sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=                                              | invalid |
        | digest-reordered     | The order of a digest's bytes counts  | tea  | sha-256=:qfdNHsNuvesto/blhoCQKs0tILPcynti9gMEsdPZ70I=:                                             | invalid |
        | digest-last-byte     | A digest's last byte counts           | tea  | sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ71I=:                                             | invalid |

      @should
      Examples: RFC 9530 lets a recipient choose among digests
        | id                    | claim                                              | body | digest                                                                 | verdict |
        | digest-beside-unknown | An unknown algorithm beside a known one is ignored | tea  | x-sum=:AQI=:, sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:   | valid   |
        | digest-only-unknown   | An unknown algorithm alone vouches for nothing     | tea  | x-sum=:AQI=:                                                           | invalid |
        | digest-one-wrong      | A wrong digest beside a right one is noticed       | tea  | sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:, sha-512=:AQI=: | invalid |

    @should
    Scenario Outline: <claim>
      Only what the signature covers vouches for the body.

      Given the body is `tea`
      And the header `Content-Digest: <header>`
      And the trailer `Content-Digest: <trailer>`
      And "content-digest" is known to be a Structured Field Dictionary
      And the signer covers <covered>
      When the message is verified
      Then the signature is <verdict>
      @must-stop
      Examples:
        | id                      | claim                                            | header                                                               | trailer        | covered                                                                                                          | verdict |
        | digest-member           | A digest may be covered as one member            | sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:               | x-sum=:AQI=:   | `"content-digest";key="sha-256": :qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:`                                 | valid   |
        | digest-member-wrong     | A wrong digest is noticed as a member            | sha-256=:AQI=:                                                       | x-sum=:AQI=:   | `"content-digest";key="sha-256": :AQI=:`                                                                         | invalid |
        | digest-member-uncovered | A member that is not covered vouches for nothing | x-sum=:AQI=:, sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=: | x-sum=:AQI=:   | `"content-digest";key="x-sum": :AQI=:`                                                                           | invalid |
        | digest-trailer-wrong    | A wrong trailer is noticed beside a right header | sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:               | sha-256=:AQI=: | `"content-digest": sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:` `"content-digest";tr: sha-256=:AQI=:` | invalid |

    @id:digest-of-request @should
    Scenario: The request's digest is not held against the response's body
      Given the body is `tea`
      And the header `Content-Digest: sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:`
      And a response with status 200
      And the body is `sold`
      And the header `Content-Digest: sha-256=:pv/8zy2V4gt3m+VodvF0B2WG/ta27O9ysOugzocjN1Q=:`
      And the signer covers `"@status": 200` `"content-digest": sha-256=:pv/8zy2V4gt3m+VodvF0B2WG/ta27O9ysOugzocjN1Q=:` `"content-digest";req: sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:`
      When the message is verified
      Then the signature is valid
