Feature: Names that look alike
  A label, a keyid, a tag and a field's name are each compared whole: never as a pattern, by one end, or as a property of an object.

  Background:
    Given the request `GET /stock?xid=1&ids=2&a.b=3&axb=4` to `https://shop.example`

  @RFC9421-4
  Rule: A label is matched whole
    Parse the Dictionaries. Do not search their text for a label.

    Scenario Outline: A good signature labelled <good> does not stand in for a bad one labelled <chosen>
      Given the signature is labelled "<chosen>"
      And the signature is sent as `Signature-Input: <good>={input}, <chosen>={input}` `Signature: <good>=:{value}:, <chosen>=:{bad-value}:`
      When the message is verified
      Then the signature is invalid

      Examples:
        | id                 | chosen | good  |
        | label-starts-alike | sig1   | sig10 |
        | label-ends-alike   | sig1   | xsig1 |
        | label-shorter      | sig10  | sig1  |
        | label-pattern      | sig.1  | sig-1 |

    Scenario Outline: <claim>
      Given the signature is labelled "constructor"
      And the signature is sent as `Signature-Input: constructor={input}` `Signature: constructor=:{<value>}:`
      When the message is verified
      Then the signature is <verdict>

      Examples:
        | id                  | claim                                               | value     | verdict |
        | label-inherited     | A label may be one that every JavaScript object has | value     | valid   |
        | label-inherited-bad | A bad signature under such a label is still checked | bad-value | invalid |

  @RFC9421-3.2
  Rule: A keyid names the trusted key whose id is the same text

    Scenario Outline: The keyid "<keyid>" is not key-ed25519
      Given the signer's parameters are `;created={now};keyid="<keyid>"`
      When the message is verified
      Then the signature is invalid

      Examples:
        | id               | keyid          |
        | keyid-other-case | KEY-ED25519    |
        | keyid-longer     | key-ed25519-2  |
        | keyid-shorter    | key-ed         |
        | keyid-ends-alike | my-key-ed25519 |
        | keyid-pattern    | key.ed25519    |
        | keyid-fragment   | key-ed25519#2  |
        | keyid-inherited  | constructor    |

  @RFC9421-3.2.1
  Rule: A required tag or component is not met by one that looks like it

    Scenario Outline: The tag "<tag>" is not "shop.eu"
      Given the verifier requires the tag "shop.eu"
      And the signer's parameters are `;created={now};keyid="{keyid}";tag="<tag>"`
      When the message is verified
      Then the signature is invalid

      Examples:
        | id                | tag         |
        | tag-other-case    | Shop.EU     |
        | tag-shorter       | shop        |
        | tag-ends-alike    | workshop.eu |
        | tag-any-character | shop-eu     |
        | tag-empty         |             |

    Scenario Outline: To cover <covered> is not to cover <required>
      Given the header `Date: 1` `X-Date: 1` `Date-Sent: 1`
      And the verifier requires the components `<required>`
      And the signer covers `<covered>: <value>`
      When the message is verified
      Then the signature is invalid

      Examples:
        | id                 | required    | covered                   | value |
        | covers-ends-alike  | "date"      | "x-date"                  | 1     |
        | covers-longer      | "date"      | "date-sent"               | 1     |
        | covers-shorter     | "date-sent" | "date"                    | 1     |
        | covers-query-param | "@query"    | "@query-param";name="xid" | 1     |

  @RFC9421-2.1
  Rule: A field is there only if it was sent, and its value is text
    Keep fields in a real map, and build the base by concatenation. String.replace and printf act on $ and %.

    @id:field-inherited
    Scenario: The absent field constructor is not found in the prototype
      Given the signer covers `"constructor": function Object() { [native code] }`
      When the message is verified
      Then there is no signature base

    Scenario Outline: <claim>
      Given the header `<name>: <value>`
      And the signer covers `"<name>": <value>`
      When the message is verified
      Then the signature is valid

      Examples:
        | id                      | claim                                  | name        | value             |
        | field-named-constructor | A field may be called constructor      | constructor | 1                 |
        | template-characters     | A value may hold what templates act on | note        | $& $1 $$ $' %s %d |

    @id:field-underscore
    Scenario: An underscore in a name is not a hyphen
      Given the header `X_Note: 1`
      And the signer covers `"x-note": 1`
      When the message is verified
      Then there is no signature base

  @RFC9421-2.2.8
  Rule: The name of a query parameter is matched whole

    @id:query-param-namesake
    Scenario: There is no id in xid or ids
      Given the signer covers `"@query-param";name="id": 1`
      When the message is verified
      Then there is no signature base

    @id:query-param-pattern
    Scenario: A dot in a name is a dot
      Given the signer covers `"@query-param";name="a.b": 3`
      When the message is verified
      Then the signature is valid
