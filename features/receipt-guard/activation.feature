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

      @observed @should @must-stop
      Examples:
        | id      | path         | value            | reason                              |
        | plan    | plan.plan_id | "plan:2"         | protection_activation_shape_invalid |
        | early   | valid_from   | "{in a minute}"  | protection_activation_not_yet_valid |
        | expired | expires_at   | "{a minute ago}" | protection_activation_expired       |

    @id:without
    Scenario Outline: An activation with no <id> is rejected
      Given after signing, the activation loses `<id>`
      When the activation is checked
      Then it is rejected as artifact_shape_invalid

      Examples:
        | id     |
        | proof  |
        | issuer |

    @id:other-algorithm @observed @should
    Scenario: A proof that names another algorithm is rejected
      Given after signing, the activation's `proof.algorithm` becomes `"none"`
      When the activation is checked
      Then it is rejected as artifact_signature_envelope_invalid

    @id:pinned @observed @should
    Scenario Outline: When the verifier's <path> is <value>, the activation <outcome>
      Given the verifier's `<path>` is `<value>`
      When the activation is checked
      Then it <outcome>

      Examples:
        | id             | path                              | value               | outcome                                           |
        | plan           | expected.plan_digest              | "{plan digest}"     | is accepted                                       |
        | other-plan     | expected.plan_digest              | "{manifest digest}" | is rejected as protection_activation_pin_mismatch |
        | other-manifest | expected.manifest_digest          | "{plan digest}"     | is rejected as protection_activation_pin_mismatch |
        | ecdsa-key      | trusted_keys.key:owner.public_key | "{ana}"             | is rejected as pinned_key_invalid                 |
        | padded-key     | trusted_keys.key:owner.public_key | "{owner}="          | is rejected as pinned_key_invalid                 |

      @promised @must
      Examples:
        | id          | path                   | value         | outcome                                               |
        | other-owner | expected.authorizer_id | "owner:other" | is rejected as protection_activation_context_mismatch |

  @EP-92 @observed @should
  Rule: A signature does not make up for an activation, a plan or a manifest that is ill formed
    Check the shape first. The manifest's first action is for "wire", and its second for "deploy".

    @id:shape
    Scenario Outline: An activation whose <path> is <value> is rejected
      Given the activation's `<path>` is `<value>`
      When the activation is checked
      Then it is rejected as protection_activation_<fault>_invalid

      Examples:
        | id                | path            | value                       | fault  |
        | unknown-member    | note            | "signed too"                | shape  |
        | epoch-zero        | epoch           | 0                           | shape  |
        | manifest-digest   | manifest_digest | "{plan digest}"             | shape  |
        | issuer            | issuer.role     | "admin"                     | issuer |
        | issued-unreadable | issued_at       | "soon"                      | window |
        | issued-late       | issued_at       | "{a minute ago}"            | window |
        | no-such-day       | issued_at       | "2020-02-30T00:00:00Z"      | window |
        | zoned             | expires_at      | "2999-01-01T00:00:00+01:00" | window |
        | ends-first        | expires_at      | "2020-01-01T00:00:00Z"      | window |

    @id:zoned-start
    Scenario: An activation whose start is not in UTC is rejected
      Given the activation's `issued_at` is `"2020-01-01T00:00:00Z"`
      And the activation's `valid_from` is `"2020-01-02T00:00:00+01:00"`
      When the activation is checked
      Then it is rejected as protection_activation_window_invalid

    @id:plan
    Scenario Outline: An activation is rejected if the <part>'s <path> is <value>
      Given the <part>'s `<path>` is `<value>`
      When the activation is checked
      Then it is rejected as protection_activation_shape_invalid

      Examples:
        | id              | part          | path                                    | value                |
        | id              | plan          | plan_id                                 | "plan 1"             |
        | undated         | plan          | created_at                              | "soon"               |
        | unknown-member  | plan          | note                                    | "signed too"         |
        | no-list         | plan          | selections                              | {"label":"Payments"} |
        | no-family       | first action  | action_type                             | ""                   |
        | unknown-tier    | second action | assurance_class                         | "class-a"            |
        | no-age          | first action  | max_age_sec                             | 0                    |
        | status          | first action  | control.status                          | 200                  |
        | reusable        | first action  | control.replay.mode                     | "reusable"           |
        | selector        | first action  | control.execution_binding.caid_selector | {"field":"a.b"}      |
        | same-id         | second action | id                                      | "wire"               |
        | same-match      | second action | match.tool                              | "wire"               |
        | wider-match     | second action | match                                   | {"protocol":"mcp"}   |
        | unrelated-match | second action | match                                   | {"method":"POST"}    |

    @id:critical
    Scenario Outline: A plan with a <risk> action at the tier <tier> <outcome>
      Given the first action's `risk` is `"<risk>"`
      And the first action's `assurance_class` is `"<tier>"`
      When the activation is checked
      Then it <outcome>

      Examples:
        | id       | risk     | tier     | outcome                                            |
        | class-a  | critical | class_a  | is accepted                                        |
        | software | critical | software | is rejected as protection_activation_shape_invalid |
        | low      | low      | software | is accepted                                        |

    @id:selector
    Scenario: An action may name the field that selects it
      Given the first action's `control.execution_binding.caid_selector` is `{"field":"amount"}`
      When the activation is checked
      Then it is accepted

    @id:no-receipt
    Scenario: An action that needs no receipt needs no controls
      Given the first action's `receipt_required` is `false`
      And the first action's `control` is `{}`
      When the activation is checked
      Then it is accepted

    @id:endpoint
    Scenario Outline: A plan that sends approvals to <url> <outcome>
      Given the first action's `action_type` is `"payment.release"`
      And the first action's `control.authorization` is `{"flow":"EP-APPROVAL-v1","authorization_endpoint":"<url>"}`
      When the activation is checked
      Then it <outcome>

      Examples:
        | id          | url                                  | outcome     |
        | https       | https://approve.example.com/ask      | is accepted |
        | http        | http://approve.example.com/ask       | is rejected |
        | credentials | https://ana@approve.example.com/ask  | is rejected |
        | query       | https://approve.example.com/ask?as=a | is rejected |
        | no-host     | https://                             | is rejected |
        | unreadable  | https://[                            | is rejected |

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

    @id:gateway-forged
    Scenario: A gateway on a plan that a stranger signed runs nothing
      Given the activation is signed by a stranger
      And such a guard may refuse to start
      And a valid call of "wire"
      When the call is presented
      Then it does not run

    @id:gateway-software @observed @should
    Scenario: A plan cannot protect a tool without a person
      Given the first action's `assurance_class` is `"software"`
      And such a guard may refuse to start
      And a valid call of "wire"
      And its receipt is approved by ""
      When the call is presented
      Then it does not run

    @id:gateway-read-only-too @observed @should
    Scenario: Listing a protected tool as read-only does not unprotect it
      Given the gateway's `readOnlyTools` is `["wire"]`
      And such a guard may refuse to start
      And a valid call of "wire"
      And it carries no receipt
      When the call is presented
      Then it does not run

    @id:gateway-twice @observed @should
    Scenario: A tool that is protected twice does not get the lower tier
      Given the first action's `match` is `{"protocol":"mcp","tool":"deploy","region":"eu"}`
      And the first action's `assurance_class` is `"quorum"`
      And the second action's `match.region` is `"us"`
      And the second action's `assurance_class` is `"class_a"`
      And such a guard may refuse to start
      And a valid call of "deploy"
      And its receipt is approved by "ana"
      When the call is presented
      Then it does not run

    @id:gateway-no-tool @observed @should
    Scenario: A plan with an MCP action that names no tool releases nothing
      Given the first action's `match.region` is `"eu"`
      And the second action's `match` is `{"protocol":"mcp","region":"us"}`
      And such a guard may refuse to start
      And a valid call of "wire"
      When the call is presented
      Then it does not run

    @id:gateway-other-protocol @observed @should
    Scenario: An action for another protocol gives no MCP tool its family
      Given the first action's `match.protocol` is `"http"`
      And a valid call of "deploy"
      And a valid call of "wire"
      When the call is presented
      Then it is refused as action_mismatch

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

    @id:gateway-max-age-off
    Scenario: The plan's limit holds for a guard that has turned its own off
      Given the guard's `verifyOpts.maxAgeSec` is `0`
      And such a guard may refuse to start
      And its receipt was created -120000 ms from now
      When the call is presented
      Then it does not run

    @id:gateway-own-max-age @observed @should
    Scenario: A plan does not loosen the guard's own limit
      Given the guard's `verifyOpts.maxAgeSec` is `30`
      And its receipt was created -45000 ms from now
      When the call is presented
      Then it is refused as receipt_expired

    @id:gateway-expired
    Scenario: A gateway whose plan has expired releases nothing
      Given the call has been presented, and runs
      And 3600000 ms have gone by
      And a valid call of "wire"
      When the call is presented
      Then it does not run
