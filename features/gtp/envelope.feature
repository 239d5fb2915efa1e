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

    @id:only-signature @observed
    Scenario: The two signature fields alone are no envelope
      Given after signing, every field is removed
      And after signing, signature-input becomes `created={created}; nonce="{nonce}"; keyid="{keyid}"`
      And after signing, signature becomes `AAAA`
      When the turn is presented
      Then the turn is refused with 428 under GTP-INV-3

    @id:only @observed
    Scenario Outline: <what> <outcome>
      Given after signing, every field is removed
      And after signing, <field> becomes `<value>`
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id            | what                            | field       | value     | outcome                                                                 |
        | unknown-field | A field that only looks like it | gtp-trace   | id="t1"   | is refused with 428 under GTP-INV-3                                     |
        | version       | A version alone                 | gtp-version | 0.4       | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |
        | commit        | A commit mode alone             | gtp-commit  | mode=auto | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |

      @should @must-stop
      Examples: Either way the turn is stopped
        | id          | what                 | field          | value                                                  | outcome                                                                 |
        | digest      | A digest alone       | content-digest | sha-256=:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=: | is refused with 428 under GTP-INV-3                                     |
        | empty-field | An empty field alone | gtp-turn       |                                                        | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |

  @GTP-004 @observed
  Rule: Only the driver, the session and the capability are required
    Read any other field that is absent as one with no members.

    @id:fewest-fields
    Scenario: A turn with no version, no turn id and no service passes
      Given it has no gtp-version
      And it has no gtp-turn
      And its gtp-capability is `slug="stock.read"; verb=can_read; bit=1`
      When the turn is presented
      Then the turn passes

    @id:all-fields
    Scenario: A turn with all ten fields passes
      Given it has all ten fields
      When the turn is presented
      Then the turn passes

  @GTP-004 @observed
  Rule: The version, service, seal, principal and turn are signed and otherwise unchecked
    Put them in the signature base, and compare them with nothing.

    @id:unchecked-values
    Scenario: A made-up service, seal, principal and parent turn pass
      Given its gtp-capability is `service=elsewhere; slug="stock.read"; verb=can_read; bit=1`
      And its gtp-session is `cred="open"; seal="made-up"`
      And its gtp-principal is `sub="nobody@nowhere"; depth=9`
      And its gtp-turn is `id="t2"; chain="c9"; parent="unseen"`
      When the turn is presented
      Then the turn passes

    @id:unknown-version
    Scenario: An unknown version passes or is refused, and breaks nothing
      Given its gtp-version is `9.9`
      When the turn is presented
      Then the turn passes, or is refused

  @GTP-013 @observed
  Rule: Field names have no letter case, and their order on the wire is free
    Lower-case each name, and build the base in the protocol's order rather than the order of arrival.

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

    @id:split-header @should
    Scenario: A field that was split over two headers passes
      Join with ", ". A WSGI server joins with a bare comma before the gate sees the headers, and only ever refuses for it.

      Given its gtp-principal is `sub="owner@shop"; note=one, two`
      And after signing, gtp-principal is split into two headers
      When the turn is presented
      Then the turn passes

    @id:second-header
    Scenario: A header that nobody signed is refused after the signed one
      Given after signing, gtp-turn is given again as `note=added`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400

    @id:late-header @on:gate
    Scenario Outline: A header that nobody signed is refused after more than a hundred others
      Some proxies show a guard only the first 100 header lines, and the application all of them. Refuse a request that has more than you read.

      Given after signing, <change>
      And its last header follows 120 others
      When the turn is presented
      Then the turn is refused, or gets no verdict

      Examples:
        | id    | change                                          |
        | again | gtp-turn is given again as `note=added`         |
        | new   | gtp-intent becomes `present=true; verdict=pass` |

    @id:alias @on:adapter,hook,gate
    Scenario Outline: A field named <name> does not stand in for the signed one
      Read each claim from the very field that went into the base. CGI and WSGI give such names one variable.

      Given its session is "budget-0"
      And after signing, <name> becomes `cred="open"`
      When the turn is presented
      Then the turn does not go ahead

      Examples:
        | id         | name          |
        | underscore | gtp_session   |
        | dot        | gtp.session   |
        | prefixed   | x-gtp-session |
        | longer     | gtp-sessions  |

    @id:first-header
    Scenario: A header that nobody signed is refused before the signed one
      Given after signing, gtp-turn is given again as `note=added`
      And after signing, every field is sent in reverse order
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400
