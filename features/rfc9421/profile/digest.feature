Feature: The body and Content-Digest
  {sha-256} and {sha-512} are the digests of the body that the signer saw.

  Background:
    Given a valid request with a body
    And the signer also covers "content-digest"

  @RFC9421-7.2.8 @needs:digest
  Rule: A covered digest is that of the body
    Hash the bytes that arrive, before any parser, and refuse a field in which no digest that you know matches.

    Scenario Outline: A signature over <what> is refused
      Given the signer saw the body as `<seen>`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id          | what                               | seen       |
        | swapped     | another body                       | {"sku":42} |
        | reformatted | the same body with one more space  | {old}{SP}  |
        | empty       | an empty body                      |            |

    Scenario Outline: A digest <what> vouches for nothing
      Given the signer saw the body as `{old}{SP}`
      And the digest is `<digest>`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id        | what                              | digest                           |
        | sha-256   | by SHA-256 of another body        | sha-256=:{sha-256}:              |
        | sha-512   | by SHA-512 of another body        | sha-512=:{sha-512}:              |
        | no-bytes  | of no bytes                       | sha-256=::                       |
        | unclosed  | that is malformed                 | sha-256=:{sha-256}               |
        | string    | that is a String                  | sha-256="{sha-256}"              |
        | flag      | that has no value                 | sha-256                          |
        | unknown   | by an unknown algorithm           | x-sum=:AQI=:                     |
        | md5       | by MD5, of another body,          | md5=:AAAAAAAAAAAAAAAAAAAAAA==:   |
        | second    | that follows an unknown one       | x-sum=:AQI=:, sha-256=:{sha-256}: |

    Scenario Outline: A digest that is <what> is refused
      Given the body is `{"sku":42}`
      And the digest is `<digest>`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id        | what                   | digest                                                 |
        | reordered | out of order           | sha-256=:kHcFkCAhx5TQp8dyZ16e1mQa+nBe4EkZo4WjxV40rMM=: |
        | last-byte | wrong in its last byte | sha-256=:kHcFkCAhx5TQp8dyZ16eZNYa+nBe4EkZo4WjxV40rNM=: |

    @id:with-its-digest
    Scenario: A body that was replaced together with its digest is refused
      Given the digest is `sha-256=:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=:`
      But after signing, the header "Content-Digest" is `sha-256=:{sha-256}:`
      When the message is verified
      Then the signature is invalid

    @id:taken-away
    Scenario: A digest that was taken away is missed
      Given after signing, the header "Content-Digest" is left out
      When the message is verified
      Then the signature is invalid

    @id:both @should
    Scenario: Two digests may be sent
      Given the digest is `sha-256=:{sha-256}:, sha-512=:{sha-512}:`
      When the message is verified
      Then the signature is valid, or refused for what the profile does not need

    @id:as-sent
    Scenario: A body is hashed as it was sent, and not as a parser would write it
      Given the body is `{old}{SP}`
      When the message is verified
      Then the signature is valid
