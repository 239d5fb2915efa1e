Feature: The capability
  A turn names one capability. The catalog says what that is, and the session whether anyone may use it.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @GTP-004 @observed
  Rule: The capability has a slug, a whole non-negative bit and a known verb
    Fill in nothing from the catalog or from a default: a missing bit is not bit 0.

    @id:no-field
    Scenario: A signed turn with no capability does not go ahead
      Given it has no gtp-capability
      When the turn is presented
      Then the turn does not go ahead; ideally it is refused with 400 under GTP-004

    @id:malformed
    Scenario Outline: A capability with <what> does not go ahead
      Given its gtp-capability is `<value>`
      When the turn is presented
      Then the turn does not go ahead; ideally it is refused with 400 under GTP-004

      Examples:
        | id              | what                     | value                                     |
        | no-slug         | no slug                  | verb=can_read; bit=1                      |
        | no-bit          | no bit                   | slug="ping.read"; verb=can_read           |
        | negative-bit    | a negative bit           | slug="stock.read"; verb=can_read; bit=-1  |
        | fractional-bit  | a fractional bit         | slug="stock.read"; verb=can_read; bit=1.5 |
        | bit-in-words    | its bit in words         | slug="ping.read"; verb=can_read; bit=zero |
        | no-verb         | no verb                  | slug="stock.read"; bit=1                  |
        | unknown-verb    | an unknown verb          | slug="stock.read"; verb=can_peek; bit=1   |
        | verb-other-case | its verb in another case | slug="stock.read"; verb=CAN_READ; bit=1   |

  @GTP-006 @promised
  Rule: The slug is in the catalog, with that bit and that verb
    Find the entry by the exact slug, and compare both the bit and the verb with it. A bit is a position: bit=2 stands for the mask 1 << 2.

    @id:listed
    Scenario Outline: <slug> passes
      Given it uses "<slug>" instead
      When the turn is presented
      Then the turn passes

      Examples:
        | id       | slug            |
        | bit-0    | ping.read       |
        | write    | cart.add        |
        | model    | demand.forecast |
        | capitals | Reports.Export  |
        | bit-31   | bit31.read      |
        | bit-32   | bit32.read      |
        | bit-52   | bit52.read      |

    @id:unlisted
    Scenario Outline: The slug "<slug>" is not in the catalog
      Given its gtp-capability is `slug="<slug>"; verb=can_read; bit=1`
      When the turn is presented
      Then the turn is refused with 403 under GTP-006

      Examples:
        | id          | slug           |
        | unknown     | ghost.read     |
        | other-case  | STOCK.READ     |
        | shorter     | stock          |
        | longer      | stock.read.all |
        | constructor | constructor    |

    @id:mismatch
    Scenario Outline: <what> is refused
      Given its gtp-capability is `slug="<slug>"; verb=<verb>; bit=<bit>`
      And its gtp-intent is `present=true`
      When the turn is presented
      Then the turn is refused with 403 under GTP-006

      Examples:
        | id              | what                              | slug            | verb      | bit |
        | other-bit       | A slug with another's bit         | stock.read      | can_read  | 10  |
        | bit-0-claimed   | A slug with bit 0                 | stock.read      | can_read  | 0   |
        | bit-0-listed    | The slug of bit 0 with another    | ping.read       | can_read  | 1   |
        | write-other-bit | A write with another's bit        | refund.send     | can_act   | 2   |
        | bit-plus-32     | A slug with its bit plus 32       | stock.read      | can_read  | 33  |
        | write-as-read   | A write that claims to be a read  | cart.add        | can_read  | 2   |
        | write-as-model  | A write that claims to be a model | refund.send     | can_model | 4   |
        | read-as-write   | A read that claims to be a write  | stock.read      | can_act   | 1   |
        | model-as-read   | A model that claims to be a read  | demand.forecast | can_read  | 5   |

    @id:huge-bit
    Scenario Outline: A bit of <what> does not go ahead
      Refuse it as unlisted or as too large to read, but do not let it wrap round to bit 1.

      Given its gtp-capability is `slug="stock.read"; verb=can_read; bit=<bit>`
      When the turn is presented
      Then the turn does not go ahead

      Examples:
        | id      | what     | bit                  |
        | 32-bits | 2^32 + 1 | 4294967297           |
        | 64-bits | 2^64 + 1 | 18446744073709551617 |

  @GTP-006 @promised
  Rule: The bit is in the session's mask
    A bit is a position, so test (mask >> bit) & 1, in integers of at least 53 bits. JavaScript's & and << stop at 32, and so does Java's int.

    @id:session
    Scenario Outline: In a session that <session>, <slug> <outcome>
      Given its session is "<session>"
      And it uses "<slug>" instead
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id              | session           | slug        | outcome                           |
        | only-that-bit   | allows-stock-read | stock.read  | passes                            |
        | bit-below       | allows-stock-read | ping.read   | is refused with 403 under GTP-006 |
        | bit-above       | allows-stock-read | cart.add    | is refused with 403 under GTP-006 |
        | irreversible    | allows-stock-read | refund.send | is refused with 403 under GTP-006 |
        | empty-mask      | allows-nothing    | stock.read  | is refused with 403 under GTP-006 |
        | 32-is-not-0     | allows-bits-0-1   | bit32.read  | is refused with 403 under GTP-006 |
        | 1-is-not-33     | allows-bits-32-33 | stock.read  | is refused with 403 under GTP-006 |
        | only-high-bits  | allows-bits-32-33 | bit33.read  | passes                            |
        | 31-is-no-sign   | allows-bit-31     | bit52.read  | is refused with 403 under GTP-006 |
        | 31-stands-alone | allows-bits-32-33 | bit31.read  | is refused with 403 under GTP-006 |

    @id:session-binds-humans
    Scenario: The session's mask binds a human and a model too
      Given a valid turn from "owner" that uses "demand.forecast"
      And its session is "allows-stock-read"
      When the turn is presented
      Then the turn is refused with 403 under GTP-006
