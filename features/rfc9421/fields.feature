Feature: HTTP fields as components
  Text between backticks is exact. {TAB}, {CR} and {LF} stand for those characters.
  "The signer covers" gives the lines of the signature base as the signer wrote them, right or wrong.

  Background:
    Given the request `GET /stock` to `https://shop.example`

  @RFC9421-2.1
  Rule: A field's value is its lines, trimmed and unfolded, joined in order by a comma and a space
    Read every line of the field, not only the first or the last, and leave what is inside each line alone.

    Scenario Outline: <claim>
      Given the header <lines>
      And the signer covers `"example": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples: Right values
        | id                | claim                                       | lines                                  | value           | verdict |
        | plain             | One line is covered as it stands            | `Example: tea`                         | tea             | valid   |
        | name-case         | A field is found in any letter case         | `eXAMPLE: tea`                         | tea             | valid   |
        | value-case        | A value keeps its letter case               | `Example: Green TEA`                   | Green TEA       | valid   |
        | outer-tabs        | Outer tabs are stripped like spaces         | `Example: {TAB} tea {TAB}`             | tea             | valid   |
        | inner-spaces      | Inner spaces are kept                       | `Example: green   tea`                 | green   tea     | valid   |
        | inner-tab         | An inner tab is kept                        | `Example: green{TAB}tea`               | green{TAB}tea   | valid   |
        | inner-comma       | A comma within a line gains no space        | `Example: a,b`                         | a,b             | valid   |
        | punctuation       | Quotes and escapes are not touched          | `Example: "a\"b" %41 ~: c`             | "a\"b" %41 ~: c | valid   |
        | outermost-ascii   | The first and last visible characters count | `Example: !~`                          | !~              | valid   |
        | unsorted-lines    | Lines keep their order                      | `Example: c` `Example: a` `Example: b` | c, a, b         | valid   |
        | equal-lines       | Equal lines are all kept                    | `Example: a` `Example: a`              | a, a            | valid   |
        | scattered-lines   | Lines apart and in other cases are one      | `example: b` `Other: x` `EXAMPLE: a`   | b, a            | valid   |
        | each-line-trimmed | Each line is trimmed before joining         | `Example: a  ` `Example:   b`          | a, b            | valid   |
        | empty-line        | An empty line keeps its place               | `Example: a` `Example: ` `Example: b`  | a, , b          | valid   |
        | folds             | Every fold becomes one space                | `Example: a{CR}{LF}{TAB}b{CR}{LF}   c` | a b c           | valid   |
        | longer-name       | A longer name is another field              | `Example-Two: b` `Example: a`          | a               | valid   |
      Examples: Wrong values
        | id               | claim                                    | lines                     | value     | verdict |
        | changed          | A changed value is noticed               | `Example: coffee`         | tea       | invalid |
        | changed-case     | A change of letter case is noticed       | `Example: TEA`            | tea       | invalid |
        | spaces-collapsed | Inner spaces are not collapsed           | `Example: green   tea`    | green tea | invalid |
        | line-appended    | A line added after the signed one counts | `Example: a` `Example: b` | a         | invalid |
        | line-prepended   | A line added before it counts too        | `Example: b` `Example: a` | a         | invalid |
        | bare-comma       | Lines are not joined by a comma alone    | `Example: a` `Example: b` | a,b       | invalid |

    @id:token-name
    Scenario: A field name may hold any token character
      Given the header `X_b3.Trace~1: 7`
      And the signer covers `"x_b3.trace~1": 7`
      When the message is verified
      Then the signature is valid

    @id:digest-as-sent
    Scenario: Content-Digest is covered as it was sent, and not worked out from the body
      Given the request `POST /orders` to `https://shop.example`
      And the body is `tea`
      And the header `Content-Digest: sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:,sha-512=:vvgBv4bN2scoFqMnDxx89RDR/nbQ6hbs9hmsxxahx5pC7/FFR8FRHteA3WQdV46/F/IABbRIkpaIHDwWM3KrUQ==:`
      And the signer covers `"content-digest": sha-256=:qfdNHsNuvesto/blhoCQzSotILPcynti9gMEsdPZ70I=:,sha-512=:vvgBv4bN2scoFqMnDxx89RDR/nbQ6hbs9hmsxxahx5pC7/FFR8FRHteA3WQdV46/F/IABbRIkpaIHDwWM3KrUQ==:`
      When the message is verified
      Then the signature is valid

    @id:uncovered-field @should
    Scenario: A field that is not covered is not examined
      Given the header `Example: tea` `Other: café`
      And the signer covers `"example": tea`
      When the message is verified
      Then the signature is valid

  @RFC9421-2.1
  Rule: A component name is lowercase, and its field is present and ASCII
    Stop with an error. Do not lowercase the name, put a default in the field's place, or pass its bytes through.

    Scenario Outline: <claim>
      Given the header <lines>
      And the signer covers <covered>
      When the message is verified
      Then there is no signature base
      Examples:
        | id              | claim                                       | lines                           | covered                           |
        | uppercase-name  | An uppercase name is an error               | `Example: tea`                  | `"Example": tea`                  |
        | absent-as-empty | An absent field is not an empty one         | `Other: tea`                    | `"example": `                     |
        | absent-as-text  | An absent field is not the word "undefined" | `Other: tea`                    | `"example": undefined`            |
        | absent-length   | An absent Content-Length is not zero        | `Other: tea`                    | `"content-length": 0`             |
        | non-ascii       | A value that is not ASCII is an error       | `Example: café`                 | `"example": café`                 |
        | newline         | A newline cannot forge a line of the base   | `Example: a{LF}"@method": POST` | `"example": a{LF}"@method": POST` |

      @should
      Examples: No HTTP parser lets these through
        | id              | claim                                          | lines                          | covered               |
        | bare-crlf       | A line break with no blank after it is no fold | `Example: a{CR}{LF}b`          | `"example": a b`      |
        | empty-line-fold | An empty line is no fold                       | `Example: a{CR}{LF}{CR}{LF} b` | `"example": a  b`     |
        | delete          | A control character is an error                | `Example: a{U+7F}b`            | `"example": a{U+7F}b` |

    @id:uppercase-name-lowered
    Scenario: An uppercase name is not repaired in its line of the base
      Given the header `Example: tea`
      And the signer covers `"example": tea`
      But the signer lists `"Example"`
      When the message is verified
      Then there is no signature base

    @id:absent-skipped
    Scenario: An absent field is not left out of the base
      Given the signer covers `"@method": GET`
      But the signer lists `"@method" "example"`
      When the message is verified
      Then there is no signature base

  @RFC9421-2.1.3
  Rule: With bs, each line is trimmed, unfolded and wrapped as a Byte Sequence
    Encode the bytes of each line on its own, in standard base64 between colons, and then join them.

    Scenario Outline: <claim>
      Given the header <lines>
      And the signer covers `"example";bs: <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id             | claim                                | lines                     | value          | verdict |
        | bs-trimmed     | Only outer whitespace is dropped     | `Example:   a  b `        | :YSAgYg==:     | valid   |
        | bs-fold        | A fold becomes a space first         | `Example: a{CR}{LF}  b`   | :YSBi:         | valid   |
        | bs-inner-comma | A comma within a line gains no space | `Example: a,b`            | :YSxi:         | valid   |
        | bs-empty       | An empty line is an empty sequence   | `Example: ` `Example: a`  | ::, :YQ==:     | valid   |
        | bs-alphabet    | The base64 alphabet is the usual one | `Example: ???>>>`         | :Pz8/Pj4+:     | valid   |
        | bs-non-ascii   | Bytes that are not ASCII are wrapped | `Example: café`           | :Y2Fmw6k=:     | valid   |
        | bs-joined      | Lines are not joined before wrapping | `Example: a` `Example: b` | :YSwgYg==:     | invalid |
        | bs-split       | A line is not split at its commas    | `Example: a, b`           | :YQ==:, :Yg==: | invalid |
        | bs-ignored     | The parameter is not ignored         | `Example: a`              | a              | invalid |

  @RFC9421-2.1.4
  Rule: A header and a trailer of one name are two components, and tr names the trailer
    Keep the two sections apart. A library with no access to trailers must refuse the tr parameter.

    Scenario Outline: <claim>
      Given the header `Example: head`
      And the trailer `Example: tail` `Late: b` `Late: a`
      And the signer covers <covered>
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id              | claim                                     | covered                                | verdict |
        | tr-both         | Both can be covered                       | `"example": head` `"example";tr: tail` | valid   |
        | tr-header-alone | The header is covered without the trailer | `"example": head`                      | valid   |
        | tr-lines        | Trailer lines are joined in order         | `"late";tr: b, a`                      | valid   |
        | tr-bs           | A trailer can be wrapped                  | `"late";bs;tr: :Yg==:, :YQ==:`         | valid   |
        | tr-merged       | They are not merged                       | `"example": head, tail`                | invalid |
        | tr-ignored      | The parameter is not ignored              | `"example";tr: head`                   | invalid |

    Scenario Outline: <claim>
      Given the header `Early: a`
      And the trailer `Late: b`
      And the signer covers <covered>
      When the message is verified
      Then there is no signature base
      Examples:
        | id             | claim                                    | covered         |
        | tr-only-header | A header does not stand in for a trailer | `"early";tr: a` |
        | tr-left-out    | A trailer does not stand in for a header | `"late": b`     |
