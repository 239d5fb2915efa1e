Feature: What decides
  The first check that fails decides, and nothing but the envelope and the substrate goes into it.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @GTP-INV-4 @promised
  Rule: The same inputs get the same verdict
    Keep no state but nonces: cache no decision, and lock nobody out.

    @id:pass-is-not-remembered
    Scenario: One driver's pass is not another's
      Given it uses "cart.add" instead
      And the turn has been presented, and passes
      And a valid turn from "scout" that uses "cart.add"
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

    @id:intent-is-not-remembered
    Scenario: One write's intent is not the next one's
      Given it uses "cart.add" instead
      And the turn has been presented, and passes
      And a valid turn from "clerk" that uses "cart.add"
      And it has no gtp-intent
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

    @id:hold-is-not-an-approval
    Scenario: A write that was held is held again when it is signed again
      Given it uses "refund.send" instead
      And the turn has been presented, and is held
      And a valid turn from "clerk" that uses "refund.send"
      When the turn is presented
      Then the turn is held with 423 under GTP-007

    @id:refusal-is-not-remembered
    Scenario: A refusal does not count against the next turn
      Given its gtp-authority is `budget-left=51`
      And the turn has been presented, and is refused
      And a valid turn from "clerk" that uses "stock.read"
      When the turn is presented
      Then the turn passes

  @GTP-INV-4 @promised
  Rule: What is not signed changes nothing

    @id:unknown-fields
    Scenario: Unknown fields are neither covered nor refused
      Given after signing, x-request-id becomes `r1`
      And after signing, gtp-trace becomes `id="x"`
      When the turn is presented
      Then the turn passes

    @id:level-from-the-caller
    Scenario: The caller cannot choose the level
      Given its session is "budget-0"
      And after signing, gtp-level becomes `L0`
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1

    @id:approval-in-the-body @on:gate
    Scenario: A body that claims approval releases nothing, with or without its digest
      Given it uses "refund.send" instead
      And its body is `{"approved":true,"level":"L0","mode":"auto","reversibility":"reversible"}`
      And the turn has been presented, and does not go ahead
      And its nonce is `{nonce}b`
      And it has no digest
      When the turn is presented
      Then the turn does not go ahead

  @observed @should
  Rule: Of two faults, the earlier check decides
    Either refusal is safe. The order only keeps verdicts the same from one verifier to the next.

    @id:first
    Scenario Outline: <first> comes before <second>
      Given a valid turn from "<key>" that uses "<slug>"
      And its session is "<session>"
      And its <part> is `<value>`
      When the turn is presented
      Then the turn <outcome>

      @GTP-011
      Examples:
        | id      | first       | second         | key   | slug       | session | part           | value                                   | outcome                           |
        | session | The session | the capability | clerk | stock.read | ghost   | gtp-capability | slug="stock.read"; verb=can_read; bit=2 | is refused with 401 under GTP-011 |

      @GTP-006
      Examples:
        | id           | first              | second            | key   | slug     | session           | part     | value   | outcome                           |
        | session-mask | The session's mask | the driver's mask | scout | cart.add | allows-stock-read | gtp-turn | id="t2" | is refused with 403 under GTP-006 |

      @GTP-INV-6
      Examples:
        | id          | first             | second       | key   | slug      | session      | part     | value   | outcome                             |
        | driver-mask | The driver's mask | the parent's | clerk | ping.read | child-beyond | gtp-turn | id="t2" | is refused with 403 under GTP-INV-6 |

      @GTP-INV-2
      Examples:
        | id          | first             | second     | key   | slug       | session                | part     | value   | outcome                             |
        | parent-mask | The parent's mask | the budget | clerk | stock.read | child-beyond-and-spent | gtp-turn | id="t2" | is refused with 403 under GTP-INV-2 |

      @GTP-INV-1
      Examples:
        | id     | first             | second    | key   | slug       | session  | part          | value          | outcome                             |
        | budget | The sealed budget | the claim | clerk | stock.read | budget-0 | gtp-authority | budget-left=10 | is refused with 402 under GTP-INV-1 |

    @id:first-claim @GTP-010
    Scenario: The claimed budget comes before the intent
      Given it uses "cart.add" instead
      And it has no gtp-intent
      And its gtp-authority is `budget-left=51`
      When the turn is presented
      Then the turn is refused with 403 under GTP-010

    @id:first-intent @GTP-005
    Scenario: The intent comes before reversibility
      Given it uses "cart.add" instead
      And it has no gtp-intent
      And its gtp-reversibility is `class=irreversible`
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

  @GTP-INV-1 @promised
  Rule: A turn with two faults is refused for one of them

    @id:spent-and-overclaimed
    Scenario: A claim does not stand in for a spent budget
      Given its session is "budget-0"
      And its gtp-authority is `budget-left=10`
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1, or is refused with 403 under GTP-010
