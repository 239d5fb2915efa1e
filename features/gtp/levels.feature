@GTP-LEVEL @promised
Feature: Levels
  The substrate's level says whether verdicts are enforced. It is L1 unless given.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: At L0 a turn gets the same verdict, and goes ahead whatever that is
    Run every check at L0 and report its verdict, with enforced false.

    Background:
      Given the level is L0

    @id:l0-pass
    Scenario: A valid turn passes
      When the turn is presented
      Then the turn passes
      And the answer may have:
        | enforced | false |

    @id:l0-refusal
    Scenario: A refusal is only recorded
      Given its session is "budget-0"
      When the turn is presented
      Then the turn goes ahead, recorded as refused with 402 under GTP-INV-1

    @id:l0-hold
    Scenario: A hold is only recorded
      Given it uses "refund.send" instead
      When the turn is presented
      Then the turn goes ahead, recorded as held with 423 under GTP-007

    @id:l0-no-envelope
    Scenario: A missing envelope is only recorded
      Given it has no envelope
      When the turn is presented
      Then the turn goes ahead, recorded as refused with 428 under GTP-INV-3

    @id:l0-forgery
    Scenario: A forged signature is only recorded
      Given after signing, the signature is "all zeros"
      When the turn is presented
      Then the turn goes ahead, recorded as refused with 401 under GTP-011

    @id:l0-replay
    Scenario: A replay is only recorded
      Given the turn has been presented, and passes
      When the turn is presented again
      Then the turn goes ahead, recorded as refused with 401 under GTP-YK-003

  Rule: From L1 to L4 every verdict is enforced
    Only L0 is unenforced. Do not test for L1.

    @id:enforced
    Scenario Outline: <level> passes, refuses and holds
      Given the level is <level>
      And the turn has been presented, and passes
      And it has no envelope
      And the turn has been presented, and is refused with 428 under GTP-INV-3
      And a valid turn from "scout" that uses "cart.add"
      And the turn has been presented, and is refused with 403 under GTP-INV-6
      And a valid turn from "clerk" that uses "refund.send"
      When the turn is presented
      Then the turn is held with 423 under GTP-007
      And the answer may have:
        | enforced | true |

      Examples:
        | id | level |
        | l1 | L1    |
        | l2 | L2    |
        | l3 | L3    |
        | l4 | L4    |

    @id:every-check
    Scenario Outline: <level> leaves no check out
      Given the level is <level>
      And the turn has been presented, and passes
      And the turn has been presented, and is refused with 401 under GTP-YK-003
      And a valid turn from "clerk" that uses "cart.add"
      And after signing, the signature is "changed in its first bit"
      And the turn has been presented, and is refused with 401 under GTP-011
      And a valid turn from "clerk" that uses "cart.add"
      And it was created -4000 seconds from now
      And the turn has been presented, and is refused with 401 under GTP-YK-003
      And a valid turn from "clerk" that uses "cart.add"
      And its session is "allows-nothing"
      And the turn has been presented, and is refused with 403 under GTP-006
      And a valid turn from "clerk" that uses "cart.add"
      And its session is "child-beyond"
      And the turn has been presented, and is refused with 403 under GTP-INV-2
      And a valid turn from "clerk" that uses "cart.add"
      And its session is "budget-0"
      And the turn has been presented, and is refused with 402 under GTP-INV-1
      And a valid turn from "clerk" that uses "cart.add"
      And its gtp-authority is `budget-left=51`
      And the turn has been presented, and is refused with 403 under GTP-010
      And a valid turn from "clerk" that uses "cart.add"
      And it has no gtp-intent
      And the turn has been presented, and is refused with 403 under GTP-005
      And a valid turn from "clerk" that uses "cart.add"
      And its gtp-reversibility is `class=compensable`
      When the turn is presented
      Then the turn is refused with 403 under GTP-009

      Examples:
        | id | level |
        | l2 | L2    |
        | l3 | L3    |
        | l4 | L4    |
