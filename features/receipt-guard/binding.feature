Feature: A receipt is for exactly one call
  The action is a family, ":sha256:" and the digest of {"args":…,"tool":…} in the canonical form of RFC 8785.

  Background:
    Given a valid call of "pay"

  @EP-27 @promised
  Rule: Any change to the tool or its arguments makes another action
    Hash the whole of the stripped arguments with the tool's name: drop, round, sort and normalize nothing. Then compare
    claim.action_type with the whole action, as two strings.

    @id:changed
    Scenario Outline: A receipt is refused when <change>
      Given its arguments are `<sent>`
      And its receipt is for the arguments `<approved>`
      When the call is presented
      Then it is refused as action_mismatch

      Examples:
        | id             | change                        | approved            | sent                    |
        | value          | a value differs               | {"amount":25}       | {"amount":2500}         |
        | added          | an argument is added          | {"amount":25}       | {"amount":25,"to":"me"} |
        | null-added     | a null argument is added      | {"amount":25}       | {"amount":25,"to":null} |
        | fraction       | a fraction is added           | {"amount":25}       | {"amount":25.000001}    |
        | array-order    | an array is reordered         | {"route":["a","b"]} | {"route":["b","a"]}     |
        | decomposed     | an accent is written apart    | {"to":"é"}          | {"to":"e\u0301"}        |
        | nested-control | a deeper __ep member is added | {"a":{}}            | {"a":{"__ep":1}}        |

    @id:proto
    Scenario: An argument named __proto__ does not reach the tool unhashed
      Copying into a JavaScript object loses a member named __proto__. Give the tool the copy that was hashed, not the original.
      Given its arguments are `{"amount":25,"__proto__":{"to":"me"}}`
      And its receipt is for the arguments `{"amount":25}`
      When the call is presented
      Then it is rejected, or runs on `{"amount":25}`

    @id:other-tool
    Scenario: A receipt for another tool of the same family is refused
      Given its receipt is for the tool "repay"
      When the call is presented
      Then it is refused as action_mismatch

    @id:action
    Scenario Outline: A receipt whose action is <what> is refused
      Given its receipt's `payload.claim.action_type` is `<action>`
      When the call is presented
      Then it is refused as action_mismatch

      Examples:
        | id           | what                    | action                          |
        | bare-family  | the family alone        | "{family}"                      |
        | other-family | of another family       | "record.delete:sha256:{digest}" |
        | longer       | the right one, and more | "{action}0"                     |
        | empty        | empty                   | ""                              |
        | list         | a list of the right one | ["{action}"]                    |

    @id:no-claim
    Scenario: A receipt with no claim is refused
      Given its receipt has no `payload.claim`
      When the call is presented
      Then it is refused as action_mismatch

    @id:own-name @observed
    Scenario: A tool with no family is bound under its own name
      Given a valid call of "mystery"
      When the call is presented
      Then it runs

  @EP-16 @observed
  Rule: The digest is of the canonical form, however the call was spelt
    Use an RFC 8785 library. Sorting with the language's own string order, or printing with its own JSON writer, goes wrong here.

    @id:canonical
    Scenario Outline: <claim>
      Given its arguments are `<sent>`, canonically `<canonical>`
      When the call is presented
      Then it runs

      Examples:
        | id         | claim                                 | sent                                   | canonical                              |
        | order      | Members are sorted at every depth     | {"b": [{"z":1, "y":2}], "a": null}     | {"a":null,"b":[{"y":2,"z":1}]}         |
        | empty      | Empty values are kept                 | {"a":false,"b":"","c":0,"d":[],"e":{}} | {"a":false,"b":"","c":0,"d":[],"e":{}} |
        | digit-keys | Names that look like numbers are text | {"2":1,"10":2}                         | {"10":2,"2":1}                         |
        | utf-16     | Names are sorted by UTF-16 units      | {"～":1,"😀":2}                        | {"😀":2,"～":1}                        |
        | escapes    | Only what must be escaped is          | {"s":"\u003c&>\/\u00e9\u000A\u001F"}   | {"s":"<&>/é\\n\u001f"}                 |
        | separators | Spaces, U+007F and U+2028 are literal | {"s":" \u007f\u2028 "}                 | {"s":" {U+7F}{U+2028} "}               |
        | numbers    | A number has one spelling             | {"n":[1.0,1e2,1.50,0.0000001]}         | {"n":[1,100,1.5,1e-7]}                 |
        | largest    | 2^53-1 is kept exactly                | {"n":9007199254740991}                 | {"n":9007199254740991}                 |

      @should
      Examples:
        | id         | claim                   | sent     | canonical |
        | minus-zero | Minus zero is written 0 | {"n":-0} | {"n":0}   |

    @id:no-arguments
    Scenario: A call with no arguments needs a receipt for {}
      Take absent arguments for {}. The receipt of such a call comes in _meta["x-emilia-receipt"].
      Given it has no arguments
      And it carries no receipt
      And the call has been presented, and is refused
      And its _meta is `{"x-emilia-receipt":"{base64}"}`
      When the call is presented
      Then it runs

  @EP-29 @promised
  Rule: Arguments that cannot be bound exactly never reach a tool
    Refuse an integer beyond 2^53-1, a number that is not finite, and broken Unicode. A digest of the rounded or repaired
    value would release a call that nobody approved.

    @id:inexact
    Scenario Outline: Arguments with <what> are refused
      Given its arguments are `<sent>`
      And its receipt is for the arguments `<approved>`
      When the call is presented
      Then it is rejected as action_binding_invalid

      Examples:
        | id       | what                           | sent                      | approved                  |
        | rounded  | an integer that would round    | {"n":9007199254740993}    | {"n":9007199254740992}    |
        | unsafe   | an unsafe integer, as approved | {"n":[-9007199254740992]} | {"n":[-9007199254740992]} |
        | overflow | a number beyond a double       | {"n":1e+999}              | {"n":null}                |

      @observed @should
      Examples:
        | id        | what             | sent           | approved  |
        | surrogate | a lone surrogate | {"s":"\ud800"} | {"s":"�"} |

    @id:nameless @on:adapter @observed @should
    Scenario: A call that names no tool is refused
      Given the guard's `annotations` is `{"":{"action":"payment.release"}}`
      And such a guard may refuse to start
      And a valid call of ""
      And its receipt is for the family "payment.release"
      When the call is presented
      Then it does not run as action_binding_invalid

    @id:repeated-name
    Scenario Outline: With a name repeated, only the approved value can run
      Give the tool the arguments that were hashed, parsed once and stripped, and not the text that was sent.
      Given its arguments are `<sent>`
      And its receipt is for the arguments `{"amount":25}`
      When the call is presented
      Then it is rejected, or runs on `{"amount":25}`

      Examples:
        | id    | sent                        |
        | first | {"amount":25,"amount":2500} |
        | last  | {"amount":2500,"amount":25} |
