Feature: The Signature-Input and Signature fields
  {input} and {value} are the two halves of a good signature, and {second-input} and {second-value}
  those of a second signer's. {bad-value} is the first signer's signature of other bytes.

  Background:
    Given the request `GET /stock` to `https://shop.example`

  @RFC9421-4
  Rule: Both fields are Dictionaries: of Inner Lists, and of Byte Sequences
    Scenario Outline: <claim>
      Given the signature is sent as <lines>
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                      | claim                                        | lines                                                         | verdict |
        | field-order             | The fields come in any order and letter case | `SIGNATURE: sig1=:{value}:` `signature-input: sig1={input}`   | valid   |
        | unsigned                | A message with neither field is not valid    | `Other: 1`                                                    | invalid |
        | empty-fields            | Empty fields hold no signature               | `Signature-Input: ` `Signature: `                             | invalid |
        | no-signature            | Signature is required                        | `Signature-Input: sig1={input}`                               | invalid |
        | no-input                | Signature-Input is required                  | `Signature: sig1=:{value}:`                                   | invalid |
        | value-string            | A signature is not a String                  | `Signature-Input: sig1={input}` `Signature: sig1="{value}"`   | invalid |
        | value-in-list           | A signature is not an Inner List             | `Signature-Input: sig1={input}` `Signature: sig1=(:{value}:)` | invalid |
        | value-unclosed          | A Byte Sequence ends with a colon            | `Signature-Input: sig1={input}` `Signature: sig1=:{value}`    | invalid |
        | value-foreign-character | A Byte Sequence holds only base64            | `Signature-Input: sig1={input}` `Signature: sig1=:!{value}:`  | invalid |
        | value-trailing-text     | Nothing follows a signature                  | `Signature-Input: sig1={input}` `Signature: sig1=:{value}: x` | invalid |
        | input-trailing-comma    | A Dictionary does not end in a comma         | `Signature-Input: sig1={input},` `Signature: sig1=:{value}:`  | invalid |
        | input-not-a-list        | An input is not a lone String                | `Signature-Input: sig1="@method"` `Signature: sig1=:{value}:` | invalid |
        | input-spaced-equals     | No space follows a label's equals sign       | `Signature-Input: sig1= {input}` `Signature: sig1=:{value}:`  | invalid |

    @id:value-base64url
    Scenario: A Byte Sequence is not in the URL-safe alphabet
      Given the signer encodes in base64url
      When the message is verified
      Then the signature is invalid

    Scenario Outline: <claim>
      Given the signature is labelled "<label>"
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id               | claim                         | label       | verdict |
        | label-characters | A label is any Dictionary key | *my-sig_2.a | valid   |
        | label-uppercase  | A label has no capitals       | Sig1        | invalid |

    @id:in-trailer @should
    Scenario: Both fields may be trailers
      Given the signature is sent in the trailer
      When the message is verified
      Then the signature is valid

  @RFC9421-4
  Rule: A label is used once in each field, and in both
    Pair the halves by label. A Dictionary parser keeps the last of two equal keys, so repeats need a check of their own.

    Scenario Outline: <claim>
      Given the signature is sent as <lines>
      When the message is verified
      Then the signature is invalid
      Examples:
        | id                  | claim                                             | lines                                                                                       |
        | labels-differ       | Halves are not paired by position                 | `Signature-Input: sig1={input}` `Signature: sig2=:{value}:`                                 |
        | input-label-differs | A signature does not borrow another label's input | `Signature-Input: sig2={input}` `Signature: sig1=:{value}:`                                 |
        | label-suffix        | A label is matched whole                          | `Signature-Input: xsig1={input}` `Signature: xsig1=:{bad-value}:, sig1=:{value}:`           |
        | repeated-first-good | The first of two equal labels does not win        | `Signature-Input: sig1={input}` `Signature: sig1=:{value}:` `Signature: sig1=:{bad-value}:` |

      @should
      Examples: Section 4 forbids these messages, but the steps of section 3.2 do not look for them
        | id             | claim                                       | lines                                                                                              |
        | repeated-value | A label repeated in Signature is refused    | `Signature-Input: sig1={input}` `Signature: sig1=:{bad-value}:, sig1=:{value}:`                    |
        | repeated-input | A label repeated on another line is refused | `Signature-Input: sig1={second-input}` `Signature-Input: sig1={input}` `Signature: sig1=:{value}:` |
        | spare-input    | An input without a signature is an error    | `Signature-Input: sig1={input}, sig2={second-input}` `Signature: sig1=:{value}:`                   |
        | spare-value    | A signature without an input is an error    | `Signature-Input: sig1={input}` `Signature: sig1=:{value}:, sig2=:{second-value}:`                 |

  @RFC9421-4.3
  Rule: Among several signatures, the chosen one is judged on its own
    Background:
      Given the verifier also trusts a second signer

    Scenario Outline: <claim>
      Given the signature is sent as <lines>
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id              | claim                                          | lines                                                                                                                                 | verdict |
        | chosen-first    | It may come first                              | `Signature-Input: sig1={input},sig2={second-input}` `Signature: sig1=:{value}:,sig2=:{second-value}:`                                 | valid   |
        | crossed-order   | The fields may list labels in different orders | `Signature-Input: sig2={second-input}, sig1={input}` `Signature: sig1=:{value}:, sig2=:{second-value}:`                               | valid   |
        | separate-lines  | Each may have lines of its own                 | `Signature-Input: sig2={second-input}` `Signature: sig2=:{second-value}:` `Signature-Input: sig1={input}` `Signature: sig1=:{value}:` | valid   |
        | good-one-before | A good one before it does not excuse it        | `Signature-Input: sig2={second-input}, sig1={input}` `Signature: sig2=:{second-value}:, sig1=:{bad-value}:`                           | invalid |
        | good-one-after  | A good one after it does not excuse it         | `Signature-Input: sig1={input}, sig2={second-input}` `Signature: sig1=:{bad-value}:, sig2=:{second-value}:`                           | invalid |

    @id:covers-another
    Scenario: It may cover a member of Signature-Input
      Given "signature-input" is known to be a Structured Field Dictionary
      And the signer covers `"signature-input";key="sig2": {second-input}`
      And the signature is sent as `Signature-Input: sig2={second-input}, sig1={input}` `Signature: sig2=:{second-value}:, sig1=:{value}:`
      When the message is verified
      Then the signature is valid
