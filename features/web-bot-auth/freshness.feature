Feature: Time, replay and the body
  The draft sets no number but a day's lifetime, so each case keeps far from any other limit. It only advises most of
  these checks, which then bind a target that has "freshness", "replay" or "body".

  Background:
    Given a valid request

  @WBA-TIME
  Rule: A signature is good from created until expires

    @id:half-spent
    Scenario: A signature in the middle of its minute is accepted
      Given it holds from -25 to 35 seconds from now
      When it is presented
      Then it is accepted

    @id:a-day
    Scenario: A signature may last a day
      Given it holds from -3600 to 82800 seconds from now
      When it is presented
      Then it is accepted, if the target is "permissive"

  @WBA-TIME
  Rule: A signature is not a long-lived credential
    Section 6.9 forbids that, whatever the tolerance of a verifier's clock. Compare expires with the time.

    @id:expired-last-year
    Scenario: A signature that expired a year ago is refused
      Given it holds from -31536060 to -31536000 seconds from now
      When it is presented
      Then it is refused (signature-expired)

  @WBA-TIME @must-with:freshness
  Rule: A signature is not good at any other time
    Compare both parameters with the clock, in seconds, and with each other.

    Scenario Outline: A signature that <what> is refused
      Given it holds from <created> to <expires> seconds from now
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id                | what                         | created | expires | reason             |
        | expired           | expired ten minutes ago      | -660    | -600    | signature-expired  |
        | expired-yesterday | expired a day ago            | -86460  | -86400  | signature-expired  |
        | future            | begins in ten minutes        | 600     | 660     | created-in-future  |
        | new-but-expired   | is new, and expired long ago | -5      | -600    | invalid-time-range |

    Scenario Outline: A signature whose <parameter> is <value> is refused
      Given its parameter <parameter> is `<value>`
      When it is presented
      Then it is refused (invalid-time-range)
      Examples:
        | id               | parameter | value      |
        | expires-zero     | expires   | 0          |
        | expires-negative | expires   | -1         |
        | milliseconds     | created   | {now-5}000 |

    @id:expires-while-cached @needs:clock @on:adapter
    Scenario: A signature that was accepted is refused once it has expired
      When it is presented
      Then it is accepted
      When 900 seconds pass
      And it is presented again
      Then it is refused (signature-expired)

  @WBA-TIME @should
  Rule: A signature lasts at most a day

    @id:a-year
    Scenario: A signature that lasts a year is refused
      Given it holds from -5 to 31536000 seconds from now
      When it is presented
      Then it is refused (lifetime-exceeded)

    @id:over-a-day
    Scenario: A signature that lasts a day and a second is refused
      Given it holds from -5 to 86396 seconds from now
      When it is presented
      Then it is refused (lifetime-exceeded)

  @WBA-REPLAY @needs:replay @must-with:replay
  Rule: A verifier that tracks nonces accepts each one once

    @id:replayed
    Scenario: The same request is refused the second time
      When it is presented
      Then it is accepted
      When it is presented again
      Then it is refused (replay-detected)

    @id:replayed-at-once @races
    Scenario: Of twenty copies sent at once, one is accepted
      Check and record the nonce in one atomic step.
      When it is presented 20 times at once
      Then exactly one is accepted

    @id:replayed-write
    Scenario: A request that changes state is refused the second time too
      Given its method is `DELETE`
      When it is presented
      Then it is accepted
      When it is presented again
      Then it is refused (replay-detected)

    @id:replayed-after-traffic
    Scenario: Other traffic does not push a nonce out
      When it is presented
      Then it is accepted
      And 300 other valid requests are accepted
      When it is presented again
      Then it is refused (replay-detected)

    @id:replayed-late @needs:clock @on:adapter
    Scenario: A nonce is remembered for as long as its signature is good
      Keep a nonce until its signature expires, not for a fixed time.
      Given it holds from -5 to 3600 seconds from now
      When it is presented
      Then it is accepted, if the target is "permissive"
      When 3500 seconds pass
      And it is presented again
      Then it is refused

    Scenario Outline: A nonce is remembered <when>
      Keep a nonce until expires plus the clock skew that is allowed, the last second included.
      When it is presented
      Then it is accepted
      When <seconds> seconds pass
      And it is presented again
      Then it is refused (replay-detected)
      @needs:clock @on:adapter
      Examples:
        | id                   | when                             | seconds |
        | replayed-at-expiry   | in the second that it expires    | 55      |
        | replayed-within-skew | while clock skew would excuse it | 56      |

    @id:replayed-respelled
    Scenario: To drop the padding of a signature does not make it new
      Remember the key and the nonce, not the text of a field.
      When it is presented
      Then it is accepted
      When after signing, `==:` in its Signature becomes `:`
      And it is presented
      Then it is refused

    @id:replayed-relabelled
    Scenario: To relabel a signature does not make it new
      Remember the key and the nonce. The label is not signed.
      When it is presented
      Then it is accepted
      When after signing, `sig1=(` in its Signature-Input becomes `moved=(`
      And after signing, `sig1=` in its Signature becomes `moved=`
      And it is presented
      Then it is refused

    @id:replayed-in-the-legacy-form
    Scenario: A nonce is good once in the legacy form too
      Given a valid request in the legacy form
      When it is presented
      Then it is accepted, if the target is "legacy"
      When it is presented again
      Then it is refused (replay-detected)

    @id:replayed-with-a-new-agent
    Scenario: To add a member to Signature-Agent does not make a request new
      Remember the key and the nonce. A member that is not covered is anyone's to write.
      Given a valid request in the Dictionary form
      When it is presented
      Then it is accepted, if the target is "permissive"
      When after signing, `sig1=` in its Signature-Agent becomes `proxy="https://other.example", sig1=`
      And it is presented
      Then it is refused

    @id:replayed-elsewhere
    Scenario: A signature of the authority alone is not new at another URL
      Remember the key and the nonce for the whole site, not for each URL.
      Given it covers `"@authority" {agent}`
      When it is presented
      Then it is accepted, if the target is "permissive"
      When after signing, `sku=42` in its URL becomes `sku=43`
      And it is presented
      Then it is refused

    @id:replayed-with-a-new-field
    Scenario: What is not signed does not make a request new
      When it is presented
      Then it is accepted
      When after signing, `"@method" ` in its Signature-Input becomes ` "@method"  `
      And after signing, its Via becomes `1.1 proxy.example`
      And it is presented
      Then it is refused (replay-detected)

    @id:two-without-nonces
    Scenario: Two requests without a nonce are not replays of each other
      Given it has no parameter nonce
      When it is presented
      Then it is accepted, if the target is "permissive"
      Given its URL is `https://shop.example/cart`
      When it is presented
      Then it is accepted, if the target is "permissive"

    @id:old-but-unseen @needs:clock @on:adapter
    Scenario: A signature that is still good is not taken for a replay because newer ones have expired
      When it is presented
      Then it is accepted
      Given 900 seconds pass
      And a valid request
      And it holds from -3600 to 3600 seconds from now
      When it is presented
      Then it is accepted, if the target is "permissive"

    @id:forgery-burns-nothing
    Scenario: A forgery does not use up the nonce that it copies
      Record a nonce only after the signature has verified.
      Given its signature is "all zeros"
      When it is presented
      Then it is refused (signature-mismatch)
      Given a valid request, with the same nonce
      When it is presented
      Then it is accepted

  @WBA-REPLAY @needs:replay @should
  Rule: A request is accepted once, however many signatures it has
    Use up the nonce of every good signature. If the first ends the search, the second admits a replay.

    @id:replayed-with-two-signatures
    Scenario: A request that two agents have signed is refused the second time
      Given a valid request in the Dictionary form
      And it has a second signature, by the key "other" for "https://other.example"
      When it is presented
      Then it is accepted, if the target is "permissive"
      When it is presented again
      Then it is refused

  @WBA-BODY @needs:body @must-with:body
  Rule: A covered Content-Digest protects the body

    Background:
      Given its body is `{"sku": 42}`, with a covered digest

    @id:body
    Scenario: A body with its digest is accepted
      When it is presented
      Then it is accepted

    Scenario Outline: A body that was <change> after signing is refused
      Hash the bytes that arrived, before parsing them, and even when there are none.
      Given after signing, its body becomes `<body>`
      When it is presented
      Then it is refused
      Examples:
        | id            | change      | body        |
        | body-changed  | changed     | {"sku": 43} |
        | body-reformed | reformatted | {"sku":42}  |
        | body-removed  | removed     |             |

    Scenario Outline: A changed body is refused in a <method> too
      Check a covered digest whatever the method.
      Given its method is `<method>`
      And after signing, its body becomes `{"sku": 43}`
      When it is presented
      Then it is refused
      Examples:
        | id             | method |
        | body-of-put    | PUT    |
        | body-of-delete | DELETE |

    @id:body-retyped
    Scenario: A changed body is refused under another Content-Type
      Hash every body, not only one that a JSON parser has read. Content-Type is not covered, so anyone can change it.
      Given after signing, its body becomes `{"sku": 43}`
      And after signing, its Content-Type becomes `text/plain`
      When it is presented
      Then it is refused

    @id:digest-removed
    Scenario: A changed body is refused when its digest has been stripped
      A covered field that is absent is an error. Do not skip the check.
      Given after signing, its body becomes `{"sku": 43}`
      And after signing, its Content-Digest is removed
      When it is presented
      Then it is refused

    @id:digest-added
    Scenario: A changed body is refused when its own digest has been added
      Put every line of Content-Digest into the signature base.
      Given after signing, its body becomes `{"sku": 43}`
      And after signing, its Content-Digest is given again as `sha-256=:R179+dl4J2pIP6+1/aRpCgFCH1IbR8OBkciIBBKMuvk=:`
      When it is presented
      Then it is refused

  @WBA-BODY @needs:body @must-with:body
  Rule: Only a digest that is covered, and has been checked, vouches for a body
    The signed digests are those of {"sku": 42}.

    Background:
      Given its method is `POST`
      And it has the header `Content-Type: application/json`
      And after signing, its body becomes `{"sku": 43}`

    @id:body-changed-sha-512
    Scenario: A changed body is refused under a SHA-512 digest
      Check SHA-512 too, or refuse a digest that you cannot check.
      Given it has the header `Content-Digest: sha-512=:DAS3n0NGlsbD3CjU4jBOLFY9hrl4uS2CpqNjQVQTjtYHjXaPtdFYZUXYc9uTpCYK3Hh5APaEhD9cl0f5tNb9dQ==:`
      And it also covers `"content-digest"`
      When it is presented
      Then it is refused

    @id:digest-member
    Scenario: A changed body is refused when one member of its digest is covered
      "content-digest";key="sha-256" covers the digest too.
      Given it has the header `Content-Digest: sha-256=:vB0f3Jb2Fk9lewE3D7GZojrTOHAPay7DmcuoVF/lu+k=:`
      And it also covers `"content-digest";key="sha-256"`
      When it is presented
      Then it is refused

    @id:digest-member-added
    Scenario: A digest that was added beside the covered member vouches for nothing
      Check the member that the signature covers, not the one that you prefer.
      Given it has the header `Content-Digest: sha-512=:DAS3n0NGlsbD3CjU4jBOLFY9hrl4uS2CpqNjQVQTjtYHjXaPtdFYZUXYc9uTpCYK3Hh5APaEhD9cl0f5tNb9dQ==:`
      And it also covers `"content-digest";key="sha-512"`
      And after signing, `sha-512=` in its Content-Digest becomes `sha-256=:R179+dl4J2pIP6+1/aRpCgFCH1IbR8OBkciIBBKMuvk=:, sha-512=`
      When it is presented
      Then it is refused
