Feature: Signatures that no trusted key made

  @RFC9421-3.2
  Rule: A signature is verified in full, under the key's own algorithm
    Let a request go ahead only if verifying gave true. An exception, or a signature of the wrong length, is a refusal.

    Scenario Outline: A signer that <mistake> is refused
      Given a valid request
      But the signer <mistake>
      When the message is verified
      Then the signature is invalid
      Examples:
        | id          | mistake                                     |
        | other-bytes | signs other bytes                           |
        | first-bit   | flips the first bit                         |
        | short       | drops the last byte                         |
        | half        | sends the first half                        |
        | zeros       | sends only zeros                            |
        | hmac        | uses the public key's PEM as an HMAC secret |
        | prehashed   | hashes the base first                       |
        | hexadecimal | encodes in hexadecimal                      |

  @RFC9421-3.2
  Rule: No number of bad signatures makes a good one
    Refuse a request that has more signatures than you will check.

    Scenario Outline: A request with <count> forged signatures is refused
      Given a valid request
      But the signer signs other bytes
      And it has <count> signatures in all
      When the message is verified
      Then the signature is invalid
      Examples:
        | id         | count |
        | two-bad    | 2     |
        | twelve-bad | 12    |
        | thirty-bad | 30    |
