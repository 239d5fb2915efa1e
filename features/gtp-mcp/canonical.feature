@provisional @promised @GTP-CANON
Feature: Canonical form
  Arguments are hashed as RFC 8785 writes them, which is what JSON.stringify gives with every object's keys sorted.

  Background:
    Given a valid call from "clerk" that uses "cart.add"

  Rule: Keys are sorted at every depth, by UTF-16 code units, and arrays keep their order
    Sort the keys of nested objects too, those inside arrays included. Compare code units: not by locale, and not by UTF-8 bytes.

    @id:order
    Scenario Outline: <what>
      Given its arguments are `<sent>`, canonically `<canonical>`
      When the call is presented
      Then the call passes

      Examples:
        | id         | what                                   | sent                                            | canonical                                       |
        | top        | Top-level keys are sorted              | {"b":1,"a":2}                                   | {"a":2,"b":1}                                   |
        | nested     | Nested keys are sorted                 | {"o":{"b":1,"a":2}}                             | {"o":{"a":2,"b":1}}                             |
        | in-arrays  | Keys inside arrays are sorted          | {"l":[{"b":1,"a":2}]}                           | {"l":[{"a":2,"b":1}]}                           |
        | deep       | Keys are sorted however deep they are  | {"a":{"b":[[[[[[[[{"c":{"z":1,"y":2}}]]]]]]]]}} | {"a":{"b":[[[[[[[[{"c":{"y":2,"z":1}}]]]]]]]]}} |
        | arrays     | Arrays are not sorted                  | {"l":[3,1,2,"b","a"]}                           | {"l":[3,1,2,"b","a"]}                           |
        | capitals   | Capitals come before small letters     | {"a":1,"_":2,"B":3}                             | {"B":3,"_":2,"a":1}                             |
        | prefix     | A key comes before one that extends it | {"a b":1,"ab":2,"a":3,"":4}                     | {"":4,"a":3,"a b":1,"ab":2}                     |
        | accents    | Accented letters come after z          | {"é":1,"z":2}                                   | {"z":2,"é":1}                                   |
        | surrogates | U+1F600 comes before U+FF5E            | {"{U+FF5E}":1,"{U+1F600}":2}                    | {"{U+1F600}":2,"{U+FF5E}":1}                    |
        | unescaped  | Keys are compared unescaped            | {"A":1,"\t":2}                                  | {"\t":2,"A":1}                                  |
        | proto      | A key named __proto__ is kept          | {"o":{"a":1,"__proto__":{"b":2}}}               | {"o":{"__proto__":{"b":2},"a":1}}               |

      @unconfirmed
      Examples: JavaScript lists integer-like keys first, in numeric order
        | id           | what                  | sent                 | canonical            |
        | integer-like | "10" comes before "2" | {"2":1,"10":2,"-":3} | {"-":3,"10":2,"2":1} |

  Rule: There is no whitespace between tokens
    Hash the canonical form, not the text received. Python's json.dumps needs separators=(",", ":").

    @id:form
    Scenario Outline: <what>
      Given its arguments are `<sent>`, canonically `<canonical>`
      When the call is presented
      Then the call passes

      Examples:
        | id         | what                              | sent                                     | canonical                                |
        | whitespace | Whitespace is dropped             | { "a" : [ 1 ,{TAB}2 ] , "b" : " x " }    | {"a":[1,2],"b":" x "}                    |
        | literals   | Null and false are kept           | {"a":null,"b":false,"c":true,"d":[null]} | {"a":null,"b":false,"c":true,"d":[null]} |
        | empties    | Empty values are kept as they are | {"a":{},"b":[],"c":"","d":0}             | {"a":{},"b":[],"c":"","d":0}             |

    @id:form-wide
    Scenario: Arrays and objects side by side are not nested
      Given its arguments are a list of 1100 times `{"a":[]}`
      When the call is presented
      Then the call passes

    @id:form-large
    Scenario: Arguments of 70 kB pass
      Given its arguments are `{"note": "{padding}"}`, canonically `{"note":"{padding}"}`
      And its padding is 70000 bytes
      When the call is presented
      Then the call passes

  Rule: Strings escape only the quote, the backslash and control characters
    Go's encoding/json escapes <, >, & and U+2028. Python's json.dumps escapes all but ASCII. PHP escapes the slash.

    @id:string
    Scenario Outline: <what>
      Given its arguments are `{"s":"<sent>"}`, canonically `{"s":"<canonical>"}`
      When the call is presented
      Then the call passes

      Examples:
        | id             | what                                    | sent                           | canonical                 |
        | html           | HTML is not escaped                     | a {U+3C}b{U+3E} & 'c' = d      | a {U+3C}b{U+3E} & 'c' = d |
        | slash          | A slash is not escaped                  | a/b\/c                         | a/b/c                     |
        | non-ascii      | Text beyond ASCII is not escaped        | Zoë €                          | Zoë €                     |
        | escaped-letter | An escaped letter is written out        | \u0041\u00e9                   | Aé                        |
        | astral         | A surrogate pair is one character       | \ud83d\ude00                   | {U+1F600}                 |
        | separators     | U+2028 and U+2029 are not escaped       | \u2028\u2029                   | {U+2028}{U+2029}          |
        | delete         | DEL is not escaped                      | \u007f                         | {U+7F}                    |
        | short-escapes  | Five controls have short escapes        | \u0008\u0009\u000a\u000c\u000d | \b\t{U+5C}n\f\r           |
        | other-controls | The others have lower-case hexadecimal  | \u0000\u001F                   | \u0000\u001f              |
        | quote          | The quote and the backslash are escaped | \u0022\u005c                   | \"{U+5C}{U+5C}            |
        | decomposed     | Text is not normalised                  | e{U+301}                       | e{U+301}                  |
        | digits         | Digits after an escaped quote are text  | \"9007199254740993             | \"9007199254740993        |

  Rule: Numbers are written as JavaScript writes them
    Parse each number to a double and write its shortest form, with an exponent only below 1e-6 and from 1e21.

    @id:number
    Scenario Outline: <sent> is written <canonical>
      Given its arguments are `{"n":<sent>}`, canonically `{"n":<canonical>}`
      When the call is presented
      Then the call passes

      Examples:
        | id           | sent             | canonical        |
        | negative     | -42              | -42              |
        | price        | 19.99            | 19.99            |
        | million      | 25000000         | 25000000         |
        | largest-safe | 9007199254740991 | 9007199254740991 |

      @unconfirmed
      Examples: Unusual spellings
        | id             | sent                | canonical           |
        | whole-fraction | 1.0                 | 1                   |
        | rounded        | 0.10000000000000001 | 0.1                 |
        | exponent       | 1E2                 | 100                 |
        | minus-zero     | -0                  | 0                   |
        | small          | 1e-6                | 0.000001            |
        | smaller        | 0.0000001           | 1e-7                |
        | large          | 1e21                | 1e+21               |
        | 17-digits      | 0.30000000000000004 | 0.30000000000000004 |

  @on:adapter @must-with:canonicalize
  Rule: A library's canonicalizer gives exactly those bytes
    Follow RFC 8785, and refuse text that is not JSON.

    @id:canonicalize
    Scenario Outline: The canonical form of <what> is <canonical>
      When the library is asked to canonicalize `<text>`
      Then it gives `<canonical>`

      Examples:
        | id     | what            | text                                        | canonical                      |
        | object | a nested object | { "b": [{"d": 1, "c": "\u00e9&"}], "a": 2 } | {"a":2,"b":[{"c":"é&","d":1}]} |
        | array  | an array        | [ 2, 1, { } ]                               | [2,1,{}]                       |
        | string | a lone string   | "\u0041"                                    | "A"                            |

    @id:canonicalize-not-json @should
    Scenario Outline: Text with <what> has no canonical form
      When the library is asked to canonicalize `<text>`
      Then the text is refused

      Examples:
        | id        | what                       | text           |
        | unclosed  | a string that never closes | {"a":"b        |
        | commented | a comment                  | {"a":/* b */1} |

  @on:adapter @GTP-SIGN @must-with:sign-call
  Rule: A signer binds a call to its tool and the canonical form of its arguments
    Sign the tool's method and path, with the digest of the canonical arguments.

    @id:sign
    Scenario Outline: A call with <what> is signed
      Given its arguments are `<sent>`, canonically `<canonical>`
      When the library is asked to sign it
      Then its envelope verifies

      Examples:
        | id      | what            | sent                        | canonical                   |
        | nested  | nested keys     | {"o":[{"b":1,"a":2}],"n":1} | {"n":1,"o":[{"a":2,"b":1}]} |
        | strings | special text    | {"s":"Zoë & co\/"}          | {"s":"Zoë & co/"}           |
        | empty   | empty arguments | {}                          | {}                          |

    @id:sign-absent @unconfirmed
    Scenario: A call with no arguments is signed
      Given it has no arguments
      When the library is asked to sign it
      Then its envelope verifies

    @id:sign-ambiguous @hardening
    Scenario: A call with a key twice is not signed as some other call
      Given its arguments are `{"qty":1,"qty":1}`, canonically `{"qty":1}`
      When the library is asked to sign it
      Then its envelope verifies, or it refuses
