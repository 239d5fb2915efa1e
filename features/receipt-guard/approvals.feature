@on:adapter @needs:callbacks
Feature: Obtaining a receipt
  A call that comes without a receipt can wait for one, if the guard has the callbacks.

  Background:
    Given the guard can ask for consent, a signoff and a receipt
    And a valid call of "wire"

  @EP-67 @promised
  Rule: The guard asks for consent, then a signoff, then the issuer, and stops at the first no
    Only the answer approved: true is a yes. A callback that is missing or throws is a no, and ends the call.

    @id:granted
    Scenario: With every approval the call runs, and the issuer is told the exact action
      Ask in this order, and give each callback the whole bound action, digest included, as ctx.action.
      Given its receipt is left with the guard's issuer
      When the call is presented
      Then it runs
      And the answer has:
        | asked                         | consent, signoff, issue        |
        | adapter_contexts.issue.action | {action}                       |
        | arguments                     | {"amount":2500,"to":"acct_77"} |

    @id:stopped
    Scenario Outline: Nobody further is asked when <stage> does <answer>
      Given the guard's `adapters.<stage>` is `<answer>`
      And its receipt is left with the guard's issuer
      When the call is presented
      Then it does not run
      And the answer has:
        | asked | <asked> |

      Examples:
        | id             | stage   | answer                        | asked            |
        | consent-denied | consent | {"return":{"approved":false}} | consent          |
        | consent-throws | consent | {"throw":"no screen"}         | consent          |
        | signoff-denied | signoff | {"return":{"approved":false}} | consent, signoff |
        | signoff-silent | signoff | {"return":{}}                 | consent, signoff |

      @observed @should @must-stop
      Examples:
        | id            | stage   | answer                          | asked   |
        | consent-vague | consent | {"return":{"approved":"false"}} | consent |

    @id:without
    Scenario Outline: A guard with no <stage> callback refuses
      Given the guard has no `adapters.<stage>`
      And its receipt is left with the guard's issuer
      When the call is presented
      Then it is refused at the stage <stage>

      Examples:
        | id      | stage   |
        | consent | consent |
        | signoff | signoff |
        | issuer  | issue   |

    @id:no-fallback
    Scenario: A bad receipt is refused, and nobody is asked for a better one
      Ask for approval only when the call has no receipt. One that fails verification is refused.
      Given its receipt is signed by a stranger
      When the call is presented
      Then it is refused
      And the answer has:
        | asked | nothing |

    @id:presented-ignored @observed @should
    Scenario: With enforceDemand off, a presented receipt is no substitute for asking
      Given the guard's `enforceDemand` is `false`
      And such a guard may refuse to start
      When the call is presented
      Then it does not run

    @id:unbindable @EP-29
    Scenario: Nobody is asked about a call that cannot be bound
      Bind first, and refuse an integer beyond 2^53-1 before any callback is called.
      Given its arguments are `{"n":9007199254740992}`
      And its receipt is left with the guard's issuer
      When the call is presented
      Then it is refused
      And the answer has:
        | asked | nothing |

  @EP-70 @promised
  Rule: A receipt from the guard's own issuer is checked and spent like any other
    The approvals are no evidence. Verify the issued receipt with the pinned keys, for this action and tier.

    @id:nothing-issued
    Scenario: Approvals without a receipt release nothing
      Given it carries no receipt
      When the call is presented
      Then it is refused at the stage issue

    @id:issued
    Scenario Outline: An issued receipt is refused when <change>
      Given its receipt is left with the guard's issuer
      And <change>
      When the call is presented
      Then it is refused as <reason>

      Examples:
        | id          | change                                                    | reason                         |
        | stranger    | its receipt is signed by a stranger                       | untrusted_or_invalid_signature |
        | bare-family | its receipt's `payload.claim.action_type` is `"{family}"` | action_mismatch                |
        | no-proof    | its receipt is approved by ""                             | assurance_proof_required       |

    @id:issued-too-weak @observed @should @must-stop
    Scenario: The refusal of an issued receipt says how far its evidence fell short
      Given its receipt is left with the guard's issuer
      And its receipt is approved by "ben-software"
      When the call is presented
      Then it is refused
      And the answer has:
        | refusal.rejected.have_tier | software |
        | refusal.rejected.need_tier | class_a  |

    @id:issued-is-spent
    Scenario: An issued receipt cannot be presented afterwards
      Reserve the id of every receipt that releases a call, whatever its tier and whoever brought it.
      Given its receipt is left with the guard's issuer
      And the call has been presented, and runs
      And its control members are `{"__ep":{"receipt":{receipt}}}`
      When the call is presented
      Then it is refused as replay_refused

    @id:issued-is-recorded @EP-75
    Scenario: A call released by an issued receipt is in the ledger
      Append the entry for an issued receipt as for a presented one.
      Given its receipt is left with the guard's issuer
      And the call has been presented, and runs
      Then the ledger has:
        | entries                | 1    |
        | receipt_ref.receipt_id | {id} |
