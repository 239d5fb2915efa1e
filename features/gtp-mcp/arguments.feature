@provisional @promised @GTP-004
Feature: Arguments
  A tool never runs on arguments other than those that were signed.

  Background:
    Given a valid call from "clerk" that uses "cart.add"

  Rule: Arguments that were changed after signing are refused
    Hash the whole value, at every depth. Sorting arrays, dropping nulls or listing only top-level keys makes different calls look alike.

    @id:changed
    Scenario Outline: <what> is refused
      Given its arguments are `<signed>`
      And after signing, its arguments become `<sent>`
      When the call is presented
      Then the call is refused under GTP-004

      Examples:
        | id              | what                             | signed                    | sent                               |
        | value           | Another value                    | {"qty":1}                 | {"qty":9}                          |
        | nested          | Another value in a nested object | {"to":{"iban":"A"}}       | {"to":{"iban":"B"}}                |
        | deep            | Another value deep within arrays | {"a":[{"b":[[{"c":1}]]}]} | {"a":[{"b":[[{"c":2}]]}]}          |
        | key-added       | An added key                     | {"qty":1}                 | {"admin":true,"qty":1}             |
        | key-removed     | A removed key                    | {"dryRun":true,"qty":1}   | {"qty":1}                          |
        | key-case        | A key in another letter case     | {"qty":1}                 | {"Qty":1}                          |
        | null-added      | An added null                    | {"qty":1}                 | {"limit":null,"qty":1}             |
        | false-added     | An added false                   | {"qty":1}                 | {"dryRun":false,"qty":1}           |
        | underscore-key  | An added key with an underscore  | {"qty":1}                 | {"_meta":{"admin":true},"qty":1}   |
        | proto-key       | An added key named __proto__     | {"o":{}}                  | {"o":{"__proto__":{"admin":true}}} |
        | array-order     | An array in another order        | {"route":["a","b"]}       | {"route":["b","a"]}                |
        | array-repeat    | An array with a repeat           | {"items":["a"]}           | {"items":["a","a"]}                |
        | array-as-object | An object in place of an array   | {"a":{"0":"x"}}           | {"a":["x"]}                        |
        | number-as-text  | Text in place of a number        | {"qty":1}                 | {"qty":"1"}                        |
        | fraction        | A fraction                       | {"amount":10}             | {"amount":10.0000001}              |
        | large-number    | The next large integer           | {"id":9007199254740990}   | {"id":9007199254740991}            |
        | space-in-text   | A space within text              | {"cmd":"rm /a/b"}         | {"cmd":"rm /a /b"}                 |
        | normalised      | The same letter, decomposed      | {"to":"{U+E9}"}           | {"to":"e{U+301}"}                  |
        | moved-quote     | A member moved into a string     | {"a":"x","b":"y"}         | {"a":"x\",\"b\":\"y"}              |
        | emptied         | An empty object                  | {"dryRun":true}           | {}                                 |

    @id:changed-on-a-read
    Scenario: The arguments of a read are bound too
      Given it uses "stock.read" instead
      And after signing, its arguments become `{"sku":"*"}`
      When the call is presented
      Then the call is refused under GTP-004

    @id:changed-on-a-model
    Scenario: The arguments of a human's model are bound too
      Given a valid call from "owner" that uses "demand.forecast"
      And after signing, its arguments become `{"sku":"*"}`
      When the call is presented
      Then the call is refused under GTP-004

    @id:changed-at-the-far-end
    Scenario: Large arguments that are changed at their end are refused
      Given its arguments are `{"note":"{padding}","qty":1}`
      And its padding is 70000 bytes
      And after signing, its arguments become `{"note":"{padding}","qty":9}`
      When the call is presented
      Then the call is refused under GTP-004

    @id:removed
    Scenario: Arguments that were removed are refused
      Given after signing, its arguments are removed
      When the call is presented
      Then the call is refused under GTP-004

    @id:added
    Scenario: Arguments that were added to a call without any are refused
      Given it has no arguments
      And after signing, its arguments become `{"qty":9}`
      When the call is presented
      Then the call is refused under GTP-004

    @id:added-scalar @on:adapter
    Scenario: Arguments that are no object do not count as absent
      Only a library is asked: the TypeScript SDK answers such a call with an internal error before any guard sees it.

      Given it has no arguments
      And after signing, its arguments become `7`
      When the call is presented
      Then the call is refused

  Rule: A call has a signed digest
    Compare the whole field with the digest of the arguments. A digest that you cannot read is a different one.

    @id:no-digest
    Scenario: Arguments with no digest are refused
      Given it has no digest
      When the call is presented
      Then the call is refused under GTP-004

    @id:digest
    Scenario Outline: A digest that is <what> is refused
      Given its arguments are `{"qty":1}`
      And its content-digest is `<digest>`
      When the call is presented
      Then the call is refused under GTP-004

      Examples:
        | id              | what                    | digest                                                 |
        | empty           | empty                   |                                                        |
        | cut-short       | cut short               | sha-256=:kkON3UJmsycfzr/0kafbfwmV:                     |
        | other-case      | in another letter case  | sha-256=:kkon3ujmsycfzr/0kafbfwmvmyut6cthbpg1lrfzb3q=: |
        | other-algorithm | of an unknown algorithm | md5=:1B2M2Y8AsgTpgAmY7PhCfg==:                         |

    @id:rehashed @GTP-011
    Scenario: New arguments with their own digest are refused
      Given after signing, its arguments become `{"sku":"B-2"}`
      And after signing, content-digest is made to match
      When the call is presented
      Then the call is refused with 401 under GTP-011

    @id:empty
    Scenario: Empty arguments pass
      Given its arguments are `{}`, canonically `{}`
      When the call is presented
      Then the call passes

    @id:absent @unconfirmed
    Scenario: Absent arguments hash as an empty object
      If this server hashes something else for them, say so with --absent-arguments.

      Given it has no arguments
      When the call is presented
      Then the call passes

  @hardening
  Rule: Arguments that two parsers may read differently are refused
    Check the JSON text before it is parsed: a parser keeps one of two equal keys, rounds large integers and repairs bad Unicode, and the next one may choose otherwise.

    @id:ambiguous
    Scenario Outline: Arguments with <what> are refused
      Given its arguments are `<sent>`
      And its digest is of `<read>`
      When the call is presented
      Then the call is refused

      Examples:
        | id                  | what                                    | sent                            | read                    |
        | duplicate-last      | a key twice, signed as the last         | {"qty":9,"qty":1}               | {"qty":1}               |
        | duplicate-first     | a key twice, signed as the first        | {"qty":1,"qty":9}               | {"qty":1}               |
        | duplicate-escaped   | a nested key twice, once escaped        | {"o":{"\u0061":9,"a":1}}        | {"o":{"a":1}}           |
        | past-2-53           | an integer that no double holds         | {"id":9007199254740993}         | {"id":9007199254740992} |
        | past-2-53-fraction  | such an integer with a fraction of zero | {"id":9007199254740993.0}       | {"id":9007199254740992} |
        | past-2-53-round     | a round integer that no double holds    | {"id":100000000000000000000000} | {"id":1e+23}            |
        | overflow            | a number too large for a double         | {"n":1e999}                     | {"n":null}              |
        | lone-surrogate      | half of a surrogate pair                | {"s":"\ud800"}                  | {"s":"{U+FFFD}"}        |
        | lone-surrogate-kept | half a pair, signed as its escape       | {"s":"\ud800"}                  | {"s":"\ud800"}          |
        | invalid-utf-8       | a byte that is no UTF-8                 | {"s":"{0xFF}"}                  | {"s":"{U+FFFD}"}        |

      @must-stop
      Examples:
        | id                  | what                                    | sent                            | read                    |
        | as-no-body          | a key twice, signed as no bytes         | {"qty":9,"qty":1}               |                         |
