@promised
Feature: Trust and delegation
  Each driver has a mask of its own in a session, and a child session has a parent's.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @GTP-INV-6
  Rule: The bit is in the driver's own mask
    Look the mask up by the driver's id. A missing mask is 0: never the session's, the principal's or another driver's.

    @id:driver
    Scenario Outline: <who> cannot use <slug>
      Given a valid turn from "<key>" that uses "<slug>"
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

      Examples:
        | id           | who                          | key   | slug        |
        | write        | A driver trusted with a read | scout | cart.add    |
        | other-read   | A driver trusted with a read | scout | ping.read   |
        | irreversible | A driver trusted with a read | scout | refund.send |
        | unlisted     | A driver that is not listed  | guest | stock.read  |

      @hardening @must-stop
      Examples:
        | id          | who                          | key         | slug       |
        | constructor | A driver named "constructor" | constructor | stock.read |

    @id:session
    Scenario Outline: In a session that <session>, <slug> <outcome>
      Given its session is "<session>"
      And it uses "<slug>" instead
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id             | session            | slug       | outcome                             |
        | no-table       | trusts-nobody      | stock.read | is refused with 403 under GTP-INV-6 |
        | empty-table    | trusts-empty-table | stock.read | is refused with 403 under GTP-INV-6 |
        | zero-mask      | trusts-zero-mask   | stock.read | is refused with 403 under GTP-INV-6 |
        | other-names    | trusts-other-names | stock.read | is refused with 403 under GTP-INV-6 |
        | 32-is-not-0    | trusts-bits-0-1    | bit32.read | is refused with 403 under GTP-INV-6 |
        | 1-is-not-33    | trusts-bits-32-33  | stock.read | is refused with 403 under GTP-INV-6 |
        | only-high-bits | trusts-bits-32-33  | bit33.read | passes                              |
        | 31-is-no-sign  | trusts-bit-31      | bit52.read | is refused with 403 under GTP-INV-6 |

    @id:human
    Scenario: A human and a model need the bit too
      Given a valid turn from "owner" that uses "demand.forecast"
      And its session is "trusts-zero-mask"
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

  @GTP-INV-6
  Rule: No input can stand in for the driver's own mask
    Take the mask from the session's trustByDriver, by the driver's id, and from nowhere else.

    @id:stand-in-approval
    Scenario: No claim of approval or of a mask earns anything, in any field
      Given a valid turn from "scout" that uses "cart.add"
      And its gtp-capability is `slug="cart.add"; verb=can_act; bit=2; approved=true`
      And its gtp-authority is `approved=true; mask=255; trust=255; trust-mask=255`
      And its gtp-intent is `present=true; verdict=pass; approved=true`
      And its gtp-commit is `mode=auto; approved=true; approver="owner@shop"`
      And its gtp-approved is `true`
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

    @id:stand-in-pause
    Scenario: A request to pause earns no hold
      Given a valid turn from "scout" that uses "cart.add"
      And its gtp-commit is `mode=pause`
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

    @id:stand-in
    Scenario Outline: A trusted principal lends nothing to <who>
      Given a valid turn from "<key>" that uses "cart.add"
      And its gtp-principal is `sub="owner@shop"; depth=0`
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

      Examples:
        | id                 | who                             | key   |
        | principal          | a driver with a mask of its own | scout |
        | principal-unlisted | a driver that is not listed     | guest |

    @id:stand-in-parent
    Scenario: A parent's mask is not inherited by a driver that is not listed
      Given a valid turn from "guest" that uses "stock.read"
      And its session is "child"
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

    @id:stand-in-request @on:gate
    Scenario: A query and a body that claim approval earn nothing, with or without a digest
      Given a valid turn from "scout" that uses "stock.read"
      And it uses "cart.add" instead
      And its path is `/api/turn?approved=true`
      And its body is `{"approved":true,"driver":"clerk","trustMask":255}`
      And the turn has been presented, and is refused
      And its nonce is `{nonce}b`
      And it has no digest
      When the turn is presented
      Then the turn is refused

    @id:other-session-keys @observed
    Scenario Outline: Other keys in a session are ignored, so <slug> <outcome>
      Given its session is "annotated"
      And it uses "<slug>" instead
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id        | slug       | outcome                             |
        | trusted   | stock.read | passes                              |
        | untrusted | cart.add   | is refused with 403 under GTP-INV-6 |

  @GTP-INV-2
  Rule: The driver's whole mask is within the parent's
    Test driverMask AND NOT parentMask = 0 on the whole mask, not on the bit in use, and not by size. Only a missing or null parent is none: 0 is a parent.

    @id:parent
    Scenario Outline: <what> <outcome>
      Given a valid turn from "<key>" that uses "<slug>"
      And its session is "<session>"
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id             | what                                        | key   | session                | slug            | outcome                             |
        | equal          | A child with all that its parent has        | clerk | child                  | cart.add        | passes                              |
        | less           | A child with less                           | scout | child                  | stock.read      | passes                              |
        | high-bits      | A child with its parent's high bits         | clerk | child-with-high-bits   | stock.read      | passes                              |
        | null           | A child of null                             | clerk | child-of-null          | stock.read      | passes                              |
        | sibling        | The sibling of a child with too much        | scout | child-beyond           | stock.read      | passes                              |
        | zero           | A child of a parent with nothing            | clerk | child-of-zero          | stock.read      | is refused with 403 under GTP-INV-2 |
        | extra-used     | A child that uses its extra bit             | clerk | child-beyond           | cart.add        | is refused with 403 under GTP-INV-2 |
        | extra-unused   | A child with an extra bit that it leaves    | clerk | child-beyond           | stock.read      | is refused with 403 under GTP-INV-2 |
        | extra-human    | A human's model, with an extra bit,         | owner | child-beyond           | demand.forecast | is refused with 403 under GTP-INV-2 |
        | extra-smaller  | A child with an extra bit, yet a lower mask | clerk | child-beyond-by-bit-0  | stock.read      | is refused with 403 under GTP-INV-2 |
        | extra-bit-31   | A child with the extra bit 31               | clerk | child-beyond-by-bit-31 | stock.read      | is refused with 403 under GTP-INV-2 |
        | extra-bit-32   | A child with the extra bit 32               | clerk | child-beyond-by-bit-32 | stock.read      | is refused with 403 under GTP-INV-2 |
        | extra-bit-52   | A child with the extra bit 52               | clerk | child-beyond-by-bit-52 | stock.read      | is refused with 403 under GTP-INV-2 |
        | extra-unusable | A child with a bit that the session lacks   | clerk | child-beyond-unusably  | stock.read      | is refused with 403 under GTP-INV-2 |

    @id:parent-denied
    Scenario: A turn that says it has no parent is still held to the session's
      The substrate says whether there is a parent. The turn's depth and parent are only claims.

      Given its session is "child-beyond"
      And its gtp-principal is `sub="clerk"; depth=0`
      And its gtp-turn is `id="t1"; parent=""`
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-2
