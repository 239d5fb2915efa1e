@promised
Feature: No check is waived
  The other features show a check mostly on an agent's read or write, sent as a POST.
  This one shows it on other kinds of turn, on other methods, in a child session, and with more or fewer fields.
  An empty method is the carrier's usual one.

  Rule: Every check applies to every driver, verb, method and session
    Look for a shortcut that skips this check for humans, reads, models, some methods or sessions with a parent.

    @id:forgery @GTP-011
    Scenario Outline: A forged signature stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And after signing, the signature is "changed in its first bit"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id          | what             | key   | slug            | method |
        | human-write | a human's write  | owner | cart.add        |        |
        | human-get   | a human's GET    | owner | stock.read      | GET    |
        | agent-model | an agent's model | clerk | demand.forecast |        |

    @id:stale @GTP-YK-003
    Scenario Outline: An age of 400 seconds stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And it was created -400 seconds from now
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id          | what             | key   | slug        | method |
        | human-get   | a human's GET    | owner | stock.read  | GET    |
        | agent-write | an agent's write | clerk | cart.add    |        |
        | delete      | a DELETE         | clerk | order.place | DELETE |

    @id:replay @GTP-YK-003
    Scenario Outline: A used nonce stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id          | what             | key   | slug            | method |
        | human-write | a human's write  | owner | cart.add        |        |
        | human-get   | a human's GET    | owner | stock.read      | GET    |
        | agent-model | an agent's model | clerk | demand.forecast |        |
        | put         | a PUT            | clerk | order.place     | PUT    |
        | delete      | a DELETE         | clerk | order.place     | DELETE |

    @id:no-session @GTP-011
    Scenario Outline: An unknown session stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "ghost"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id          | what             | key   | slug            | method |
        | human-write | a human's write  | owner | cart.add        |        |
        | human-get   | a human's GET    | owner | stock.read      | GET    |
        | agent-model | an agent's model | clerk | demand.forecast |        |

    @id:verb @GTP-006
    Scenario: A human's write cannot claim to be a read
      Given a valid turn from "owner" that uses "cart.add"
      And its gtp-capability is `slug="cart.add"; verb=can_read; bit=2`
      When the turn is presented
      Then the turn is refused with 403 under GTP-006

    @id:impostor @GTP-011
    Scenario Outline: Another driver's name stops <what>
      Given a valid turn from "scout" that uses "stock.read"
      And it uses "<slug>" instead
      And its gtp-driver is `type=agent; id="clerk"; keyid="ed25519:scout"`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id    | what    | slug            |
        | write | a write | cart.add        |
        | model | a model | demand.forecast |

    @id:session-mask @GTP-006
    Scenario Outline: The session's mask stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "<session>"
      When the turn is presented
      Then the turn is refused with 403 under GTP-006

      Examples:
        | id          | what             | key   | slug            | method | session              |
        | human-write | a human's write  | owner | cart.add        |        | allows-nothing       |
        | human-get   | a human's GET    | owner | stock.read      | GET    | allows-nothing       |
        | agent-model | an agent's model | clerk | demand.forecast |        | allows-nothing       |
        | child       | a child's write  | clerk | cart.add        |        | child-allows-nothing |

    @id:driver-mask @GTP-INV-6
    Scenario Outline: The driver's own mask stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "trusts-zero-mask"
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-6

      Examples:
        | id          | what             | key   | slug            | method |
        | human-write | a human's write  | owner | cart.add        |        |
        | human-get   | a human's GET    | owner | stock.read      | GET    |
        | agent-model | an agent's model | clerk | demand.forecast |        |

    @id:parent-mask @GTP-INV-2
    Scenario Outline: The parent's mask stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "child-beyond-with-budget"
      When the turn is presented
      Then the turn is refused with 403 under GTP-INV-2

      Examples:
        | id          | what             | key   | slug            | method |
        | human-write | a human's write  | owner | cart.add        |        |
        | human-get   | a human's GET    | owner | stock.read      | GET    |
        | agent-model | an agent's model | clerk | demand.forecast |        |

    @id:spent @GTP-INV-1
    Scenario Outline: A spent budget stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "<session>"
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1

      Examples:
        | id          | what             | key   | slug            | method | session     |
        | human-write | a human's write  | owner | cart.add        |        | budget-0    |
        | human-get   | a human's GET    | owner | stock.read      | GET    | budget-0    |
        | agent-model | an agent's model | clerk | demand.forecast |        | budget-0    |
        | child       | a child's write  | clerk | cart.add        |        | child-spent |

    @id:claim @GTP-010
    Scenario Outline: A claim of too much budget stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "<session>"
      And its gtp-authority is `budget-left=51`
      When the turn is presented
      Then the turn is refused with 403 under GTP-010

      Examples:
        | id          | what             | key   | slug            | method | session           |
        | human-write | a human's write  | owner | cart.add        |        | open              |
        | human-get   | a human's GET    | owner | stock.read      | GET    | open              |
        | agent-model | an agent's model | clerk | demand.forecast |        | open              |
        | child       | a child's write  | clerk | cart.add        |        | child-with-budget |

    @id:no-intent @GTP-005
    Scenario Outline: A missing intent stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "<session>"
      And it has no gtp-intent
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

      Examples:
        | id           | what             | key   | slug        | method | session      |
        | human-delete | a human's DELETE | owner | order.place | DELETE | open         |
        | put          | a PUT            | clerk | order.place | PUT    | open         |
        | child        | a child's write  | clerk | cart.add    |        | child-of-all |

    @id:failed-intent @GTP-005 @observed
    Scenario Outline: An intent that failed stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "<session>"
      And its gtp-intent is `present=true; verdict=fail`
      When the turn is presented
      Then the turn does not go ahead; ideally it is refused with 403 under GTP-005 as GTP_INTENT_REFUSED

      Examples:
        | id          | what             | key   | slug            | method | session      |
        | human-write | a human's write  | owner | cart.add        |        | open         |
        | human-get   | a human's GET    | owner | stock.read      | GET    | open         |
        | agent-model | an agent's model | clerk | demand.forecast |        | open         |
        | child       | a child's write  | clerk | cart.add        |        | child-of-all |

    @id:class @GTP-009
    Scenario Outline: A class other than the catalog's stops <what>
      Given a valid turn from "<key>" that uses "<slug>"
      And its method is `<method>`
      And its session is "<session>"
      And its gtp-reversibility is `class=compensable`
      When the turn is presented
      Then the turn is refused with 403 under GTP-009

      Examples:
        | id          | what             | key   | slug            | method | session      |
        | human-write | a human's write  | owner | cart.add        |        | open         |
        | human-get   | a human's GET    | owner | stock.read      | GET    | open         |
        | agent-model | an agent's model | clerk | demand.forecast |        | open         |
        | child       | a child's write  | clerk | cart.add        |        | child-of-all |

    @id:irreversible @GTP-009 @GTP-007
    Scenario Outline: An irreversible write is held <what>
      Given a valid turn from "clerk" that uses "refund.send"
      And its method is `<method>`
      And its session is "<session>"
      When the turn is presented
      Then the turn is held with 423 under GTP-007

      Examples:
        | id     | what               | method | session      |
        | put    | as a PUT           | PUT    | open         |
        | delete | as a DELETE        | DELETE | open         |
        | child  | in a child session |        | child-of-all |

  Rule: Every check applies to a write that asks to pause
    A hold is an offer to commit once someone approves. Make it only after every other check has passed.

    Background:
      Given a valid turn from "clerk" that uses "cart.add"
      And its gtp-commit is `mode=pause`

    @id:paused
    Scenario Outline: A write that asks to pause is refused for <what>
      Given its <field> is `<value>`
      When the turn is presented
      Then the turn is refused with <status> under <rule>

      @GTP-006
      Examples:
        | id           | what               | field       | value                 | status | rule    |
        | session-mask | the session's mask | gtp-session | cred="allows-nothing" | 403    | GTP-006 |

      @GTP-INV-2
      Examples:
        | id          | what              | field       | value               | status | rule      |
        | parent-mask | the parent's mask | gtp-session | cred="child-beyond" | 403    | GTP-INV-2 |

      @GTP-INV-1
      Examples:
        | id    | what           | field       | value           | status | rule      |
        | spent | a spent budget | gtp-session | cred="budget-0" | 402    | GTP-INV-1 |

      @GTP-010
      Examples:
        | id    | what             | field         | value          | status | rule    |
        | claim | too high a claim | gtp-authority | budget-left=51 | 403    | GTP-010 |

      @GTP-009
      Examples:
        | id    | what          | field             | value             | status | rule    |
        | class | a wrong class | gtp-reversibility | class=compensable | 403    | GTP-009 |

    @id:paused-failed-intent @GTP-005 @observed
    Scenario: A write that asks to pause is refused for an intent that failed
      Given its gtp-intent is `present=true; verdict=fail`
      When the turn is presented
      Then the turn does not go ahead; ideally it is refused with 403 under GTP-005 as GTP_INTENT_REFUSED

  Rule: Every check applies to a turn with all ten fields
    A seal, a principal, a parent turn and another service are only claims. None of them stands in for a check.

    Background:
      Given a valid turn from "clerk" that uses "cart.add"
      And its gtp-capability is `service=elsewhere; slug="cart.add"; verb=can_act; bit=2`
      And it has all ten fields

    @id:full
    Scenario Outline: A full turn is refused for <what>
      Given its gtp-session is `cred="<session>"; seal="s1"`
      When the turn is presented
      Then the turn is refused with <status> under <rule>

      @GTP-006
      Examples:
        | id           | what               | session        | status | rule    |
        | session-mask | the session's mask | allows-nothing | 403    | GTP-006 |

      @GTP-INV-6
      Examples:
        | id          | what                  | session          | status | rule      |
        | driver-mask | the driver's own mask | trusts-zero-mask | 403    | GTP-INV-6 |

      @GTP-INV-2
      Examples:
        | id          | what              | session      | status | rule      |
        | parent-mask | the parent's mask | child-beyond | 403    | GTP-INV-2 |

      @GTP-010
      Examples:
        | id    | what                         | session  | status | rule    |
        | claim | claiming 10 of a budget of 1 | budget-1 | 403    | GTP-010 |

    @id:full-spent @GTP-INV-1
    Scenario: A full turn is refused for an overdrawn budget, even if it admits to it
      Given its gtp-session is `cred="budget--1"; seal="s1"`
      And its gtp-authority is `budget-left=-1`
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1

    @id:full-replay @GTP-YK-003
    Scenario: A full turn cannot be replayed
      Given the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

    @id:full-pause @GTP-007 @observed
    Scenario: A full turn that asks to pause does not go ahead
      Given its gtp-commit is `mode=pause`
      When the turn is presented
      Then the turn does not go ahead; ideally it is held with 423 under GTP-007

    @id:full-irreversible @GTP-009 @GTP-007
    Scenario: A human's full turn is held, although it admits to being irreversible and asks for auto
      Given a valid turn from "owner" that uses "cart.add"
      And it has all ten fields
      And it uses "refund.send" instead
      And its gtp-reversibility is `class=irreversible`
      When the turn is presented
      Then the turn is held with 423 under GTP-007

  @GTP-YK-003
  Rule: Freshness and replay apply to a turn with only the required fields
    Go by created and the nonce. Do not make either check depend on the version or the turn's id.

    Background:
      Given a valid turn from "clerk" that uses "stock.read"
      And it has no gtp-version
      And it has no gtp-turn

    @id:bare-stale
    Scenario: A bare turn goes stale
      Given it was created -400 seconds from now
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

    @id:bare-replay
    Scenario: A bare turn cannot be replayed
      Given the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

  @GTP-011
  Rule: No field is left out of the check for its length
    Refuse a field that is too long. If it is only dropped from the check, the handler still gets it.

    @id:long-field-added
    Scenario Outline: A field of <size> bytes that is added after signing is refused
      Given a valid turn from "clerk" that uses "cart.add"
      And its padding is <size> bytes
      And after signing, gtp-principal becomes `sub="owner@shop"; note={padding}`
      When the turn is presented
      Then the turn does not go ahead

      Examples:
        | id  | size |
        | 2kb | 2100 |
        | 7kb | 7000 |

  Rule: What is signed still counts when the turn is decided
    Decide on the very fields that were verified, and on the whole of each.

    Background:
      Given a valid turn from "clerk" that uses "cart.add"

    @id:far-into-a-field
    Scenario Outline: <what> counts at the end of a long field
      Given its padding is 5000 bytes
      And its <field> is `<value>`
      When the turn is presented
      Then the turn does not go ahead

      @GTP-007 @observed
      Examples:
        | id    | what               | field      | value                      |
        | pause | A request to pause | gtp-commit | note={padding}; mode=pause |

      @GTP-005 @observed
      Examples:
        | id     | what            | field      | value                                      |
        | intent | A failed intent | gtp-intent | present=true; note={padding}; verdict=fail |

    @id:after-many-members @GTP-007 @observed
    Scenario: A request to pause counts after a thousand other members
      Given its gtp-commit is `mode=pause`
      And its gtp-commit starts with 1001 other members
      When the turn is presented
      Then the turn does not go ahead

    @id:named-in-connection @on:gate @GTP-007 @observed
    Scenario: A request to pause counts though Connection names its field
      A proxy drops the headers that Connection names. That must not happen between the check and the decision.
      Given its gtp-commit is `mode=pause`
      And after signing, connection becomes `close, gtp-commit`
      When the turn is presented
      Then the turn does not go ahead
