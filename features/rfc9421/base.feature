Feature: The signature base

  Background:
    Given the request `GET /stock` to `https://shop.example`
    And the header `Example: a=1`
    And "example" is known to be a Structured Field Dictionary

  @RFC9421-2.5
  Rule: The base is a line for each component in the listed order, then the signature parameters
    @id:plain
    Scenario: A plainly signed request is valid
      Given the signer covers `"@method": GET`
      When the message is verified
      Then the signature is valid

    @id:listed-order
    Scenario: Components are neither sorted nor grouped
      Given the signer covers `"@path": /stock` `"example": a=1` `"@authority": shop.example`
      When the message is verified
      Then the signature is valid

    @id:longest-list @should
    Scenario: A list may have the 256 members that RFC 8941 obliges a parser to read
      Given the header `Example: b=2`
      And the signer covers `"example": a=1, b=2`
      And the signer covers 255 other fields first
      When the message is verified
      Then the signature is valid

    @id:parameter-added
    Scenario: A parameter that was added to a component after signing is noticed
      Given the signer covers `"example": a=1`
      But the input is sent as `("example";sf);created={now};keyid="{keyid}"`
      When the message is verified
      Then the signature is invalid

    Scenario Outline: A signer that <mistake> is refused
      Given the signer covers `"example": a=1` `"@method": GET`
      But the signer <mistake>
      When the message is verified
      Then the signature is invalid
      Examples:
        | id                 | mistake                               |
        | final-newline      | ends the base with a newline          |
        | crlf               | ends lines with CRLF                  |
        | no-parameters-line | leaves out the parameters line        |
        | label-in-base      | puts the label in the parameters line |
        | sorted-lines       | sorts the lines                       |

  @RFC9421-2.5
  Rule: A repeated, unknown or contradictory component identifier is an error
    Check each identifier before adding its line, even though the signer signed it. Compare parameters in any order.

    Scenario Outline: <claim>
      Given the signer covers <covered>
      When the message is verified
      Then there is no signature base
      Examples:
        | id                        | claim                                                   | covered                                             |
        | derived-twice             | A derived component is covered once                     | `"@method": GET` `"@path": /stock` `"@method": GET` |
        | field-twice               | A field is covered once                                 | `"example": a=1` `"example": a=1`                   |
        | unknown-derived           | An unknown derived name is not empty                    | `"@unheard-of": `                                   |
        | uppercase-derived         | A derived name is case-sensitive                        | `"@METHOD": GET`                                    |
        | unknown-parameter         | An unknown flag on a field is an error                  | `"example";unheard-of: a=1`                         |
        | unknown-parameter-derived | An unknown parameter on a derived component is an error | `"@method";unheard-of="x": GET`                     |
        | name-on-field             | A field takes no name                                   | `"example";name="a": a=1`                           |
        | name-on-path              | Only @query-param takes a name                          | `"@path";name="a": /stock`                          |
        | sf-on-derived             | A derived component takes no sf                         | `"@method";sf: GET`                                 |
        | key-on-derived            | A derived component takes no key                        | `"@method";key="a": GET`                            |
        | bs-on-derived             | A derived component takes no bs                         | `"@method";bs: GET`                                 |
        | tr-on-derived             | A derived component takes no tr                         | `"@method";tr: GET`                                 |
        | bs-over-sf                | With sf beside it, bs does not win                      | `"example";bs;sf: :YT0x:`                           |
        | sf-over-bs                | With bs beside it, sf does not win                      | `"example";sf;bs: a=1`                              |
        | bs-over-key               | With key beside it, bs does not win                     | `"example";bs;key="a": :YT0x:`                      |
        | key-over-bs               | With bs beside it, key does not win                     | `"example";key="a";bs: 1`                           |

    Scenario Outline: <claim>
      Given the signer covers <covered>
      But the signer lists `<listed>`
      When the message is verified
      Then there is no signature base
      Examples:
        | id                  | claim                                             | covered          | listed                        |
        | twice-merged        | A repeated component is not merged into one line  | `"@method": GET` | "@method" "@method"           |
        | parameter-dropped   | An unknown parameter is not dropped from its line | `"example": a=1` | "example";unheard-of          |
        | unknown-skipped     | An unknown derived name is not skipped            | `"@method": GET` | "@method" "@unheard-of"       |
        | token-name          | A component name is a String, not a Token         | `"example": a=1` | example                       |
        | token-name-unquoted | A Token name is not written unquoted either       | `example: a=1`   | example                       |
        | parameters-listed   | @signature-params cannot be listed                | `"@method": GET` | "@method" "@signature-params" |

    @id:parameters-covered
    Scenario: @signature-params cannot have a line of its own
      Given the signer covers `"@signature-params": ("@signature-params");created={now};keyid="{keyid}"`
      When the message is verified
      Then there is no signature base

  @RFC9421-2.2
  Rule: A name that starts with @ is derived, and never read from a field
    Scenario Outline: <claim>
      Given the header `<name>: POST`
      And the signer covers `"<name>": POST`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id                    | claim                                         | name        |
        | field-shadows-derived | A field cannot replace the method             | @method     |
        | field-invents-derived | A field cannot supply an unknown derived name | @unheard-of |
