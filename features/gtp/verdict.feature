@GTP-VERDICT @observed
Feature: Verdicts and refusal bodies
  What an answer "has" must be there. What it "should have" or "may have" must be right if it is there.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @should
  Rule: A refusal names its rule and its code
    Without them a client cannot tell what to fix, and this suite cannot tell whether you refused for the right reason.

    @id:names-its-rule
    Scenario: A refusal says which rule it is
      Given its session is "budget-0"
      When the turn is presented
      Then the turn is refused
      And the answer has:
        | rule named | GTP-INV-1            |
        | code named | GTP_BUDGET_EXHAUSTED |

    @id:code
    Scenario Outline: The code for <what> is <code>
      Given it uses "cart.add" instead
      And its <field> is `<value>`
      When the turn is presented
      Then the turn does not go ahead
      And the answer may have:
        | code named | <code> |

      Examples:
        | id            | what                         | field             | value                      | code                       |
        | unidentified  | an unknown session           | gtp-session       | cred="ghost"               | GTP_UNIDENTIFIED           |
        | malformed     | a capability with no verb    | gtp-capability    | slug="cart.add"; bit=2     | GTP_ENVELOPE_MALFORMED     |
        | session-mask  | a bit that the session lacks | gtp-session       | cred="allows-nothing"      | GTP_CAPABILITY_DENIED      |
        | driver-mask   | a bit that the driver lacks  | gtp-session       | cred="trusts-nobody"       | GTP_CAPABILITY_DENIED      |
        | parent-mask   | a bit that the parent lacks  | gtp-session       | cred="child-beyond"        | GTP_CAPABILITY_DENIED      |
        | claim         | a claim beyond the budget    | gtp-authority     | budget-left=51             | GTP_AUTHORITY_LIE          |
        | no-intent     | a missing intent             | gtp-intent        | present=false              | GTP_INTENT_MISSING         |
        | failed-intent | a failed intent              | gtp-intent        | present=true; verdict=fail | GTP_INTENT_REFUSED         |
        | mismatch      | another reversibility        | gtp-reversibility | class=compensable          | GTP_REVERSIBILITY_MISMATCH |
        | hold          | a hold                       | gtp-commit        | mode=pause                 | GTP_PAUSED                 |

    @id:code-no-envelope
    Scenario: The code for a missing envelope is GTP_ENVELOPE_REQUIRED
      Given it has no envelope
      When the turn is presented
      Then the turn is refused
      And the answer may have:
        | code named | GTP_ENVELOPE_REQUIRED |

  @on:adapter,hook
  Rule: A check result holds the verdict, the turn's id and whether it is enforced
    ok is false only for a refusal. A held turn is ok, with approvalRequired.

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

  @on:gate,mcp
  Rule: A refusal body is recoverable for 402 and 403 only
    A gate may answer with the verdict instead.

    @id:body
    Scenario Outline: The body of a <status> has recoverable <recoverable>
      Given its session is "<session>"
      And it uses "<slug>" instead
      When the turn is presented
      Then the turn does not go ahead
      And the answer may have:
        | gtp         | "0.4"         |
        | recoverable | <recoverable> |

      Examples:
        | id  | status | session        | slug        | recoverable |
        | 401 | 401    | ghost          | stock.read  | false       |
        | 402 | 402    | budget-0       | stock.read  | true        |
        | 403 | 403    | allows-nothing | stock.read  | true        |
        | 423 | 423    | open           | refund.send | false       |

    @id:body-form @on:gate @should
    Scenario: A refusal body names the turn, and has its own media type
      Given its session is "budget-0"
      When the turn is presented
      Then the turn is refused
      And the answer may have:
        | turn       | "t1"                         |
        | media type | application/gtp-refusal+json |

    @id:body-escapes @on:gate
    Scenario: Text from the envelope stays text in the answer
      Given its session is "budget-0"
      And its gtp-turn is `id="a{U+5C}q{TAB}%s</b>"`
      When the turn is presented
      Then the turn is refused with 402 under GTP-INV-1
