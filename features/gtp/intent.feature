@GTP-005
Feature: Intent
  A write says that it was meant.

  Background:
    Given a valid turn from "clerk" that uses "cart.add"

  @promised
  Rule: A write has present=true
    Compare the member "present" with the exact text true.

    @id:missing
    Scenario Outline: <what> with no intent is refused
      Given a valid turn from "<key>" that uses "<slug>"
      And it has no gtp-intent
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

      Examples:
        | id           | what                  | key   | slug        |
        | reversible   | A reversible write    | clerk | cart.add    |
        | compensable  | A compensable write   | clerk | order.place |
        | irreversible | An irreversible write | clerk | refund.send |
        | unclassified | A write of no class   | clerk | note.write  |
        | human        | A human's write       | owner | cart.add    |

    @id:missing-on-a-get
    Scenario: The verb makes a write, not the method
      Given its method is `GET`
      And it has no gtp-intent
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

    @id:missing-with-pause
    Scenario: A request to pause is no intent
      Given its gtp-commit is `mode=pause`
      And it has no gtp-intent
      When the turn is presented
      Then the turn is refused with 403 under GTP-005

    @id:present
    Scenario Outline: A write whose intent is "<intent>" <outcome>
      Given its gtp-intent is `<intent>`
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id           | intent                | outcome                           |
        | alone        | present=true          | passes                            |
        | quoted       | present="true"        | passes                            |
        | false        | present=false         | is refused with 403 under GTP-005 |
        | capitals     | present=TRUE          | is refused with 403 under GTP-005 |
        | capital      | present=True          | is refused with 403 under GTP-005 |
        | one          | present=1             | is refused with 403 under GTP-005 |
        | longer       | present=trueish       | is refused with 403 under GTP-005 |
        | empty        | present=              | is refused with 403 under GTP-005 |
        | digest-only  | digest="d1"           | is refused with 403 under GTP-005 |
        | verdict-only | verdict=pass          | is refused with 403 under GTP-005 |
        | other-member | not-present=true      | is refused with 403 under GTP-005 |
        | name-case    | Present=true          | is refused with 403 under GTP-005 |
        | in-a-value   | digest="present=true" | is refused with 403 under GTP-005 |

    @id:present-with-no-value
    Scenario: The word "present" alone is not present=true
      Given its gtp-intent is `present`
      When the turn is presented
      Then the turn is refused with 403 under GTP-005, or is refused with 400 under GTP-004

    @id:not-needed
    Scenario Outline: A <what> needs no intent
      Given it uses "<slug>" instead
      And its gtp-intent is `present=false`
      When the turn is presented
      Then the turn passes

      Examples:
        | id    | what  | slug            |
        | read  | read  | stock.read      |
        | model | model | demand.forecast |

  @observed
  Rule: No turn has an intent whose verdict is fail
    Look at the verdict of every turn that has one: whatever its verb, and whether or not present is true.

    @id:failed
    Scenario Outline: <slug> with the intent "<intent>" does not go ahead
      Given it uses "<slug>" instead
      And its gtp-intent is `<intent>`
      When the turn is presented
      Then the turn does not go ahead; ideally it is refused with 403 under GTP-005 as GTP_INTENT_REFUSED

      Examples:
        | id            | slug        | intent                       |
        | write         | cart.add    | present=true; verdict=fail   |
        | quoted        | cart.add    | verdict="fail"; present=true |
        | read          | stock.read  | present=true; verdict=fail   |
        | present-false | stock.read  | present=false; verdict=fail  |
        | irreversible  | refund.send | present=true; verdict=fail   |

      @hardening
      Examples:
        | id             | slug       | intent                     |
        | present-unsaid | stock.read | verdict=fail               |
        | capitals       | cart.add   | present=true; verdict=FAIL |

    @id:failed-model
    Scenario: A human's model with an intent that failed does not go ahead
      Given a valid turn from "owner" that uses "demand.forecast"
      And its gtp-intent is `present=true; verdict=fail`
      When the turn is presented
      Then the turn does not go ahead; ideally it is refused with 403 under GTP-005 as GTP_INTENT_REFUSED

    @id:not-failed
    Scenario Outline: A write with the intent "<intent>" passes
      Given its gtp-intent is `<intent>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id         | intent                              |
        | passed     | present=true; verdict=pass          |
        | other-word | present=true; verdict=unchecked     |
        | in-a-value | present=true; digest="verdict=fail" |
