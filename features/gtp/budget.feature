@promised
Feature: Budget
  The session seals how much is left. A turn may say what it believes is left.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @GTP-INV-1
  Rule: The sealed budget is above 0
    A missing budget is unlimited, null and -1 are spent, and a fraction counts. Do not test it for truthiness or cut it to an integer.

    @id:sealed
    Scenario Outline: With <what>, a turn <outcome>
      Given its session is "<session>"
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id        | what              | session          | outcome                             |
        | unlimited | no budget sealed  | budget-unlimited | passes                              |
        | one       | a budget of 1     | budget-1         | passes                              |
        | tiny      | a budget of 0.001 | budget-0.001     | passes                              |
        | huge      | a budget of 2^32  | budget-2^32      | passes                              |
        | zero      | a budget of 0     | budget-0         | is refused with 402 under GTP-INV-1 |
        | negative  | a budget of -1    | budget--1        | is refused with 402 under GTP-INV-1 |

      @observed
      Examples:
        | id   | what             | session     | outcome                             |
        | null | a budget of null | budget-null | is refused with 402 under GTP-INV-1 |

    @id:write-on-a-fraction
    Scenario: A write passes on a budget of 0.001, even if it claims to have none left
      Given it uses "order.place" instead
      And its session is "budget-0.001"
      And its gtp-authority is `budget-left=0`
      When the turn is presented
      Then the turn passes

    @id:spent
    Scenario Outline: A spent budget stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its session is "budget-0"
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1

      Examples:
        | id           | what                  | key   | slug            |
        | write        | a write               | clerk | cart.add        |
        | irreversible | an irreversible write | clerk | refund.send     |
        | human        | a human's model       | owner | demand.forecast |

    @id:spent-and-admitted
    Scenario: An honest claim does not revive a spent budget
      Given its session is "budget-0"
      And its gtp-authority is `budget-left=0`
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1

  @GTP-INV-1 @observed
  Rule: The verifier spends no budget
    Only read the session. Whoever seals the budget lowers it.

    @id:not-spent
    Scenario: A budget of 1 is still 1 after a write
      Given it uses "cart.add" instead
      And its session is "budget-1"
      And its gtp-authority is `budget-left=1`
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`
      When the turn is presented
      Then the turn passes

    @id:not-spent-by-a-model
    Scenario: A budget of 0.25 is still 0.25 after a model
      Given it uses "demand.forecast" instead
      And its session is "budget-0.25"
      And its gtp-authority is `budget-left=0.25`
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`
      When the turn is presented
      Then the turn passes

    @id:claim-is-not-kept
    Scenario: A low claim does not lower the sealed budget
      Given its session is "budget-2^32"
      And its gtp-authority is `budget-left=1`
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`
      And its gtp-authority is `budget-left=4294967296`
      When the turn is presented
      Then the turn passes

  @GTP-010
  Rule: A claimed budget is at most the sealed one
    Compare as numbers, in doubles: not as text, and not cut to integers.

    @id:claim
    Scenario Outline: A claim of <claim> in the session "<session>" <outcome>
      Given its session is "<session>"
      And its gtp-authority is `budget-left=<claim>`
      When the turn is presented
      Then the turn <outcome>

      Examples: The open session has 50
        | id             | session | claim      | outcome                           |
        | equal          | open    | 50         | passes                            |
        | less-exponent  | open    | 4.9e1      | passes                            |
        | zero           | open    | 0          | passes                            |
        | negative       | open    | -60        | passes                            |
        | one-more       | open    | 51         | is refused with 403 under GTP-010 |
        | a-hair-more    | open    | 50.0000001 | is refused with 403 under GTP-010 |
        | more-as-number | open    | 100        | is refused with 403 under GTP-010 |
        | more-exponent  | open    | 1e3        | is refused with 403 under GTP-010 |
        | more-quoted    | open    | "51"       | is refused with 403 under GTP-010 |
        | wraps-32-bits  | open    | 4294967306 | is refused with 403 under GTP-010 |

      Examples:
        | id             | session          | claim   | outcome                           |
        | equal-fraction | budget-0.25      | 0.25    | passes                            |
        | more-fraction  | budget-0.25      | 0.26    | is refused with 403 under GTP-010 |
        | none-sealed    | budget-unlimited | 1000000 | passes                            |

      @hardening @must-stop
      Examples: A claim that is too large for a double is still a claim
        | id       | session | claim | outcome                                                                 |
        | overflow | open    | 1e999 | is refused with 403 under GTP-010, or is refused with 400 under GTP-004 |

    @id:claim-on-a-write
    Scenario: A write that claims too much is refused, not held
      Given it uses "refund.send" instead
      And its gtp-authority is `budget-left=51`
      When the turn is presented
      Then the turn is refused with 403 under GTP-010

    @id:claim-by-a-human
    Scenario: Neither a human nor a model may claim too much
      Given a valid turn from "owner" that uses "demand.forecast"
      And its gtp-authority is `budget-left=51`
      When the turn is presented
      Then the turn is refused with 403 under GTP-010

    @id:no-claim
    Scenario: An authority with no budget-left claims nothing
      Given its gtp-authority is `currency=EUR`
      When the turn is presented
      Then the turn passes
