@GTP-SIGN @on:adapter @observed @must-with:sign
Feature: Signing
  The library signs, and the runner checks the bytes.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: A signer keeps the fields as given, and signs their base
    Sign exactly the base that a verifier builds: do not trim, reorder or drop anything.

    @id:plain
    Scenario: A plain turn is signed
      Given its signature happens to hold both "+" and "/"
      When the library is asked to sign it
      Then its envelope verifies

    @id:all-fields
    Scenario: All ten fields are signed in the protocol's order
      Given it has all ten fields
      When the library is asked to sign it
      Then its envelope verifies

    @id:with
    Scenario Outline: A turn with <what> is signed
      Given its <part> is `<value>`
      When the library is asked to sign it
      Then its envelope verifies

      Examples:
        | id                | what                     | part          | value                  |
        | lower-case-method | its method in lower case | method        | put                    |
        | raw-path          | a query and escapes      | path          | /a//b/../%7e?b=2&a=%20 |
        | empty-field       | an empty field           | gtp-principal |                        |
        | non-ascii         | text beyond ASCII        | gtp-principal | sub="Zoë {U+1F600}"    |
        | uneven-spaces     | uneven spaces            | gtp-principal | sub = "a" ;depth=1     |
        | base64-nonce      | a nonce in base64        | nonce         | a+b/c==                |

    @id:body @needs:body @promised @provisional
    Scenario: A body gets its digest, and that is signed
      Given its body is every byte value
      When the library is asked to sign it
      Then its envelope verifies

    @id:json-value @needs:body @promised @provisional @GTP-CANON
    Scenario: A JSON value gets the digest of its canonical form
      Given its body is the JSON value `{"b": {"d": 1, "c": "<é>"}, "a": 3}`, canonically `{"a":3,"b":{"c":"<é>","d":1}}`
      When the library is asked to sign it
      Then its envelope verifies

  @hardening
  Rule: A signer refuses what would make the base ambiguous
    Refuse a control character in any signed part, and a quote or a semicolon in the nonce.

    @id:line-feed
    Scenario: A field with a line feed is not signed
      Given its gtp-turn is `id=t1{LF}gtp-commit: mode=pause`
      When the library is asked to sign it
      Then the turn is refused

    @id:nonce-with-a-member
    Scenario: A nonce that would read as two members is not signed
      Given its nonce is `a"; tag="b`
      When the library is asked to sign it
      Then the turn is refused

    @id:json-value-ambiguous @needs:body @provisional @GTP-CANON
    Scenario: A JSON value with a key twice is not signed as some other value
      Given its body is the JSON value `{"qty":1,"qty":1}`, canonically `{"qty":1}`
      When the library is asked to sign it
      Then its envelope verifies, or it refuses

  @must-with:base
  Rule: The signature base is these lines, joined by LF
    The method, the path, each field that is present, then three parameters, with no LF at the end.

    @id:base
    Scenario: The base of a turn
      Given its method is `post`
      And its path is `/api/turn?x=1`
      And its gtp-commit is ``
      And its created is `1798880400`
      And its nonce is `n1`
      When the library is asked for its base
      Then it gives `@method: POST{LF}@path: /api/turn?x=1{LF}gtp-version: 0.4{LF}gtp-turn: id="t1"{LF}gtp-driver: type=agent; id="clerk"; keyid="ed25519:clerk"{LF}gtp-session: cred="open"{LF}gtp-capability: service=shop; slug="stock.read"; verb=can_read; bit=1{LF}gtp-commit: {LF}@created: 1798880400{LF}@nonce: n1{LF}@keyid: ed25519:clerk`
