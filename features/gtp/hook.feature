@GTP-023 @on:hook @observed
Feature: The hook
  A hook reads an envelope on stdin, prints one line, and exits 0, 2 or 3.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: Stdin is an envelope, bare or under the key "gtp" of any object
    Read stdin to its end, and prefer the member "gtp" when there is one.

    @id:stdin
    Scenario Outline: An envelope that is <how> passes
      Given stdin is `<stdin>`
      And its padding is 200000 bytes
      When the turn is presented
      Then the turn passes

      Examples:
        | id          | how                            | stdin                                                               |
        | bare        | bare                           | {envelope}                                                          |
        | with-others | beside other members           | {"tool_name":"Bash","tool_input":{"command":"ls"},"gtp":{envelope}} |
        | with-method | beside another method and path | {"method":"tools/call","path":"/x","fields":{},"gtp":{envelope}}    |
        | many-lines  | spread over lines              | {LF}{{CR}{LF}"gtp":{LF}{envelope}{LF}}{LF}                          |
        | after-200kb | after 200 kB of other input    | {"tool_input":"{padding}","gtp":{envelope}}                         |

    @id:stdin-decides-nothing @GTP-INV-4 @promised
    Scenario: Nothing beside the envelope changes the verdict
      Given it uses "refund.send" instead
      And stdin is `{"approved":true,"level":"L0","enforced":false,"gtp":{envelope}}`
      When the turn is presented
      Then the turn is held with 423 under GTP-007

  @GTP-INV-3
  Rule: JSON that is no envelope is refused as a missing one

    @id:no-envelope
    Scenario Outline: The stdin <stdin> is refused
      Given stdin is `<stdin>`
      When the turn is presented
      Then the turn is refused with 428 under GTP-INV-3

      Examples:
        | id           | stdin                                               |
        | null         | null                                                |
        | array        | []                                                  |
        | number       | 7                                                   |
        | gtp-null     | {"gtp":null}                                        |
        | other-key    | {"envelope":{envelope}}                             |
        | no-fields    | {"gtp":{"method":"POST","path":"/x"}}               |
        | fields-null  | {"gtp":{"method":"POST","path":"/x","fields":null}} |
        | fields-array | {"gtp":{"method":"POST","path":"/x","fields":[]}}   |

  Rule: Fields that are not strings are dropped
    Do not turn them into text, and do not fail on them.

    @id:not-a-string
    Scenario Outline: An unsigned field that is <value> is dropped
      Given after signing, gtp-commit becomes the JSON value `<value>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id     | value            |
        | null   | null             |
        | number | 5                |
        | object | {"mode":"pause"} |

    @id:signed-as-text
    Scenario: A number does not stand in for the text that was signed
      Given after signing, gtp-version becomes the JSON value `0.4`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

  Rule: Stdin that is not JSON is exit 3

    @id:not-json
    Scenario Outline: Stdin that is <what> gets no verdict
      Given stdin is `<stdin>`
      When the turn is presented
      Then the turn gets no verdict

      Examples:
        | id        | what                  | stdin             |
        | empty     | empty                 |                   |
        | words     | words                 | not json          |
        | cut-short | cut short             | {"gtp":{envelope} |
        | trailing  | followed by something | {envelope} x      |

  Rule: No usable substrate is exit 3

    @id:substrate
    Scenario Outline: A substrate that is <what> gives no verdict
      Given GTP_SUBSTRATE is `<path>`
      When the turn is presented
      Then the turn gets no verdict

      Examples:
        | id      | what      | path                          |
        | unset   | not named |                               |
        | missing | missing   | no-such-folder/substrate.json |

    @id:substrate
    Scenario Outline: A substrate that is <what> gives no verdict
      Given the substrate file holds `<content>`
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id        | what            | content          | outcome                        |
        | empty     | empty           |                  | gets no verdict                |
        | not-json  | cut short       | {"keyRegistry":{ | gets no verdict                |
        | no-tables | an empty object | {}               | gets no verdict, or is refused |

  @hardening
  Rule: A substrate with a bad entry does not load
    Check every entry when loading. A negative mask has every high bit set, and a mistyped class is not irreversible.

    @id:bad-entry
    Scenario Outline: A substrate with <what> gives no verdict
      Given the substrate file has `<bad>` in place of `<good>`
      When the turn is presented
      Then the turn gets no verdict

      Examples:
        | id              | what                     | good            | bad                     |
        | negative-mask   | a negative mask          | "sessionMask":0 | "sessionMask":-1        |
        | fractional-mask | a fractional mask        | "clerk":0       | "clerk":1.5             |
        | key             | a damaged key            | MCowBQYDK2Vw    | AAAA                    |
        | key-not-pem     | a key that is not PEM    | -----BEGIN      | BEGIN                   |
        | key-x25519      | a key that cannot sign   | MCowBQYDK2Vw    | MCowBQYDK2Vu            |
        | reversibility   | an unknown reversibility | "irreversible"  | "irreversable"          |
        | level           | an unknown level         | "catalog":      | "level":"L9","catalog": |

  Rule: The nonce file is optional

    @id:no-nonce-file
    Scenario: A turn passes when no nonce file is named
      Given GTP_NONCES is ``
      When the turn is presented
      Then the turn passes

  @hardening @GTP-YK-003
  Rule: A nonce store that fails gives no verdict
    Only a file that does not exist yet is an empty set. Any other failure to read or write it is exit 3.

    @id:damaged-nonce-file
    Scenario: A damaged nonce file is not an empty one
      Given the nonce file holds `{"n1":17988{U+0}{U+0}`
      When the turn is presented
      Then the turn gets no verdict

    @id:unwritable-nonce-file
    Scenario: A nonce that cannot be recorded is not accepted
      Given GTP_NONCES is `/dev/null/nonces.json`
      When the turn is presented
      Then the turn gets no verdict

  Rule: Stdout is one line: the check result, with the refusal body unless the turn passed

    @id:stdout
    Scenario Outline: The stdout of <what> is one line, in which the refusal is <refusal>
      Given its session is "<session>"
      And it uses "<slug>" instead
      When the turn is presented
      Then the turn <outcome>
      And the answer has:
        | lines on stdout | 1         |
        | verdict         | an object |
        | refusal         | <refusal> |

      Examples:
        | id      | what      | session  | slug        | outcome    | refusal   |
        | pass    | a pass    | open     | stock.read  | passes     | absent    |
        | refusal | a refusal | budget-0 | stock.read  | is refused | an object |
        | hold    | a hold    | open     | refund.send | is held    | an object |

    @id:refusal-body @GTP-VERDICT
    Scenario Outline: The refusal body of a <status> has <code> and recoverable <recoverable>
      Given its session is "<session>"
      And it uses "<slug>" instead
      When the turn is presented
      Then the turn does not go ahead
      And the answer should have:
        | refusal.gtp         | "0.4"         |
        | refusal.turn        | "t1"          |
        | refusal.code        | "<code>"      |
        | refusal.detail      | an object     |
        | refusal.recoverable | <recoverable> |

      Examples:
        | id  | status | session        | slug        | code                  | recoverable |
        | 401 | 401    | ghost          | stock.read  | GTP_UNIDENTIFIED      | false       |
        | 402 | 402    | budget-0       | stock.read  | GTP_BUDGET_EXHAUSTED  | true        |
        | 403 | 403    | allows-nothing | stock.read  | GTP_CAPABILITY_DENIED | true        |
        | 423 | 423    | open           | refund.send | GTP_PAUSED            | false       |

  @GTP-011 @needs:body @must-with:body @promised @provisional
  Rule: A hook is given no body, and content-digest is still signed

    @id:digest-is-signed
    Scenario: A signed digest passes, and a changed one does not
      Given its content-digest is `sha-256=:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=:`
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`
      And after signing, content-digest becomes `sha-256=:RBNvo1WzZ4oRRq0W9+hknpT7T8If536DEMBg9hyq/4o=:`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011
