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

    @id:intent-is-not-inherited @GTP-005
    Scenario: A write needs an intent of its own, although its parent turn had one
      Given it uses "cart.add" instead
      And its gtp-turn is `id="t1"; chain="c1"`
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`
      And its gtp-turn is `id="t2"; chain="c1"; parent="t1"`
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

  @GTP-INV-4 @promised @on:gate
  Rule: A turn inherits nothing from its connection
    A proxy sends many callers' requests down one connection. Keep no driver, session or intent on it.

    Background:
      Given it uses "cart.add" instead
      And its connection is kept open
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`

    @id:connection-signature @GTP-011
    Scenario: A forgery is refused after a valid turn from the same key
      Given after signing, the signature is "changed in its first bit"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:connection-session @GTP-011
    Scenario: An unknown session is refused after a known one
      Given its session is "ghost"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:connection-intent @GTP-005
    Scenario: A write with no intent is refused after one with an intent
      Given it has no gtp-intent
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

  @GTP-INV-4 @promised
  Rule: What is not signed changes nothing
    Read only the ten GTP fields, content-digest and the two signature fields. The level comes from the substrate.

    @id:unknown-fields @GTP-011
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

    @id:approval-in-the-body @on:gate @GTP-007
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

    @id:first-session @GTP-011 @must-stop
    Scenario: The session comes before the capability
      Given its session is "ghost"
      And its gtp-capability is `slug="stock.read"; verb=can_read; bit=2`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:first-session-mask @GTP-006 @must-stop
    Scenario: The session's mask comes before the driver's
      Given a valid turn from "scout" that uses "cart.add"
      And its session is "allows-stock-read"
      When the turn is presented
      Then the turn is refused with 403 under GTP-006

    @id:first-driver-mask @GTP-INV-6 @must-stop
    Scenario: The driver's mask comes before the parent's
      Given it uses "ping.read" instead
      And its session is "child-beyond"
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

    @id:first-parent-mask @GTP-INV-2 @must-stop
    Scenario: The parent's mask comes before the budget
      Given its session is "child-beyond-and-spent"
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-2

    @id:first-claim @GTP-010 @must-stop
    Scenario: The claimed budget comes before the intent
      Given it uses "cart.add" instead
      And it has no gtp-intent
      And its gtp-authority is `budget-left=51`
      When the turn is presented
      Then the turn is refused with 403 under GTP-010

    @id:first-intent @GTP-005 @must-stop
    Scenario: The intent comes before reversibility
      Given it uses "cart.add" instead
      And it has no gtp-intent
      And its gtp-reversibility is `class=irreversible`
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

  @GTP-INV-1 @promised
  Rule: A turn with two faults is refused for one of them
    Test the sealed budget itself. A turn's claim never replaces it.

    @id:spent-and-overclaimed
    Scenario: A claim does not stand in for a spent budget
      Given its session is "budget-0"
      And its gtp-authority is `budget-left=10`
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1, or is refused with 403 under GTP-010; ideally it is refused with 402
