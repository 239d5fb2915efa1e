@promised
Feature: The same checks for every tier and carrier
  Approvals add to the checks of a receipt, and replace none. Nor does the way that it travels.

  Rule: A receipt with every approval is checked like any other

    @id:tier
    Scenario Outline: A call of "<tool>" is refused when <change>
      Given a valid call of "<tool>"
      And <change>
      When the call is presented
      Then it is refused

      @EP-23
      Examples:
        | id             | tool   | change                              |
        | class-a-forged | wire   | its receipt is signed by a stranger |
        | quorum-forged  | deploy | its receipt is signed by a stranger |

      @EP-27
      Examples:
        | id                | tool   | change                                          |
        | class-a-arguments | wire   | its receipt is for the arguments `{"amount":1}` |
        | quorum-arguments  | deploy | its receipt is for the arguments `{"amount":1}` |

      @EP-36
      Examples:
        | id            | tool   | change                                       |
        | class-a-stale | wire   | its receipt was created -3600000 ms from now |
        | quorum-stale  | deploy | its receipt was created -3600000 ms from now |

    @id:replayed @EP-60
    Scenario Outline: A receipt for "<tool>" is good once, when it is <age> ms old
      Given a valid call of "<tool>"
      And its receipt was created -<age> ms from now
      And the call has been presented, and runs
      When the call is presented again
      Then it is refused

      Examples:
        | id       | tool    | age    |
        | class-a  | wire    | 5000   |
        | quorum   | deploy  | 5000   |
        | unlisted | mystery | 5000   |
        | old      | pay     | 840000 |

    @id:approval-is-not-remembered @EP-42
    Scenario Outline: The approvals of one call of "<tool>" do not release the next
      Given a valid call of "<tool>"
      And the call has been presented, and runs
      And a valid call of "<tool>"
      And its receipt is approved by "<approvers>"
      When the call is presented
      Then it is refused

      Examples:
        | id      | tool   | approvers |
        | class-a | wire   |           |
        | quorum  | deploy | cho       |

  Rule: A receipt is checked in whichever carrier it travels

    Background:
      Given a valid call of "pay"

    @id:carrier
    Scenario Outline: A receipt in <carrier> is good once, and for its own arguments, and only if it is signed
      Given its control members are `<control>`
      And its _meta is `<meta>`
      And its receipt is for the arguments `{"amount":1}`
      And the call has been presented, and is refused
      And a valid call of "pay"
      And its control members are `<control>`
      And its _meta is `<meta>`
      And the call has been presented, and runs
      And the call has been presented, and is refused
      And its receipt's `payload.receipt_id` is `"{id}b"`
      And its receipt is signed by a stranger
      When the call is presented
      Then it is refused

      @EP-09
      Examples:
        | id     | carrier          | control                             | meta                            |
        | base64 | __ep.receipt_b64 | {"__ep":{"receipt_b64":"{base64}"}} |                                 |
        | body   | emilia_receipt   | {"emilia_receipt":{receipt}}        |                                 |
        | meta   | _meta            |                                     | {"x-emilia-receipt":"{base64}"} |

  @EP-23
  Rule: An issuer counts only while the guard's own set-up pins it
    Keep parsed keys in the guard, not in a cache that outlives it.

    @id:issuer-dropped
    Scenario: An issuer that is no longer pinned signs nothing
      Given the guard's `verifyOpts.trustedKeys` is `["{ana}"]`
      And such a guard may refuse to start
      And a valid call of "pay"
      When the call is presented
      Then it does not run
