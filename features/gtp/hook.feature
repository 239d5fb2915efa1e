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
    Check the shape before reading members. Any JSON gets a verdict: exit 3 is for text that does not parse.

    @id:no-envelope
    Scenario Outline: The stdin <stdin> is refused
      Given stdin is `<stdin>`
      When the turn is presented
      Then the turn is refused with 428 under GTP-INV-3

      Examples:
        | id           | stdin                                             |
        | null         | null                                              |
        | array        | []                                                |
        | gtp-null     | {"gtp":null}                                      |
        | other-key    | {"envelope":{envelope}}                           |
        | no-fields    | {"gtp":{"method":"POST","path":"/x"}}             |
        | fields-array | {"gtp":{"method":"POST","path":"/x","fields":[]}} |

  Rule: Fields that are not strings are dropped
    Do not turn them into text, and do not fail on them.

    @id:not-a-string
    Scenario: Unsigned fields that are null, a number and an object are dropped
      Given after signing, gtp-principal becomes the JSON value `null`
      And after signing, gtp-authority becomes the JSON value `5`
      And after signing, gtp-commit becomes the JSON value `{"mode":"pause"}`
      When the turn is presented
      Then the turn passes

    @id:signed-as-text
    Scenario: A number does not stand in for the text that was signed
      Given after signing, gtp-version becomes the JSON value `0.4`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

  Rule: Stdin that is not JSON is exit 3
    Parse the whole of stdin as one value, and catch the error.

    @id:not-json
    Scenario Outline: Stdin that is <what> gets no verdict
      Given stdin is `<stdin>`
      When the turn is presented
      Then the turn gets no verdict

      Examples:
        | id        | what                  | stdin             |
        | empty     | empty                 |                   |
        | cut-short | cut short             | {"gtp":{envelope} |
        | trailing  | followed by something | {envelope} x      |

  Rule: No usable substrate is exit 3
    Catch every error in loading it, and never go on with an empty one.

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
    With no GTP_NONCES, keep nonces in a place of your own, such as under XDG_STATE_HOME, or else start from an empty set.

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
    Print compact JSON once, and send logs to stderr. A hold has a refusal body too, and so does a refusal at L0.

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

    @id:stdout-at-l0 @GTP-LEVEL
    Scenario: At L0 the refusal is still printed, and is not enforced
      Given the level is L0
      And its session is "budget-0"
      When the turn is presented
      Then the turn goes ahead
      And the answer has:
        | enforced     | false                  |
        | refusal.code | "GTP_BUDGET_EXHAUSTED" |
        | refusal.rule | "GTP-INV-1"            |

  @GTP-011 @promised @provisional
  Rule: A hook is given no body, and content-digest is still signed
    Put content-digest in the signature base, and compare it with nothing. If its line goes elsewhere than after gtp-commit, say so with --digest-after.

    @id:digest-is-not-compared
    Scenario: A signed digest is not refused for want of a body
      Given its content-digest is `sha-256=:RBNvo1WzZ4oRRq0W9+hknpT7T8If536DEMBg9hyq/4o=:`
      When the turn is presented
      Then the turn passes, or is refused with 401 under GTP-011; ideally it passes

    @id:digest-is-signed @must-with:body
    Scenario: A digest that is added after signing is refused
      Given after signing, content-digest becomes `sha-256=:RBNvo1WzZ4oRRq0W9+hknpT7T8If536DEMBg9hyq/4o=:`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011
