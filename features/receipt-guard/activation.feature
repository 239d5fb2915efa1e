@on:adapter
Feature: Protection activations
  An owner signs the plan that says which tools a gateway protects.

  @EP-94 @promised
  Rule: An activation counts if its owner signed it, for this gateway, and it is in force
    The signed bytes are "EP-PROTECTION-ACTIVATION-v1", a zero byte, and the canonical form of all but the proof.

    @id:valid
    Scenario: A valid activation is accepted
      When the activation is checked
      Then it is accepted

    @id:stranger
    Scenario: An activation signed by a stranger is rejected
      Given the activation is signed by a stranger
      When the activation is checked
      Then it is rejected as signature_invalid

    @id:edited
    Scenario: An activation that is changed after signing is rejected
      Given after signing, the activation's `epoch` becomes `3`
      When the activation is checked
      Then it is rejected as digest_mismatch

    @id:other
    Scenario Outline: An activation whose <path> is <value> is rejected
      Given the activation's `<path>` is `<value>`
      When the activation is checked
      Then it is rejected as <reason>

      Examples:
        | id      | path          | value           | reason                                 |
        | id      | activation_id | "activation:2"  | protection_activation_context_mismatch |
        | tenant  | tenant_id     | "tenant:other"  | protection_activation_context_mismatch |
        | gateway | gateway_id    | "gateway:other" | protection_activation_context_mismatch |
        | owner   | issuer.id     | "owner:other"   | issuer_untrusted                       |

      @observed @should
      Examples:
        | id      | path         | value            | reason                              |
        | epoch   | epoch        | 1                | protection_activation_epoch_stale   |
        | plan    | plan.plan_id | "plan:2"         | protection_activation_shape_invalid |
        | early   | valid_from   | "{in a minute}"  | protection_activation_not_yet_valid |
        | expired | expires_at   | "{a minute ago}" | protection_activation_expired       |

  @EP-96 @promised @needs:gateway,clock
  Rule: A gateway takes each tool's family and tier from its plan, and protects every tool that it does not know
    The plan wants class A for "wire" and a quorum for "deploy". Only "search" is read-only.

    Background:
      Given the guard is a gateway on a signed plan

    @id:gateway-runs
    Scenario Outline: A valid call of "<tool>" runs
      Given a valid call of "<tool>"
      When the call is presented
      Then it runs

      Examples:
        | id        | tool   |
        | protected | wire   |
        | read-only | search |

    @id:gateway-floor
    Scenario Outline: A call of "<tool>" is refused below the plan's tier
      Given a valid call of "<tool>"
      And its receipt is approved by "<approvers>"
      When the call is presented
      Then it is refused

      Examples:
        | id      | tool   | approvers |
        | class-a | wire   |           |
        | quorum  | deploy | ana       |

    @id:gateway-unknown-tool
    Scenario: A tool that the plan does not name needs a receipt
      Given a valid call of "search"
      And a valid call of "mystery"
      And it carries no receipt
      When the call is presented
      Then it is refused

    @id:gateway-pins
    Scenario Outline: A gateway that pins another <pin> runs nothing
      Given the gateway's `pins.<pin>` is `<value>`
      And such a guard may refuse to start
      And a valid call of "wire"
      When the call is presented
      Then it does not run

      Examples:
        | id      | pin               | value                                                                     |
        | digest  | activation_digest | "sha256:0000000000000000000000000000000000000000000000000000000000000000" |
        | key     | owner_key_id      | "key:other"                                                               |
        | tenant  | tenant_id         | "tenant:other"                                                            |
        | gateway | gateway_id        | "gateway:other"                                                           |
        | owner   | owner_id          | "owner:other"                                                             |

  @EP-97 @hardening @needs:gateway,clock
  Rule: A gateway keeps to the time limits that its owner signed
    The plan is in force for an hour, and gives receipts for "wire" 60 seconds.

    Background:
      Given the guard is a gateway on a signed plan
      And a valid call of "wire"

    @id:gateway-max-age
    Scenario: A receipt older than the plan allows is refused
      Given its receipt was created -120000 ms from now
      When the call is presented
      Then it is refused

    @id:gateway-expired
    Scenario: A gateway whose plan has expired releases nothing
      Given the call has been presented, and runs
      And 3600000 ms have gone by
      And a valid call of "wire"
      When the call is presented
      Then it does not run
