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
      Then it is refused (test-key-disallowed)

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
      Then it is refused (<reason>)
      Examples:
        | id                    | what                              | form       | field           | old       | new                                     | reason                     |
        | covers-signature      | Signature covered                 | Dictionary | Signature-Input | "@method" | "@method" "signature"                   | unsupported-profile        |
        | covers-input          | Signature-Input covered           | Dictionary | Signature-Input | "@method" | "@method" "signature-input"             | unsupported-profile        |
        | legacy-status         | @status beside a legacy agent     | legacy     | Signature-Input | "@method" | "@method" "@status"                     | unsupported-profile        |
        | legacy-parameter      | a parameter beside a legacy agent | legacy     | Signature-Input | "@method" | "@method" "@query-param";name="a"       | unsupported-profile        |
        | agent-twice           | an agent given twice              | Dictionary | Signature-Agent | .example" | .example", sig1="https://agent.example" | malformed-agent            |
        | agent-parameter-twice | an agent with one parameter twice | Dictionary | Signature-Agent | .example" | .example";a;a                           | malformed-agent            |
        | legacy-and-member     | a member after a legacy agent     | legacy     | Signature-Agent | .example" | .example", b="https://other.example"    | malformed-agent            |
        | type-string           | a type that is no Token           | Dictionary | Signature-Agent | .example" | .example";type="directory"              | malformed-agent            |
        | type-jwks-uri         | the type jwks_uri                 | Dictionary | Signature-Agent | .example" | .example";type=jwks_uri                 | unsupported-discovery-type |

    Scenario Outline: A signature whose <parameter> is <what> is refused
      Given a valid request in the Dictionary form
      And its parameter <parameter> is `<value>`
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id          | parameter | what                          | value                                         | reason            |
        | short-keyid | keyid     | too short to be a thumbprint  | "AAAA"                                        | invalid-parameter |
        | loose-keyid | keyid     | base64url with spare bits set | "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB" | invalid-parameter |

  @needs:clock @on:adapter
  Rule: A signature lasts five minutes at most, and clocks may differ by 30 seconds

    Scenario Outline: A signature from <created> to <expires> seconds from now is <outcome>
      Given a valid request
      And it holds from <created> to <expires> seconds from now
      When it is presented
      Then it is <outcome>
      Examples:
        | id          | created | expires | outcome                      |
        | longest     | 0       | 300     | accepted                     |
        | too-long    | 0       | 301     | refused (lifetime-exceeded)  |
        | no-lifetime | 0       | 0       | refused (invalid-time-range) |
        | newest      | 30      | 90      | accepted                     |
        | too-new     | 31      | 90      | refused (created-in-future)  |
        | oldest      | -89     | -29     | accepted                     |
        | too-old     | -90     | -30     | refused (signature-expired)  |

  @on:adapter
  Rule: A signer satisfies that policy

    @id:signer
    Scenario: The signed request covers the method and the target URI, and has a nonce
      Given a request to sign for `https://shop.example/`
      When the target signs it
      Then the signed request covers the method and the target URI, and has a nonce
