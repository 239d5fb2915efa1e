@GTP-004 @promised @must-with:body @on:adapter,gate @provisional
Feature: Bodies
  content-digest is sha-256=:BASE64: and is signed. Giving the verifier a body is optional,
  but a target that checks any body is held to all of these cases.
  A gate may hash the bytes or the parsed JSON, so JSON sent to one is already canonical.

  Background:
    Given a valid turn from "clerk" that uses "cart.add"

  @on:gate
  Rule: A gate protects the body
    Bodies are unprotected: anyone on the path can change what a signed turn acts on. Give the verifier the body, or see --digest-after.

    @id:protected
    Scenario: A body passes with its digest, and only with it
      Given its body is `{"qty":1}`
      And it has no digest
      And the turn has been presented, and is refused under GTP-004
      And a valid turn from "clerk" that uses "cart.add"
      And its body is `{"qty":1}`
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`
      And after signing, its body becomes `{"qty":9}`
      When the turn is presented
      Then the turn is refused under GTP-004

  @needs:body
  Rule: A body with its digest passes
    Hash every byte of the body, undecoded, however it arrives.

    @id:passes
    Scenario Outline: <what> passes
      Given its body is `<body>`
      And its padding is 90000 bytes
      When the turn is presented
      Then the turn passes

      Examples:
        | id        | what                | body                     |
        | json      | A JSON body         | {"qty":1,"sku":"A-1"}    |
        | non-ascii | A body beyond ASCII | {"name":"Zoë {U+1F600}"} |
        | large     | A body of 90 kB     | {"note":"{padding}"}     |

      @on:adapter
      Examples: A library hashes bytes as they are
        | id          | what                | body                   |
        | empty       | An empty body       |                        |
        | uncanonical | JSON given as bytes | {"b": 1.0, "a": 2}{LF} |

      @on:gate @should
      Examples: A gate that takes only JSON may refuse these
        | id              | what          | body              |
        | empty-over-http | An empty body |                   |
        | text-over-http  | Plain text    | {SP}qty=1{CR}{LF} |

    @id:passes-binary @on:adapter
    Scenario: A binary body passes
      Given its body is every byte value
      When the turn is presented
      Then the turn passes

    @id:passes-binary-over-http @on:gate @should
    Scenario: A binary body passes a gate
      Given its body is every byte value
      When the turn is presented
      Then the turn passes

    @id:passes-chunked @on:gate @should
    Scenario: A body sent in chunks passes
      Given its body is `{"qty":1,"sku":"A-1"}`
      And its body is sent in chunks
      When the turn is presented
      Then the turn passes

    @id:passes-json-value @on:adapter @GTP-CANON
    Scenario: A JSON value is hashed with its keys sorted
      Given its body is the JSON value `{"b": {"d": 1, "c": 2}, "a": 3}`, canonically `{"a":3,"b":{"c":2,"d":1}}`
      When the turn is presented
      Then the turn passes

    @id:decides-nothing @on:adapter @GTP-INV-4
    Scenario: What a signed body says does not change the verdict
      Given it uses "refund.send" instead
      And its body is `{"approved":true,"reversibility":"reversible","slug":"cart.add"}`
      When the turn is presented
      Then the turn is held with 423 under GTP-007

  @needs:body
  Rule: A body with a missing or different digest is refused
    Compare the whole field with the digest of the whole body, for every method and verb. A digest that you cannot read is a different one.

    Background:
      Given its body is `{"qty":1}`

    @id:digest-missing
    Scenario: A body with no digest is refused
      Given it has no digest
      When the turn is presented
      Then the turn is refused under GTP-004

    @id:digest-missing-chunked @on:gate
    Scenario: A chunked body with no digest is refused
      Given it has no digest
      And its body is sent in chunks
      When the turn is presented
      Then the turn is refused under GTP-004

    @id:digest-missing-empty @on:adapter
    Scenario: An empty body is a body
      Given its body is ``
      And it has no digest
      When the turn is presented
      Then the turn is refused under GTP-004

    @id:digest-of
    Scenario Outline: The digest of <what> is refused
      Given its digest is of `<other>`
      When the turn is presented
      Then the turn is refused under GTP-004

      Examples:
        | id           | what         | other     |
        | another-body | another body | {"qty":2} |
        | nothing      | no bytes     |           |

    @id:digest
    Scenario Outline: A digest that is <what> is refused
      Given its content-digest is `<digest>`
      When the turn is presented
      Then the turn is refused under GTP-004

      Examples:
        | id              | what                    | digest                                                 |
        | empty           | empty                   |                                                        |
        | no-bytes        | of length zero          | sha-256=::                                             |
        | cut-short       | cut short               | sha-256=:kkON3UJmsycfzr/0kafbfwmV:                     |
        | other-case      | in another letter case  | sha-256=:kkon3ujmsycfzr/0kafbfwmvmyut6cthbpg1lrfzb3q=: |
        | other-algorithm | of an unknown algorithm | md5=:1B2M2Y8AsgTpgAmY7PhCfg==:                         |
        | bytes-swapped   | out of order in 2 bytes | sha-256=:kkON3UJmsycfzr/0kafbCX+VMyut6CTHBPg1lrfzb3Q=: |
        | last-byte       | wrong in its last byte  | sha-256=:kkON3UJmsycfzr/0kafbfwmVMyut6CTHBPg1lrfzb2Q=: |

    @id:changed
    Scenario Outline: A body that is changed after signing is refused on <what>
      Given it uses "<slug>" instead
      And its method is `<method>`
      And after signing, its body becomes `{"qty":9}`
      When the turn is presented
      Then the turn is refused under GTP-004

      Examples:
        | id     | what     | method | slug       |
        | post   | a POST   | POST   | cart.add   |
        | put    | a PUT    | PUT    | cart.add   |
        | patch  | a PATCH  | PATCH  | cart.add   |
        | delete | a DELETE | DELETE | cart.add   |
        | read   | a read   | POST   | stock.read |

    @id:changed-at-the-far-end
    Scenario: A large body that is changed in its last bytes is refused
      Given its body is `{"note":"{padding}","qty":1}`
      And its padding is 90000 bytes
      And after signing, its body becomes `{"note":"{padding}","qty":9}`
      When the turn is presented
      Then the turn is refused under GTP-004

    @id:changed-binary
    Scenario: A byte that is no UTF-8 cannot be swapped for another
      Given its body is `a{0xFE}`
      And its digest is of `a{U+FFFD}`
      When the turn is presented
      Then the turn is refused

    @id:changed-by-whitespace
    Scenario: Text that gains a line break after signing is refused
      Given its body is `qty=1`
      And after signing, its body becomes `qty=1{LF}`
      When the turn is presented
      Then the turn is refused

    @id:changed-json-value @on:adapter
    Scenario: A JSON value that is changed after signing is refused
      Given its body is the JSON value `{"a": {"b": 1}}`, canonically `{"a":{"b":1}}`
      And after signing, its body becomes `{"a": {"b": 2}}`
      When the turn is presented
      Then the turn is refused under GTP-004

    @id:emptied @on:adapter
    Scenario: A body that is emptied after signing is refused
      Given after signing, its body becomes ``
      When the turn is presented
      Then the turn is refused under GTP-004

    @id:removed @on:gate @hardening
    Scenario: A request that names a digest and has no body is refused
      Given after signing, its body is removed
      When the turn is presented
      Then the turn is refused under GTP-004

  @needs:body @GTP-011
  Rule: The digest is signed
    Give content-digest a line in the signature base. Otherwise whoever changes the body can change the digest too.

    Background:
      Given its body is `{"qty":1}`

    @id:rehashed
    Scenario: A new body with its own digest is refused
      Given after signing, its body becomes `{"qty":9}`
      And after signing, content-digest is made to match
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:digest-added
    Scenario: A digest added after signing is refused
      Given it has no digest
      And after signing, content-digest is made to match
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:digest-and-body-removed
    Scenario: The removal of both body and digest is refused
      Given after signing, its body is removed
      And after signing, content-digest is removed
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

  @needs:body @hardening @on:adapter @GTP-CANON
  Rule: A JSON value that has no canonical form has no digest
    Refuse it. Do not go on with whatever the canonicalizer returned beside its error.

    @id:no-canonical-form @must-stop
    Scenario: A value with a key twice does not pass for an empty body
      Given its body is the JSON value `{"qty":9,"qty":1}`, canonically ``
      When the turn is presented
      Then the turn is refused
