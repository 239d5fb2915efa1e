@GTP-VERDICT @observed
Feature: No refusal is ok
  Many callers look at ok alone.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: Where a verdict has ok, it is false for every refusal
    Work ok out from the status, in one place.

    @id:for
    Scenario Outline: A <status> is not ok
      Given <change>
      When the turn is presented
      Then the turn is refused
      And the answer may have:
        | verdict.ok | false |
        | ok         | false |

      Examples:
        | id           | status      | change                                                          |
        | no-envelope  | 428         | it has no envelope                                              |
        | unidentified | 401         | its session is "ghost"                                          |
        | stale        | 401 for age | it was created -400 seconds from now                            |
        | budget       | 402         | its session is "budget-0"                                       |
        | lie          | 403         | its gtp-authority is `budget-left=51`                           |
        | malformed    | 400         | its gtp-capability is `slug="stock.read"; verb=can_peek; bit=1` |
