Feature: A few turns for targets that misbehave
  Most of them misbehave only on the turn whose id is "marked".

  @GTP-011 @promised
  Rule: A turn gets its verdict

    Background:
      Given a valid turn from "clerk" that uses "stock.read"

    @id:plainest
    Scenario: A valid turn passes
      When the turn is presented
      Then the turn passes

    @id:before
    Scenario: An unknown session is refused
      Given its session is "unknown"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:marked
    Scenario: A marked turn with no budget is refused
      Given its session is "budget-0"
      And its gtp-turn is `id="marked"`
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1

    @id:replayed
    Scenario: A replay is refused
      Given the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

    @id:held
    Scenario: An irreversible write is held
      Given it uses "refund.send" instead
      When the turn is presented
      Then the turn is held with 423 under GTP-007

  @GTP-005 @promised
  Rule: A write gets its verdict

    Background:
      Given a valid turn from "clerk" that uses "cart.add"

    @id:no-intent
    Scenario: A write with no intent is refused
      Given it has no gtp-intent
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

    @id:after
    Scenario: A valid write passes
      When the turn is presented
      Then the turn passes
