@GTP-YK-003 @promised
Feature: Freshness
  A refusal here may also name GTP-011, as the original verifier does.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: A turn counts only within 300 seconds of the verifier's clock, either way, ends included
    created is in seconds and the window is in milliseconds. Compare in a type that cannot overflow, in both directions.

    @id:created
    Scenario Outline: A turn created <offset> seconds from now <outcome>
      Given it was created <offset> seconds from now
      When the turn is presented
      Then the turn <outcome>

      Examples: Safe on any clock
        | id                    | offset              | outcome                              |
        | old                   | -280                | passes                               |
        | early                 | 292                 | passes                               |
        | too-old               | -308                | is refused with 401 under GTP-YK-003 |
        | too-early             | 320                 | is refused with 401 under GTP-YK-003 |
        | wraps-32-bits         | 4294967296          | is refused with 401 under GTP-YK-003 |
        | wraps-in-milliseconds | 2305843009213693952 | is refused with 401 under GTP-YK-003 |

      @needs:clock
      Examples: The exact edges
        | id             | offset | outcome                              |
        | oldest-good    | -300   | passes                               |
        | just-too-old   | -301   | is refused with 401 under GTP-YK-003 |
        | earliest-good  | 300    | passes                               |
        | just-too-early | 301    | is refused with 401 under GTP-YK-003 |

    @id:created
    Scenario Outline: A turn created at "<created>" is refused
      Given its created is `<created>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id           | created                        |
        | zero         | 0                              |
        | milliseconds | {created}000                   |
        | a-word       | soon                           |
        | not-a-number | NaN                            |
        | 30-digits    | 100000000000000000000000000000 |

    @id:part-of-a-second @needs:clock @observed @should
    Scenario: The clock is not rounded to whole seconds
      Given it was created -300 seconds from now
      And 400 ms have gone by
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

    @id:no-leeway
    Scenario: A turn that is 301 seconds old is refused on a running clock too
      Add no leeway to the window. Naming the level keeps this case from a remote server, whose clock may lag.

      Given the level is L1
      And it was created -301 seconds from now
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

    @id:stale-write
    Scenario: A human's write goes stale too
      Given a valid turn from "owner" that uses "cart.add"
      And it was created -3600 seconds from now
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

    @id:created-a-day-old
    Scenario: A model that is a day old is stale too
      Given it uses "demand.forecast" instead
      And it was created -86400 seconds from now
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

    @id:clock-runs @needs:clock
    Scenario: The clock is read for each turn
      Given the turn has been presented, and passes
      And 400 seconds have gone by
      And a valid turn from "clerk" that uses "stock.read"
      When the turn is presented
      Then the turn passes

    @id:clock-runs-on-a-server @on:gate,mcp
    Scenario: A server reads its clock for each turn, and not once as it starts
      The window is just short of 2 seconds, so that a clock of whole seconds finds the turn stale too.

      Given the window is 1999 ms
      And it was created -1 seconds from now
      And 1100 ms have gone by
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

  @observed
  Rule: The substrate may set another window
    Use windowMs whenever it is there. Only a missing one is 300000: 0 is a window.

    @id:window
    Scenario Outline: With a window of <window> seconds, a turn created <offset> seconds from now <outcome>
      Given the window is <window> seconds
      And it was created <offset> seconds from now
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id               | window | offset | outcome                              |
        | narrow-too-old   | 30     | -40    | is refused with 401 under GTP-YK-003 |
        | narrow-too-early | 30     | 50     | is refused with 401 under GTP-YK-003 |
        | wide-old         | 900    | -880   | passes                               |
        | wide-early       | 900    | 880    | passes                               |
        | wide-too-old     | 900    | -910   | is refused with 401 under GTP-YK-003 |

      @needs:clock
      Examples:
        | id                  | window | offset | outcome                                                  |
        | narrow-oldest-good  | 30     | -30    | passes                                                   |
        | narrow-just-too-old | 30     | -31    | is refused with 401 under GTP-YK-003                     |
        | zero-just-too-old   | 0      | -1     | is refused with 401 under GTP-YK-003, or gets no verdict |

    @id:window-zero
    Scenario: A window of 0 is neither the default nor unlimited
      Given the window is 0 ms
      And it was created -10 seconds from now
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003, or gets no verdict
