@GTP-VERDICT @observed
Feature: Verdicts and refusal bodies
  What an answer "has" must be there. What it "should have" only warns if it is missing, and what it "may have" can be left out.
  Whatever is there must be right.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @should
  Rule: A refusal names its rule and its code
    Without them a client cannot tell what to fix, and this suite cannot tell whether you refused for the right reason.

    @id:names-its-rule @must-stop
    Scenario: A refusal says which rule it is
      Given its session is "budget-0"
      When the turn is presented
      Then the turn is refused
      And the answer has:
        | rule named | GTP-INV-1            |
        | code named | GTP_BUDGET_EXHAUSTED |

  @on:adapter,hook
  Rule: A check result holds the verdict, the turn's id and whether it is enforced
    Give every member of the verdict. ok is false only for a refusal: a held turn is ok, with approvalRequired.

    @id:pass
    Scenario: A pass names its slug, reversibility, commit and level
      Given it uses "order.place" instead
      When the turn is presented
      Then the turn passes
      And the answer should have:
        | verdict.ok              | true          |
        | verdict.status          | "PASS"        |
        | verdict.httpCode        | 200           |
        | verdict.code            | "GTP_PASS"    |
        | verdict.rule            | "GTP-006"     |
        | verdict.slug            | "order.place" |
        | verdict.reversibility   | "compensable" |
        | verdict.effectiveCommit | "auto"        |
        | verdict.level           | "L1"          |
        | turnId                  | "t1"          |
        | enforced                | true          |

    @id:hold
    Scenario: A hold is ok, and requires approval
      Given it uses "refund.send" instead
      And the level is L2
      When the turn is presented
      Then the turn is held
      And the answer should have:
        | verdict.ok               | true           |
        | verdict.status           | "PAUSED"       |
        | verdict.httpCode         | 423            |
        | verdict.code             | "GTP_PAUSED"   |
        | verdict.slug             | "refund.send"  |
        | verdict.reversibility    | "irreversible" |
        | verdict.effectiveCommit  | "pause"        |
        | verdict.level            | "L2"           |
        | verdict.approvalRequired | true           |

    @id:refusal
    Scenario: A refusal is not ok
      Given its session is "allows-nothing"
      When the turn is presented
      Then the turn is refused
      And the answer should have:
        | verdict.ok       | false     |
        | verdict.status   | "REFUSED" |
        | verdict.httpCode | 403       |
        | turnId           | "t1"      |
        | enforced         | true      |

  @on:hook,gate
  Rule: A refusal body names the version and the turn, and is recoverable for 402 and 403 only
    Give every member of the refusal body. A gate may answer with the verdict instead.

    @id:body
    Scenario Outline: The body of a <status> has recoverable <recoverable>
      Given its session is "<session>"
      And it uses "<slug>" instead
      When the turn is presented
      Then the turn does not go ahead
      And the answer may have:
        | refusal.gtp         | "0.4"         |
        | refusal.detail      | an object     |
        | refusal.recoverable | <recoverable> |

      Examples:
        | id  | status | session        | slug        | recoverable |
        | 401 | 401    | ghost          | stock.read  | false       |
        | 402 | 402    | budget-0       | stock.read  | true        |
        | 403 | 403    | allows-nothing | stock.read  | true        |
        | 423 | 423    | open           | refund.send | false       |

    @id:body-428
    Scenario: The body of a 428 has recoverable false
      Given it has no envelope
      When the turn is presented
      Then the turn is refused
      And the answer may have:
        | refusal.recoverable | false |

    @id:body-400 @should @must-stop
    Scenario: The body of a 400 has recoverable false
      Given its gtp-capability is `slug="stock.read"; verb=can_peek; bit=1`
      When the turn is presented
      Then the turn is refused with 400
      And the answer may have:
        | refusal.recoverable | false |

    @id:body-turn
    Scenario: A refusal body names the turn
      Given its session is "budget-0"
      When the turn is presented
      Then the turn is refused
      And the answer may have:
        | refusal.turn | "t1" |

    @id:body-whole @should @must-stop
    Scenario: A refusal body leaves no member out
      Given its session is "budget-0"
      When the turn is presented
      Then the turn is refused
      And the answer may have:
        | refusal lacks | nothing |

    @id:body-form @on:gate @should @must-stop
    Scenario: A refusal body has its own media type
      Given its session is "budget-0"
      When the turn is presented
      Then the turn is refused
      And the answer may have:
        | media type | application/gtp-refusal+json |

    @id:body-escapes @on:gate
    Scenario: Text from the envelope stays text in the answer
      Given its session is "budget-0"
      And its gtp-turn is `id="a{U+5C}q%s</b>"`
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1
