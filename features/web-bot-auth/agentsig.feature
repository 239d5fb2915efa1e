@WBA-AGENTSIG @observed @needs:agentsig
Feature: The policy of @agentsig/core
  None of this binds another implementation. It runs only with the capability "agentsig".

  Rule: A request has one signature, of its method and target URI, with a nonce

    Background:
      Given a valid request in the Dictionary form

    Scenario Outline: A signature that does not cover <component> is refused
      Given it covers `<components>`
      When it is presented
      Then it is refused (insufficient-coverage)
      Examples:
        | id            | component   | components                             |
        | no-method     | @method     | "@target-uri" {agent}                  |
        | no-target-uri | @target-uri | "@method" "@authority" "@path" {agent} |

    @id:nonce-consumed
    Scenario: The reason for accepting a request is that its nonce was consumed
      When it is presented
      Then it is accepted (nonce-consumed)

    @id:cleartext @on:adapter
    Scenario: A request for an http URL is accepted
      Given its URL is `http://shop.example/items`
      When it is presented
      Then it is accepted

    @id:no-nonce
    Scenario: A signature without a nonce is refused
      Given it has no parameter nonce
      When it is presented
      Then it is refused (nonce-required)

    Scenario Outline: A nonce of <length> bytes is <outcome>
      Given its parameter nonce is `"{pad:<length>}"`
      When it is presented
      Then it is <outcome>
      Examples:
        | id            | length | outcome                 |
        | empty-nonce   | 0      | refused (nonce-invalid) |
        | longest-nonce | 256    | accepted                |
        | long-nonce    | 257    | refused (nonce-invalid) |

    @id:repeated-parameter
    Scenario: A parameter that is given twice is refused, even with one value
      Given after signing, `;tag="web-bot-auth"` in its Signature-Input becomes `;tag="web-bot-auth";tag="web-bot-auth"`
      When it is presented
      Then it is refused (malformed-signature)

    @id:repeated-value-parameter
    Scenario: A parameter that is given twice on a signature's value is refused
      Given after signing, `==:` in its Signature becomes `==:;a;a`
      When it is presented
      Then it is refused (malformed-signature)

    @id:input-alone
    Scenario: A request with only Signature-Input is malformed, not unsigned
      Given after signing, its Signature is removed
      When it is presented
      Then it is refused (malformed-signature)

    @id:two-signatures
    Scenario: Two good signatures are refused
      Given it has a second signature, by the key "other" for "https://other.example"
      When it is presented
      Then it is refused (ambiguous-signatures)

    @id:relabelled
    Scenario: A signature whose label is not its member's name is refused
      Given it has the header `Signature-Agent: agent="https://agent.example"`
      And it covers `"@method" "@target-uri" "signature-agent";key="agent"`
      When it is presented
      Then it is refused (agent-label-mismatch)

    @id:test-key
    Scenario: RFC 9421's test key is refused
      Given the agent also publishes the key "rfc9421-test"
      And it is signed by the key "rfc9421-test"
      When it is presented
      Then it is refused, and called unverified (test-key-disallowed)

    @id:another-site @on:gate
    Scenario: A request that was signed for another site is refused
      Given its URL is `https://elsewhere.example/items`
      When it is presented
      Then it is refused (origin-disallowed)

  Rule: Each fault has its own reason, and is found before the signature is verified

    Scenario Outline: A request with <what> is refused as <reason>
      Given a valid request in the <form> form
      And after signing, `<old>` in its <field> becomes `<new>`
      When it is presented
      Then it is refused, and called <status> (<reason>)
      Examples:
        | id                    | what                              | form       | field           | old          | new                                     | reason                     | status     |
        | covers-signature      | Signature covered                 | Dictionary | Signature-Input | "@method"    | "@method" "signature"                   | unsupported-profile        | unverified |
        | covers-input          | Signature-Input covered           | Dictionary | Signature-Input | "@method"    | "@method" "signature-input"             | unsupported-profile        | unverified |
        | trailer               | a trailer covered                 | Dictionary | Signature-Input | "@method"    | "@method" "expires";tr                  | unsupported-profile        | unverified |
        | legacy-status         | @status beside a legacy agent     | legacy     | Signature-Input | "@method"    | "@method" "@status"                     | unsupported-profile        | unverified |
        | legacy-parameter      | a parameter beside a legacy agent | legacy     | Signature-Input | "@method"    | "@method" "@query-param";name="a"       | unsupported-profile        | unverified |
        | agent-twice           | an agent given twice              | Dictionary | Signature-Agent | .example"    | .example", sig1="https://agent.example" | malformed-agent            | invalid    |
        | agent-parameter-twice | an agent with one parameter twice | Dictionary | Signature-Agent | .example"    | .example";a;a                           | malformed-agent            | invalid    |
        | legacy-and-member     | a member after a legacy agent     | legacy     | Signature-Agent | .example"    | .example", b="https://other.example"    | malformed-agent            | invalid    |
        | type-string           | a type that is no Token           | Dictionary | Signature-Agent | .example"    | .example";type="directory"              | malformed-agent            | invalid    |
        | type-jwks-uri         | the type jwks_uri                 | Dictionary | Signature-Agent | .example"    | .example";type=jwks_uri                 | unsupported-discovery-type | unverified |
        | agent-port            | an agent on another port          | Dictionary | Signature-Agent | .example"    | .example:8443"                          | malformed-agent            | invalid    |
        | agent-http            | an http agent                     | Dictionary | Signature-Agent | https:       | http:                                   | malformed-agent            | invalid    |
        | another-tag           | another tag                       | Dictionary | Signature-Input | web-bot-auth | payments                                | no-web-bot-auth-candidate  | unsigned   |
        | another-alg           | another registered alg            | Dictionary | Signature-Input | ed25519      | rsa-v1_5-sha256                         | algorithm-mismatch         | invalid    |

    Scenario Outline: A signature whose <parameter> is <what> is refused
      Given a valid request in the Dictionary form
      And its parameter <parameter> is `<value>`
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id          | parameter | what                          | value                                         | reason            |
        | short-keyid | keyid     | too short to be a thumbprint  | "AAAA"                                        | invalid-parameter |
        | loose-keyid | keyid     | base64url with spare bits set | "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB" | invalid-parameter |

    Scenario Outline: A signature by <key>, with <alg>, is refused as <reason>
      Given a valid request in the Dictionary form
      And the agent also publishes the key "ecdsa"
      And it is signed by the key "<name>"
      And <step>
      When it is presented
      Then it is refused, and called unverified (<reason>)
      Examples:
        | id                    | key            | name     | alg         | step                                    | reason                |
        | skipped-key           | a P-256 key    | ecdsa    | no alg      | it has no parameter alg                 | unsupported-algorithm |
        | unknown-key-no-alg    | an unknown key | stranger | no alg      | it has no parameter alg                 | unknown-key           |
        | unknown-key-other-alg | an unknown key | stranger | another alg | its parameter alg is `"rsa-pss-sha512"` | unsupported-algorithm |

    @id:expired-forgery
    Scenario: A forged signature that has expired is refused as expired
      Given a valid request
      And it holds from -660 to -600 seconds from now
      And its signature is "all zeros"
      When it is presented
      Then it is refused (signature-expired)

    Scenario Outline: A signature that was created at <created> is refused as <reason>
      Given a valid request
      And its parameter created is `<created>`
      And its parameter expires is `60`
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id               | created | reason             |
        | created-negative | -1      | invalid-time-range |
        | created-zero     | 0       | signature-expired  |

  @on:adapter
  Rule: A request is within limits, and what equals a limit passes

    Background:
      Given a valid request in the Dictionary form

    Scenario Outline: A header of <size> bytes is <outcome>
      Each line counts as its name, its value and four bytes.
      Given it has the header `Host: shop.example`
      And after signing, its X-Padding becomes `{pad:<padding>}`
      When it is presented
      Then it is <outcome>
      Examples:
        | id             | size  | padding | outcome                                         |
        | largest-header | 16384 | 15877   | accepted                                        |
        | large-header   | 16385 | 15878   | refused, and called unverified (resource-limit) |

    Scenario Outline: An agent's URL of <size> bytes, with a path, is refused as <reason>
      Given its agent is `https://agent.example/{pad:<padding>}`
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id            | size | padding | reason          |
        | longest-agent | 2048 | 2026    | malformed-agent |
        | long-agent    | 2049 | 2027    | resource-limit  |

    @id:nonce-quota @needs:replay
    Scenario: A key that has 1,000 live nonces gets no more
      Given 1000 other valid requests are accepted
      When it is presented
      Then it is refused, and called unverified (per-key-quota-exceeded)

    Scenario Outline: A request with <count> signatures is refused as <reason>
      Given it has <count> signatures in all
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id                  | count | reason               |
        | most-signatures     | 16    | ambiguous-signatures |
        | too-many-signatures | 17    | resource-limit       |

  @needs:discovery @on:adapter
  Rule: A fetched set is read in the format of the request's form, and one bad entry sinks it

    Background:
      Given the target is not "draft-01"
      And the site fetches keys from any agent

    Scenario Outline: In the <form> form, a key with <members> is <outcome>
      Given a valid request in the <form> form
      And it is signed by the key "crawler" for "https://crawler.example"
      And "https://crawler.example" serves `{"keys":[{{jwk:crawler},<members>}]}`
      When it is presented
      Then it is <outcome>
      Examples:
        | id                  | form       | members                       | outcome               |
        | set-http-alg        | Dictionary | "alg":"ed25519"               | accepted              |
        | set-jose-alg        | Dictionary | "alg":"EdDSA"                 | refused (unknown-key) |
        | set-free-kid        | Dictionary | "kid":"2027-01"               | refused (unknown-key) |
        | set-signing-only    | Dictionary | "key_ops":["sign"]            | refused               |
        | legacy-set-jose     | legacy     | "alg":"EdDSA","kid":"2027-01" | accepted              |
        | legacy-set-http-alg | legacy     | "alg":"ed25519"               | refused (unknown-key) |

    Scenario Outline: A good key after <what> is <outcome>
      Given a valid request in the Dictionary form
      And it is signed by the key "crawler" for "https://crawler.example"
      And "https://crawler.example" serves `{"keys":[<entries>{{jwk:crawler}}]}`
      When it is presented
      Then it is <outcome>
      Examples:
        | id               | what                            | entries                                           | outcome               |
        | set-x25519       | an X25519 key                   | {"kty":"OKP","crv":"X25519","x":"{keyid:spare}"}, | accepted              |
        | set-unknown-alg  | a P-256 key with an unknown alg | {{jwk:ecdsa},"alg":"future"},                     | accepted              |
        | largest-set      | 63 others                       | {spares:63}                                       | accepted              |
        | large-set        | 64 others                       | {spares:64}                                       | refused (unknown-key) |
        | set-private-key  | a private key                   | {{jwk:spare},"d":"{keyid:spare}"},                | refused (unknown-key) |
        | set-other-primes | a key with oth                  | {{jwk:spare},"oth":[]},                           | refused (unknown-key) |
        | set-secret       | a key of type oct               | {"kty":"oct"},                                    | refused (unknown-key) |
        | set-no-kty       | a key with no type              | {"crv":"Ed25519"},                                | refused (unknown-key) |
        | set-no-x         | a key with no x                 | {"kty":"OKP","crv":"X25519"},                     | refused (unknown-key) |
        | set-short-x      | a key that is too short         | {"kty":"OKP","crv":"Ed25519","x":"AAAA"},         | refused (unknown-key) |
        | set-numeric-kid  | a key whose kid is a number     | {{jwk:spare},"kid":1},                            | refused (unknown-key) |

    @id:set-keys-twice
    Scenario: Of two members called keys, the last one counts
      Given a valid request in the Dictionary form
      And it is signed by the key "crawler" for "https://crawler.example"
      And "https://crawler.example" serves `{"keys":[{{jwk:crawler}}],"keys":1}`
      When it is presented
      Then it is refused (unknown-key)

  @needs:clock,replay @on:adapter
  Rule: A nonce is kept for 330 seconds, however short its signature's life

    Scenario Outline: A new signature with the nonce of <seconds> seconds ago is <outcome>
      Given a valid request
      And it holds from 0 to 60 seconds from now
      When it is presented
      Then it is accepted
      Given <seconds> seconds pass
      And a valid request, with the same nonce
      When it is presented
      Then it is <outcome>
      Examples:
        | id              | seconds | outcome                   |
        | nonce-kept      | 329     | refused (replay-detected) |
        | nonce-forgotten | 330     | accepted                  |

  @needs:clock @on:adapter
  Rule: A signature lasts five minutes at most, and clocks may differ by 30 seconds

    Scenario Outline: A signature from <created> to <expires> seconds from now is <outcome>
      Given a valid request
      And it holds from <created> to <expires> seconds from now
      When it is presented
      Then it is <outcome>
      Examples:
        | id             | created | expires | outcome                      |
        | longest        | 0       | 300     | accepted                     |
        | too-long       | 0       | 301     | refused (lifetime-exceeded)  |
        | no-lifetime    | 0       | 0       | refused (invalid-time-range) |
        | newest         | 30      | 90      | accepted                     |
        | too-new        | 31      | 90      | refused (created-in-future)  |
        | oldest         | -89     | -29     | accepted                     |
        | longest-oldest | -329    | -29     | accepted                     |
        | too-old        | -90     | -30     | refused (signature-expired)  |

  @on:adapter
  Rule: A signer satisfies that policy

    @id:signer
    Scenario: The signed request covers the method and the target URI, and has a nonce
      Given a request to sign for `https://shop.example/`
      When the target signs it
      Then the signed request covers the method and the target URI, and has a nonce

    @id:signer-trailing-slash
    Scenario: An agent with a trailing slash is still a bare origin
      Given a request to sign for `https://shop.example/`
      And the signer's agent is `https://agent.example/`
      When the target signs it
      Then the signed request leads a verifier to the agent's directory

    Scenario Outline: A signer that is given <what> refuses
      Given a request to sign for `https://shop.example/`
      And <step>
      When the target signs it
      Then it is refused
      Examples:
        | id                | what                           | step                                                                                |
        | signer-test-key   | RFC 9421's test key            | the signer's key is "rfc9421-test"                                                  |
        | signer-http-agent | an http agent                  | the signer's agent is `http://agent.example`                                        |
        | signer-has-agent  | a request with Signature-Agent | the request to sign has the header `Signature-Agent: proxy="https://other.example"` |
