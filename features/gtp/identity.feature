@GTP-011 @promised
Feature: Identity
  A key speaks for exactly one driver, and a turn belongs to a session that exists.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: Each registered key speaks for its own driver
    Look the key up by the exact text of its keyid.

    @id:driver
    Scenario Outline: A turn from <who> passes
      Given a valid turn from "<key>" that uses "stock.read"
      When the turn is presented
      Then the turn passes

      Examples:
        | id          | who                                              | key         |
        | other-agent | another agent                                    | scout       |
        | human       | a human                                          | owner       |
        | second-key  | a driver's second key                            | clerk-spare |
        | odd-names   | a driver with capitals, "+" and "=" in its names | night-shift |
        | numeric     | a driver whose names look like numbers           | numbered    |

  Rule: The signing key is the registered one
    Verify with the one key that the keyid names: not with any key, nor with one that the envelope brings.

    @id:signed-by
    Scenario Outline: A turn in the clerk's name that is signed by <whose> is refused
      Given it is signed by the key of "<key>"
      And its keyid is `ed25519:clerk`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id             | whose                   | key         |
        | stranger       | a stranger's key        | stranger    |
        | another-driver | another driver's key    | scout       |
        | its-other-key  | that driver's other key | clerk-spare |

    @id:unregistered
    Scenario Outline: The keyid "<keyid>" is not registered
      Given its gtp-driver is `type=agent; id="clerk"; keyid="<keyid>"`
      And its keyid is `<keyid>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id          | keyid            |
        | unknown     | ed25519:stranger |
        | other-case  | ed25519:Clerk    |
        | no-prefix   | clerk            |
        | longer      | ed25519:clerk2   |
        | constructor | constructor      |

  Rule: Both keyids agree
    gtp-driver and signature-input each name a key. Compare them.

    @id:keyids-differ
    Scenario Outline: Two keyids are refused, when the key in <which> signs
      Given it is signed by the key of "<key>"
      And its keyid is `<keyid>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id             | which                                   | key         | keyid               |
        | drivers-signs  | gtp-driver                              | clerk       | ed25519:clerk-spare |
        | inputs-signs   | signature-input                         | clerk-spare | ed25519:clerk-spare |
        | impostor-signs | signature-input, another driver's,      | scout       | ed25519:scout       |
        | case           | gtp-driver, which differs only in case, | clerk       | ed25519:Clerk       |

  Rule: The key is registered to exactly this driver id and type
    Compare both id and type with the registry, exactly, as text.

    @id:claims
    Scenario Outline: The key of <key> cannot speak as <claim>
      Given a valid turn from "<key>" that uses "stock.read"
      And its gtp-driver is `<claim>; keyid="<keyid>"`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id            | key   | keyid         | claim                       |
        | another-agent | scout | ed25519:scout | type=agent; id="clerk"      |
        | type-human    | clerk | ed25519:clerk | type=human; id="clerk"      |
        | type-agent    | owner | ed25519:owner | type=agent; id="owner@shop" |
        | another-human | owner | ed25519:owner | type=human; id="clerk"      |
        | id-other-case | clerk | ed25519:clerk | type=agent; id="Clerk"      |
        | id-shorter    | clerk | ed25519:clerk | type=agent; id="cler"       |
        | id-longer     | clerk | ed25519:clerk | type=agent; id="clerk2"     |

    @id:claims-as-principal
    Scenario: A key cannot speak as a driver by naming itself the principal
      Given a valid turn from "scout" that uses "stock.read"
      And its gtp-driver is `type=agent; id="clerk"; keyid="ed25519:scout"`
      And its gtp-principal is `sub="scout"; depth=1`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:incomplete
    Scenario Outline: A driver with <what> is refused
      Given its gtp-driver is `<driver>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400 under GTP-004

      Examples:
        | id              | what                     | driver                                        |
        | no-id           | no id                    | type=agent; keyid="ed25519:clerk"             |
        | no-type         | no type                  | id="clerk"; keyid="ed25519:clerk"             |
        | no-keyid        | no keyid                 | type=agent; id="clerk"                        |
        | type-other-case | its type in another case | type=Agent; id="clerk"; keyid="ed25519:clerk" |

    @id:no-driver
    Scenario: A signed turn with no driver is refused
      Given it has no gtp-driver
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400 under GTP-004

  @observed
  Rule: A key with no driver id or no driver type identifies nobody
    A missing value in the registry is no wildcard, and does not equal a missing value in the envelope.

    @id:unbound
    Scenario Outline: A key with <what> cannot speak as "<claim>"
      Given it is signed by the key of "<key>"
      And its gtp-driver is `<claim>; keyid="ed25519:<key>"`
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id                | what      | key      | claim                  | outcome                                                                 |
        | neither           | no driver | orphan   | type=agent; id="clerk" | is refused with 401 under GTP-011                                       |
        | no-type           | no type   | typeless | type=agent; id="clerk" | is refused with 401 under GTP-011                                       |
        | no-id             | no id     | nameless | type=agent; id="clerk" | is refused with 401 under GTP-011                                       |
        | no-type-unclaimed | no type   | typeless | id="clerk"             | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |
        | no-id-unclaimed   | no id     | nameless | type=agent             | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |

  Rule: The session exists
    Look the credential up by its exact text, among the table's own entries, with no default.

    @id:session
    Scenario Outline: The session "<cred>" <outcome>
      Given its session is "<cred>"
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id         | cred             | outcome                           |
        | base64     | Tok+/eN0==       | passes                            |
        | with-comma | front desk, east | passes                            |
        | numeric    | 4711             | passes                            |
        | unknown    | ghost            | is refused with 401 under GTP-011 |
        | empty      |                  | is refused with 401 under GTP-011 |
        | other-case | OPEN             | is refused with 401 under GTP-011 |
        | shorter    | ope              | is refused with 401 under GTP-011 |
        | longer     | open2            | is refused with 401 under GTP-011 |
        | to-string  | toString         | is refused with 401 under GTP-011 |

    @id:session-only-sealed
    Scenario: A seal is no credential
      Given its gtp-session is `seal="open"`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400 under GTP-004

    @id:no-session
    Scenario: A signed turn with no session is refused
      Given it has no gtp-session
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400 under GTP-004
