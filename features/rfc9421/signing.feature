Feature: Signing
  The target is given a message, a key, components and parameters. It may reorder the last two and
  add to them. Its signature must verify over the lines given here and the input that it sent.

  Background:
    Given the request `POST /green%20tea?kind=loose+leaf` to `https://shop.example`

  @RFC9421-3.3
  Rule: A signer uses each algorithm exactly as it is registered
    RSA-PSS needs a 64-byte salt, which is rarely the default. ECDSA needs r and s at fixed width, not DER.

    Scenario Outline: It signs with <algorithm>
      Given the signer holds the <algorithm> key
      When the target is asked to sign
      Then it signs that base
      Examples:
        | id       | algorithm         |
        | ed25519  | ed25519           |
        | rsa-pss  | rsa-pss-sha512    |
        | rsa-v1-5 | rsa-v1_5-sha256   |
        | hmac     | hmac-sha256       |
        | p256     | ecdsa-p256-sha256 |
        | p384     | ecdsa-p384-sha384 |

    @id:p256-padding @races
    Scenario: It pads r and s, one of which is short in every 128th signature
      Given the signer holds the ecdsa-p256-sha256 key
      And the header `Example: {nonce}`
      And the signer covers `"example": {nonce}`
      When the target is asked to sign 600 times
      Then it signs that base

  @RFC9421-3.1
  Rule: A signer signs the base of the components and parameters that it is given
    Scenario Outline: It covers <what>
      Given the header `Example: a=1,b=(x y),c` `Twice: b` `Twice: a` `Empty: `
      And the trailer `Example: d`
      And "example" is known to be a Structured Field Dictionary
      And the signer covers <covered>
      When the target is asked to sign
      Then it signs that base
      Examples:
        | id             | what                        | covered                                                                                                                |
        | order          | several derived components  | `"@scheme": https` `"@method": POST` `"@authority": shop.example`                                                      |
        | target         | the target with its escapes | `"@target-uri": https://shop.example/green%20tea?kind=loose+leaf` `"@path": /green%20tea` `"@query": ?kind=loose+leaf` |
        | request-target | the request line's target   | `"@request-target": /green%20tea?kind=loose+leaf`                                                                      |
        | query-param    | a query parameter           | `"@query-param";name="kind": loose%20leaf`                                                                             |
        | lines          | a field of two lines        | `"twice": b, a`                                                                                                        |
        | empty          | an empty field              | `"empty": `                                                                                                            |
        | sf             | a Structured Field          | `"example";sf: a=1, b=(x y), c`                                                                                        |
        | key            | Dictionary members          | `"example";key="c": ?1` `"example";key="b": (x y)`                                                                     |
        | bs             | wrapped lines               | `"twice";bs: :Yg==:, :YQ==:`                                                                                           |
        | tr             | a trailer                   | `"example";tr: d`                                                                                                      |

    Scenario Outline: It derives <what>
      Given the request `<request>` to `<origin>`
      And the signer covers <covered>
      When the target is asked to sign
      Then it signs that base
      Examples:
        | id          | what                           | request | origin                   | covered                          |
        | authority   | a normalized authority         | GET /   | https://SHOP.example:443 | `"@authority": shop.example`     |
        | other-port  | a port that is not the default | GET /   | http://shop.example:443  | `"@authority": shop.example:443` |
        | no-query    | an absent query                | GET /   | https://shop.example     | `"@query": ?`                    |
        | method-case | a method in its own case       | Purge / | https://shop.example     | `"@method": Purge`               |

    @id:response
    Scenario: It covers a response and its request
      Given a response with status 201
      And the signer covers `"@status": 201` `"@method";req: POST`
      When the target is asked to sign
      Then it signs that base

    Scenario Outline: It sends <what>
      Given the signer's parameters are `;created={now};keyid="{keyid}"<more>`
      When the target is asked to sign
      Then it signs that base
      Examples:
        | id             | what                                                  | more                                                         |
        | parameters     | every registered parameter                            | ;expires={now+600};nonce="a+b/cw==";alg="ed25519";tag="shop" |
        | escaped-string | a String with its quotes and backslashes escaped once | ;nonce="a\"b\\\\c"                                           |

    @id:label
    Scenario: It should use the label that it is given, though a signer may choose its own
      Given the signature is labelled "my-sig_2.a"
      When the target is asked to sign
      Then it signs that base

  @RFC9421-3.1
  Rule: A signer makes no signature that a verifier must refuse
    The errors of section 2.5 bind a signer as they do a verifier.

    Scenario Outline: It makes no signature over <what>
      Given the request `GET /stock?a=1&a=2` to `https://shop.example`
      And the header `Example: a=1` `Other: café`
      And "example" is known to be a Structured Field Dictionary
      And the signer lists `<listed>`
      When the target is asked to sign
      Then it refuses, or repairs the request
      Examples:
        | id                  | what                           | listed                  |
        | absent-field        | an absent field                | "absent"                |
        | absent-member       | an absent member               | "example";key="b"       |
        | twice               | a component twice              | "@method" "@method"     |
        | uppercase-name      | an uppercase name              | "Example"               |
        | unknown-derived     | an unknown derived name        | "@unheard-of"           |
        | unknown-parameter   | an unknown component parameter | "example";unheard-of    |
        | repeated-query-name | a repeated query parameter     | "@query-param";name="a" |
        | non-ascii           | a value that is not ASCII      | "other"                 |
        | status-on-request   | the status of a request        | "@status"               |
        | req-on-request      | req in a request               | "@method";req           |

    @id:bad-label
    Scenario: It makes no signature under a label that is not a Dictionary key
      Given the signature is labelled "Sig1"
      When the target is asked to sign
      Then it refuses, or repairs the request

    @id:other-algorithm @should
    Scenario: It makes no signature whose alg is not that of its key
      Given the signer's parameters are `;created={now};keyid="{keyid}";alg="ecdsa-p256-sha256"`
      When the target is asked to sign
      Then it refuses, or repairs the request
