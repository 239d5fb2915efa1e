Feature: Structured Fields as components

  Background:
    Given the request `GET /stock` to `https://shop.example`

  @RFC9421-2.1.1
  Rule: With sf, the value is the strict serialization of the field's known type
    Parse the field as the type that the application gives, never by trying each type. Keep Decimals apart from Integers.

    Scenario Outline: <claim>
      Given the header <lines>
      And "example" is known to be a Structured Field <type>
      And the signer covers `"example";sf: <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                    | claim                                         | type       | lines                                | value                   | verdict |
        | sf-list               | A List is spaced strictly                     | List       | `Example: "b",{TAB}( 1  2 );  q=1,a` | "b", (1 2);q=1, a       | valid   |
        | sf-list-repeats       | A List keeps equal members                    | List       | `Example: a,b,a`                     | a, b, a                 | valid   |
        | sf-list-lines         | Lines merge into one List                     | List       | `Example: 2,1` `Example: 3`          | 2, 1, 3                 | valid   |
        | sf-item               | An Item is serialized with its parameters     | Item       | `Example: 042;  b=1;a=?1`            | 42;b=1;a                | valid   |
        | sf-lines              | Lines merge into one Dictionary, unsorted     | Dictionary | `Example: b=1` `Example: a=2`        | b=1, a=2                | valid   |
        | sf-repeated-key       | A repeated key keeps its place and last value | Dictionary | `Example: a=1, b=2, a=3`             | a=3, b=2                | valid   |
        | sf-booleans           | A true member is written bare                 | Dictionary | `Example: a=?1, b=?0, c=?1;p`        | a, b=?0, c;p            | valid   |
        | sf-trailing-zeros     | A Decimal loses trailing zeros                | Dictionary | `Example: a=1.500, b=-0.250`         | a=1.5, b=-0.25          | valid   |
        | sf-whole-decimal      | A whole Decimal keeps one fraction digit      | Dictionary | `Example: a=2.0, b=30.00`            | a=2.0, b=30.0           | valid   |
        | sf-long-integer       | An Integer keeps all 15 digits                | Dictionary | `Example: a=999999999999999,b=-1`    | a=999999999999999, b=-1 | valid   |
        | sf-string             | A String keeps its spaces and escapes         | Dictionary | `Example: a="x,  \"y\"",b=:AQI=:`    | a="x,  \"y\"", b=:AQI=: | valid   |
        | sf-ignored            | The parameter is not ignored                  | Dictionary | `Example: a=1,b=2`                   | a=1,b=2                 | invalid |
        | sf-decimal-as-integer | A Decimal does not pass for an Integer        | Dictionary | `Example: a=2.0`                     | a=2                     | invalid |

    @id:sf-and-plain
    Scenario: A field can be covered both with and without sf
      Given the header `Example: a=1,b=2`
      And "example" is known to be a Structured Field Dictionary
      And the signer covers `"example": a=1,b=2` `"example";sf: a=1, b=2`
      When the message is verified
      Then the signature is valid

    Scenario Outline: <claim>
      Given the header <lines>
      And "example" is known to be a Structured Field <type>
      And the signer covers `"example";sf: <value>`
      When the message is verified
      Then there is no signature base
      Examples:
        | id                | claim                                          | type       | lines               | value    |
        | sf-malformed      | A malformed field is not covered as plain text | Dictionary | `Example: a=1, B=2` | a=1, B=2 |
        | sf-trailing-comma | A malformed field is not repaired              | List       | `Example: a, b,`    | a, b     |
        | sf-other-type     | A field is not read as another type            | Item       | `Example: a, b`     | a, b     |

    @id:sf-unknown-type
    Scenario: The type of an unknown field is not guessed
      Given the header `X-Unheard-Of: a=1,b=2`
      And the signer covers `"x-unheard-of";sf: a=1, b=2`
      When the message is verified
      Then there is no signature base

  @RFC9421-2.1.2
  Rule: With key, the value is one member of a Dictionary, strictly serialized
    Parse all the lines as one Dictionary, and serialize the member with its parameters and without its key.

    Background:
      Given "example" is known to be a Structured Field Dictionary

    Scenario Outline: <claim>
      Given the header <lines>
      And the signer covers <covered>
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                  | claim                                           | lines                         | covered                                        | verdict |
        | key-any-order       | Members are covered in any order                | `Example: a=1, b=2`           | `"example";key="b": 2` `"example";key="a": 1`  | valid   |
        | key-later-line      | A member is found on any line                   | `Example: a=1` `Example: b=2` | `"example";key="b": 2`                         | valid   |
        | key-repeated        | The last of two equal keys counts               | `Example: a=1` `Example: a=2` | `"example";key="a": 2`                         | valid   |
        | key-string          | A String keeps its quotes                       | `Example: b="x, a=1", a="y"`  | `"example";key="a": "y"`                       | valid   |
        | key-falsy           | False and zero are values                       | `Example: a=?0, b=0`          | `"example";key="a": ?0` `"example";key="b": 0` | valid   |
        | key-bare-parameters | A bare member keeps its parameters              | `Example: a; p=1`             | `"example";key="a": ?1;p=1`                    | valid   |
        | key-whole-decimal   | A whole Decimal stays a Decimal                 | `Example: a=2.0`              | `"example";key="a": 2.0`                       | valid   |
        | key-overridden      | A member that a later line overrides is noticed | `Example: a=1` `Example: a=2` | `"example";key="a": 1`                         | invalid |
        | key-parameter-added | A parameter added to the member is noticed      | `Example: a=1;p`              | `"example";key="a": 1`                         | invalid |
        | key-ignored         | The parameter is not ignored                    | `Example: a=1`                | `"example";key="a": a=1`                       | invalid |

      @should
      Examples: The RFC calls this redundant, not wrong
        | id          | claim                            | lines               | covered                   | verdict |
        | key-with-sf | Adding sf to key changes nothing | `Example: a=1, b=2` | `"example";sf;key="a": 1` | valid   |

    Scenario Outline: <claim>
      Given the header <lines>
      And the signer covers <covered>
      When the message is verified
      Then there is no signature base
      Examples:
        | id            | claim                                    | lines               | covered                                       |
        | key-absent    | An absent member is not an empty one     | `Example: a=1`      | `"example";key="b": `                         |
        | key-empty     | An empty key is not the whole field      | `Example: a=1`      | `"example";key="": a=1`                       |
        | key-twice     | A member is covered at most once         | `Example: a=1`      | `"example";key="a": 1` `"example";key="a": 1` |
        | key-malformed | The whole Dictionary must be well formed | `Example: a=1, b=(` | `"example";key="a": 1`                        |
        | key-token     | The key is a String, not a Token         | `Example: a=1`      | `"example";key=a: 1`                          |

      @should
      Examples: The RFC says neither in so many words
        | id                | claim                                   | lines          | covered                                          |
        | key-twice-with-sf | Adding sf to key makes no new component | `Example: a=1` | `"example";key="a": 1` `"example";key="a";sf: 1` |
        | flag-with-value   | A flag has no value                     | `Example: a=1` | `"example";sf="no": a=1`                         |

    @id:key-on-list @should
    Scenario: A List is not read as a Dictionary
      Given the header `Other: a, b`
      And "other" is known to be a Structured Field List
      And the signer covers `"other";key="a": ?1`
      When the message is verified
      Then there is no signature base
