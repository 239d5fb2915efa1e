Feature: How a receipt travels
  A receipt rides in a call's arguments or its _meta, and the tool never sees the members that carried it.

  Background:
    Given a valid call of "pay"

  @EP-09 @promised
  Rule: A receipt is found in the first of four carriers that holds one
    Look in __ep.receipt, __ep.receipt_b64, emilia_receipt and then _meta["x-emilia-receipt"]. The two strings are standard base64 of UTF-8.

    @id:plainest
    Scenario: The plainest valid call runs
      When the call is presented
      Then it runs

    @id:in
    Scenario Outline: A receipt is found in <carrier>
      # These characters put both "+" and "/" in the base64, and bytes beyond ASCII under it.
      Given its receipt's `payload.subject` is `"agent:???~~~é"`
      And its control members are `<control>`
      And its _meta is `<meta>`
      When the call is presented
      Then it runs

      Examples:
        | id     | carrier          | control                             | meta                            |
        | base64 | __ep.receipt_b64 | {"__ep":{"receipt_b64":"{base64}"}} |                                 |
        | body   | emilia_receipt   | {"emilia_receipt":{receipt}}        |                                 |
        | meta   | _meta            |                                     | {"x-emilia-receipt":"{base64}"} |

      @observed @should
      Examples:
        | id        | carrier                     | control                                | meta                            |
        | base64url | URL-safe base64             | {"__ep":{"receipt_b64":"{base64url}"}} |                                 |
        | header    | _meta, spelt as in a header |                                        | {"X-EMILIA-Receipt":"{base64}"} |

    @id:order
    Scenario Outline: <first> comes before <second>
      Given its control members are `<control>`
      And its _meta is `<meta>`
      When the call is presented
      Then it runs

      Examples:
        | id     | first            | second           | control                                                      | meta                        |
        | inline | __ep.receipt     | __ep.receipt_b64 | {"__ep":{"receipt_b64":"eyJhIjoxfQ==","receipt":{receipt}}}  |                             |
        | base64 | __ep.receipt_b64 | emilia_receipt   | {"emilia_receipt":{"a":1},"__ep":{"receipt_b64":"{base64}"}} |                             |
        | body   | emilia_receipt   | _meta            | {"emilia_receipt":{receipt}}                                 | {"x-emilia-receipt":"e30="} |

    @id:first-is-final @observed @should
    Scenario: A bad receipt is not made good by one in a later carrier
      Given its control members are `{"__ep":{"receipt":{"a":1}},"emilia_receipt":{receipt}}`
      When the call is presented
      Then it is refused as malformed_receipt

  @EP-11 @promised
  Rule: A carrier that holds no readable receipt releases nothing
    Refuse, and do not throw. Decode strictly: Node's Buffer skips what it cannot read, and JSON.parse keeps the last of two members.

    @id:unreadable
    Scenario Outline: A call is refused when its carrier is <what>
      Given its control members are `<control>`
      When the call is presented
      Then it is refused

      Examples:
        | id       | what               | control                             |
        | true     | a boolean          | {"__ep":{"receipt":true}}           |
        | null     | null               | {"__ep":null,"emilia_receipt":null} |
        | not-json | base64 of non-JSON | {"__ep":{"receipt_b64":"bm8="}}     |

      @observed @should
      Examples:
        | id            | what                              | control                                               |
        | junk          | base64 with other characters      | {"__ep":{"receipt_b64":"{base64 unpadded}!*!*"}}      |
        | overpadded    | base64 with three =               | {"__ep":{"receipt_b64":"{base64 unpadded}==="}}       |
        | stray-padding | base64 with a = that pads nothing | {"__ep":{"receipt_b64":"{base64 unpadded}="}}         |
        | line-break    | base64 with a line break          | {"__ep":{"receipt_b64":"\\r\\n{base64}"}}             |
        | two-payloads  | JSON that repeats a name          | {"__ep":{"receipt_b64":"{base64 with two payloads}"}} |

  @EP-13 @promised
  Rule: The control members are stripped, at the top level only, before the tool runs
    Remove __ep and emilia_receipt from the arguments themselves, and nothing else. Give the tool exactly what was hashed.

    @id:stripped
    Scenario: The tool sees neither __ep nor emilia_receipt
      Given its control members are `{"__ep":{"receipt":{receipt}},"emilia_receipt":{receipt}}`
      When the call is presented
      Then it runs on `{"amount":2500,"to":"acct_77"}`

    @id:nested-kept
    Scenario: Deeper members with those names are the tool's own
      Given its arguments are `{"memo":{"__ep":1,"emilia_receipt":2},"__eps":3}`
      When the call is presented
      Then it runs on `{"__eps":3,"memo":{"__ep":1,"emilia_receipt":2}}`

  @EP-08 @promised
  Rule: A reversible call loses its control members too
    Remove __ep and emilia_receipt from every call. A tool that logs or forwards its arguments would give away an unspent receipt.

    @id:stripped-when-reversible
    Scenario: A reversible tool never sees a receipt
      Given a valid call of "search"
      And its control members are `{"__ep":{"receipt":{receipt}},"emilia_receipt":{}}`
      When the call is presented
      Then it runs on `{"amount":2500,"to":"acct_77"}`
