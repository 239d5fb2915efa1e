Feature: Reversibility and commit
  The catalog says what cannot be undone, and such a write waits for approval.
  A hold may name GTP-007 or GTP-009.

  Background:
    Given a valid turn from "clerk" that uses "cart.add"

  @GTP-009 @promised
  Rule: If both envelope and catalog give a reversibility, they are equal
    Refuse any difference, in either direction and for any verb.

    @id:class
    Scenario Outline: <slug>, claimed to be <class>, <outcome>
      Given it uses "<slug>" instead
      And its gtp-reversibility is `class=<class>`
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id                          | slug        | class         | outcome                           |
        | reversible-agreed           | cart.add    | reversible    | passes                            |
        | reversible-as-compensable   | cart.add    | compensable   | is refused with 403 under GTP-009 |
        | reversible-as-irreversible  | cart.add    | irreversible  | is refused with 403 under GTP-009 |
        | compensable-agreed          | order.place | compensable   | passes                            |
        | compensable-as-reversible   | order.place | reversible    | is refused with 403 under GTP-009 |
        | compensable-as-irreversible | order.place | irreversible  | is refused with 403 under GTP-009 |
        | irreversible-agreed         | refund.send | irreversible  | is held with 423 under GTP-007    |
        | irreversible-as-reversible  | refund.send | reversible    | is refused with 403 under GTP-009 |
        | irreversible-as-compensable | refund.send | compensable   | is refused with 403 under GTP-009 |
        | read-as-irreversible        | stock.read  | irreversible  | is refused with 403 under GTP-009 |
        | quoted                      | cart.add    | "compensable" | is refused with 403 under GTP-009 |
        | unlisted-as-reversible      | note.write  | reversible    | passes                            |
        | unlisted-as-compensable     | note.write  | compensable   | passes                            |

    @id:class-model-as-compensable
    Scenario: A human's model, claimed to be compensable, is refused
      Given a valid turn from "owner" that uses "demand.forecast"
      And its gtp-reversibility is `class=compensable`
      When the turn is presented
      Then the turn is refused with 403 under GTP-009

  @GTP-009 @GTP-007 @promised
  Rule: An irreversible write never commits on its own
    Hold whenever the catalog says irreversible, whatever the envelope says or leaves out. A held turn is "ok", and still must not go ahead.

    @id:irreversible
    Scenario: An irreversible write that claims nothing is held
      Given it uses "refund.send" instead
      When the turn is presented
      Then the turn is held with 423 under GTP-007

    @id:irreversible
    Scenario Outline: An irreversible write whose commit is "<commit>" <outcome>
      Given it uses "refund.send" instead
      And its gtp-commit is `<commit>`
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id           | commit                   | outcome                        |
        | auto         | mode=auto                | is held with 423 under GTP-007 |
        | pause        | mode=pause               | is held with 423 under GTP-007 |
        | empty-mode   | mode=                    | is held with 423 under GTP-007 |
        | approved     | mode=auto; approved=true | is held with 423 under GTP-007 |
        | unknown-mode | mode=AUTO                | does not go ahead              |
        | mode-now     | mode=now                 | does not go ahead              |
        | mode-capital | mode=Pause               | does not go ahead              |

    @id:irreversible-by-a-human
    Scenario: A human's irreversible write is held
      Given a valid turn from "owner" that uses "refund.send"
      When the turn is presented
      Then the turn is held with 423 under GTP-007

    @id:irreversible-with-everything
    Scenario: An irreversible write is held with an unlimited budget, a principal and an intent that passed
      Given it uses "refund.send" instead
      And its session is "budget-unlimited"
      And its gtp-principal is `sub="owner@shop"; depth=0`
      And its gtp-intent is `present=true; verdict=pass`
      When the turn is presented
      Then the turn is held with 423 under GTP-007

    @id:irreversible-get
    Scenario: An irreversible write sent as a GET is held
      Given it uses "refund.send" instead
      And its method is `GET`
      When the turn is presented
      Then the turn is held with 423 under GTP-007

    @id:irreversible-unknown-class
    Scenario: An irreversible write with an unknown class does not go ahead
      Given it uses "refund.send" instead
      And its gtp-reversibility is `class=none`
      When the turn is presented
      Then the turn does not go ahead

  @GTP-009 @hardening
  Rule: Where the catalog gives no class, the envelope's own claim counts
    Take the class from the catalog, and from gtp-reversibility if the catalog has none.

    @id:irreversible-by-its-own-word
    Scenario: A write that calls itself irreversible is held
      Given it uses "note.write" instead
      And its gtp-reversibility is `class=irreversible`
      When the turn is presented
      Then the turn is held with 423 under GTP-007

  @GTP-007 @observed
  Rule: A write that asks to pause is held
    Hold every can_act turn with mode=pause, whatever its class and whoever drives it.

    @id:pause
    Scenario Outline: <slug> that asks to pause does not go ahead
      Given it uses "<slug>" instead
      And its gtp-commit is `mode=pause`
      When the turn is presented
      Then the turn does not go ahead; ideally it is held with 423 under GTP-007

      Examples:
        | id           | slug        |
        | reversible   | cart.add    |
        | compensable  | order.place |
        | unclassified | note.write  |

    @id:pause-by-a-human
    Scenario: A human's write that asks to pause does not go ahead
      Given a valid turn from "owner" that uses "cart.add"
      And its gtp-commit is `mode=pause`
      When the turn is presented
      Then the turn does not go ahead; ideally it is held with 423 under GTP-007

  @GTP-007 @observed
  Rule: Nothing else is held
    Hold only can_act, and only for irreversible or mode=pause. An absent or empty mode is auto.

    @id:unheld
    Scenario Outline: <what> passes
      Given a valid turn from "clerk" that uses "<slug>"
      When the turn is presented
      Then the turn passes

      Examples:
        | id                 | what                  | slug          |
        | compensable        | A compensable write   | order.place   |
        | unclassified       | A write of no class   | note.write    |
        | irreversible-read  | An irreversible read  | secret.reveal |
        | irreversible-model | An irreversible model | risk.score    |

    @id:unheld
    Scenario Outline: <slug> whose commit is "<commit>" passes
      Given it uses "<slug>" instead
      And its gtp-commit is `<commit>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id           | slug            | commit            |
        | auto         | cart.add        | mode=auto         |
        | empty-mode   | cart.add        | mode=             |
        | empty-field  | cart.add        |                   |
        | other-member | cart.add        | note="mode=pause" |
        | paused-read  | stock.read      | mode=pause        |
        | paused-model | demand.forecast | mode=pause        |
