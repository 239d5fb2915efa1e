Feature: The envelope
  A turn travels in an envelope: a method, a path and named text fields.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @GTP-INV-3 @promised
  Rule: A turn needs an envelope
    Check every request, whatever its method or path, and answer 428 only when none of the ten GTP fields is there.

    @id:plainest
    Scenario: The plainest valid turn passes
      Every verifier must pass this turn. `gtp-conform explain gtp/envelope/plainest` shows its bytes and its signature base.

      Given its signature happens to hold both "+" and "/"
      When the turn is presented
      Then the turn passes

    @id:none
    Scenario: A request with no envelope is refused
      Given it has no envelope
      When the turn is presented
      Then the turn is refused with 428 under GTP-INV-3

    @id:none @on:gate
    Scenario Outline: A <method> request for <path> with no envelope is refused
      Given its method is `<method>`
      And its path is `<path>`
      And it has no envelope
      When the turn is presented
      Then the turn is refused with 428 under GTP-INV-3

      Examples:
        | id      | method  | path      |
        | get     | GET     | /api/turn |
        | head    | HEAD    | /api/turn |
        | put     | PUT     | /api/turn |
        | patch   | PATCH   | /api/turn |
        | delete  | DELETE  | /api/turn |
        | options | OPTIONS | /api/turn |

    @id:none-on-a-used-connection @on:gate
    Scenario: A connection that carried a valid turn earns nothing
      Given its connection is kept open
      And the turn has been presented, and passes
      And it has no envelope
      When the turn is presented
      Then the turn is refused with 428 under GTP-INV-3

    @id:no-fields @on:adapter,hook @observed
    Scenario: An envelope with no fields is no envelope
      Given after signing, every field is removed
      When the turn is presented
      Then the turn is refused with 428 under GTP-INV-3

    @id:only @observed
    Scenario Outline: <what> <outcome>
      Given after signing, every field is removed
      And after signing, <field> becomes `<value>`
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id              | what                            | field           | value     | outcome                                                                 |
        | signature-input | Signature parameters alone      | signature-input | {created} | is refused with 428 under GTP-INV-3                                     |
        | signature       | A signature alone               | signature       | AAAA      | is refused with 428 under GTP-INV-3                                     |
        | unknown-field   | A field that only looks like it | gtp-trace       | id="t1"   | is refused with 428 under GTP-INV-3                                     |
        | version         | A version alone                 | gtp-version     | 0.4       | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |
        | commit          | A commit mode alone             | gtp-commit      | mode=auto | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |

      @should
      Examples: Either way the turn is stopped
        | id          | what                 | field          | value                                                  | outcome                                                                 |
        | digest      | A digest alone       | content-digest | sha-256=:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=: | is refused with 428 under GTP-INV-3                                     |
        | empty-field | An empty field alone | gtp-turn       |                                                        | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |

  @GTP-004 @observed
  Rule: Only the driver, the session and the capability are required

    @id:fewest-fields
    Scenario: A turn with no version and no turn id passes
      Given it has no gtp-version
      And it has no gtp-turn
      When the turn is presented
      Then the turn passes

    @id:all-fields
    Scenario: A turn with all ten fields passes
      Given it has all ten fields
      When the turn is presented
      Then the turn passes

  @GTP-004 @observed
  Rule: The version, service, seal, principal and turn are signed and otherwise unchecked

    @id:unchecked
    Scenario Outline: A turn with <what> passes
      Given its <field> is `<value>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id         | what                       | field          | value                                                      |
        | service    | any service                | gtp-capability | service=elsewhere; slug="stock.read"; verb=can_read; bit=1 |
        | no-service | no service                 | gtp-capability | slug="stock.read"; verb=can_read; bit=1                    |
        | seal       | any seal                   | gtp-session    | cred="open"; seal="made-up"                                |
        | principal  | any principal at any depth | gtp-principal  | sub="nobody@nowhere"; depth=9                              |
        | turn       | a parent that nobody saw   | gtp-turn       | id="t2"; chain="c9"; parent="unseen"                       |

    @id:unknown-version
    Scenario: An unknown version passes or is refused, and breaks nothing
      Given its gtp-version is `9.9`
      When the turn is presented
      Then the turn passes, or is refused

  @GTP-013 @observed
  Rule: Field names have no letter case, and their order on the wire is free

    @id:upper-case-names @on:hook,gate
    Scenario: Names in upper case pass
      Given after signing, every field is named in upper case
      When the turn is presented
      Then the turn passes

    @id:upper-case-name-counts @on:hook,gate
    Scenario: A field named in upper case still counts
      Given it uses "cart.add" instead
      And its gtp-commit is `mode=pause`
      And after signing, gtp-commit is named in upper case
      When the turn is presented
      Then the turn does not go ahead; ideally it is held with 423 under GTP-007

    @id:reverse-order @GTP-011
    Scenario: Fields sent in reverse order pass
      Given it has all ten fields
      And after signing, every field is sent in reverse order
      When the turn is presented
      Then the turn passes

  @GTP-013 @observed @on:gate
  Rule: Repeated headers are joined by a comma and a space
    Read every line of a repeated header, not only the first or the last.

    @id:split-header
    Scenario: A field that was split over two headers passes
      Given its gtp-principal is `sub="owner@shop"; note=one, two`
      And after signing, gtp-principal is split into two headers
      When the turn is presented
      Then the turn passes

    @id:second-header
    Scenario: A second header that nobody signed is refused
      Given after signing, gtp-turn is given again as `note=added`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400
