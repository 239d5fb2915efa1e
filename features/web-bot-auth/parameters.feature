Feature: Signature parameters and keys

  Background:
    Given a valid request

  @WBA-PARAMS
  Rule: A signature has created, expires, keyid and the tag web-bot-auth

    Scenario Outline: A signature without <parameter> is refused
      Require the parameter. A check that runs only when it is there is no check.
      Given it has no parameter <parameter>
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id         | parameter | reason                     |
        | no-created | created   | missing-required-parameter |
        | no-expires | expires   | missing-required-parameter |
        | no-keyid   | keyid     | missing-required-parameter |
        | no-tag     | tag       | no-web-bot-auth-candidate  |

    Scenario Outline: A signature tagged <tag> is refused
      Compare the parsed tag for equality. A search of the field's text finds too much.
      Given its parameter tag is `<tag>`
      When it is presented
      Then it is refused (no-web-bot-auth-candidate)
      Examples:
        | id            | tag                                 |
        | directory-tag | "http-message-signatures-directory" |
        | longer-tag    | "web-bot-auth-v2"                   |
        | upper-tag     | "Web-Bot-Auth"                      |

    @id:tag-in-another-parameter
    Scenario: The tag does not count inside another parameter
      Given it has no parameter tag
      And its parameter xtag is `"web-bot-auth"`
      When it is presented
      Then it is refused (no-web-bot-auth-candidate)

    Scenario Outline: A signature whose <parameter> is <type> is refused
      Check the parsed type: created and expires are Integers, and the others are Strings.
      Given its parameter <parameter> is `<value>`
      When it is presented
      Then it is refused (malformed-signature)
      Examples:
        | id              | parameter | type      | value        |
        | token-tag       | tag       | a Token   | web-bot-auth |
        | token-alg       | alg       | a Token   | ed25519      |
        | string-created  | created   | a String  | "{now-5}"    |
        | string-expires  | expires   | a String  | "never"      |
        | decimal-expires | expires   | a Decimal | {now+55}.5   |

  @WBA-PARAMS
  Rule: The other parameters, and the order of all, are the signer's choice

    @id:any-order
    Scenario: Parameters are verified in the order they came in
      Build the last line of the base from the received parameters, not from a fixed list.
      Given its parameters are `tag="web-bot-auth";nonce="{nonce}";alg="ed25519";keyid="{keyid}";expires={now+55};created={now-5}`
      When it is presented
      Then it is accepted

    @id:no-alg
    Scenario: A signature without alg is accepted
      The parameter is optional. Take the algorithm from the key.
      Given it has no parameter alg
      When it is presented
      Then it is accepted

    @id:unknown-parameter
    Scenario: An unknown parameter is signed like the rest
      Parse Signature-Input as a Structured Field. Write a String back with its escapes, and a true Boolean as its name alone.
      Given its parameter note is `"a"`
      When it is presented
      Then it is accepted, if the target is "permissive"
      Given a valid request
      And its parameter note is `"a;expires=1, \"b\" (c)";flag`
      When it is presented
      Then it is accepted

    @id:no-nonce
    Scenario: A signature needs no nonce
      Given it has no parameter nonce
      When it is presented
      Then it is accepted, if the target is "permissive"

  @WBA-KEY
  Rule: keyid is the thumbprint of the signing key, in unpadded base64url

    Scenario Outline: The <place> key of the agent's set is accepted
      Given it is signed by the key "<key>"
      When it is presented
      Then it is accepted
      Examples:
        | id        | place | key        |
        | first-key | first | agent-old  |
        | last-key  | last  | agent-next |

    @id:unknown-key
    Scenario: A key that nobody publishes is refused
      Given it is signed by the key "stranger"
      When it is presented
      Then it is refused (unknown-key)

    Scenario Outline: A signature by <whose> under the agent's keyid is refused
      Only the key that keyid names may be tried.
      Given it is signed by the key "<key>"
      And its parameter keyid is `"{keyid:agent}"`
      When it is presented
      Then it is refused (signature-mismatch)
      Examples:
        | id             | whose                 | key        |
        | borrowed-keyid | a stranger            | stranger   |
        | sibling-keyid  | the agent's other key | agent-next |

    Scenario Outline: A keyid that is <fault> is refused
      Compare keyid with the thumbprint as exact text. Do not decode it, or look it up in an object that inherits names.
      Given its parameter keyid is `"<keyid>"`
      When it is presented
      Then it is refused
      Examples:
        | id              | fault                      | keyid                |
        | padded-keyid    | padded                     | {misspelt:padded}    |
        | short-keyid     | a prefix                   | {misspelt:shortened} |
        | hex-keyid       | in hexadecimal             | {misspelt:hex}       |
        | recased-keyid   | in other letter case       | {misspelt:recased}   |
        | overlong-keyid  | not canonical base64url    | {misspelt:overlong}  |
        | inherited-keyid | a property of every object | constructor          |

    @id:ecdsa @needs:ecdsa @must-with:ecdsa
    Scenario: A P-256 key is found by its thumbprint
      The thumbprint of an EC key hashes crv, kty, x and y, in that order.
      Given the target is not "agentsig"
      And the agent also publishes the key "ecdsa"
      And it is signed by the key "ecdsa"
      And its parameter alg is `"ecdsa-p256-sha256"`
      When it is presented
      Then it is accepted

    @id:rsa @needs:rsa @must-with:rsa
    Scenario: An RSA key is found by its thumbprint
      The thumbprint of an RSA key hashes e, kty and n, in that order.
      Given the target is not "agentsig"
      And the agent also publishes the key "rsa"
      And it is signed by the key "rsa"
      And its parameter alg is `"rsa-pss-sha512"`
      When it is presented
      Then it is accepted

  @WBA-KEY
  Rule: The key decides the algorithm, and that is never HMAC

    Scenario Outline: An Ed25519 signature that says it is <alg> is refused
      A stated alg must be the name that RFC 9421 registers for the key's algorithm: "ed25519".
      Given its parameter alg is `"<alg>"`
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id        | alg            | reason                |
        | wrong-alg | rsa-pss-sha512 | algorithm-mismatch    |
        | jose-alg  | EdDSA          | unsupported-algorithm |

      @should
      Examples: A name in other letter case is not the registered one
        | id          | alg     | reason                |
        | recased-alg | Ed25519 | unsupported-algorithm |

    @id:alg-none
    Scenario: An empty signature whose alg is none is refused
      Given its parameter alg is `"none"`
      And its signature is "empty"
      When it is presented
      Then it is refused (unsupported-algorithm)

    @id:hmac-with-public-key
    Scenario: An HMAC under the public key is refused
      Anyone can make this signature. Never let alg choose how a key is used.
      Given its parameter alg is `"hmac-sha256"`
      And its signature is "an HMAC under the public key"
      When it is presented
      Then it is refused (algorithm-mismatch)
