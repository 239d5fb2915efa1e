Feature: Evidence that people approved
  "wire" needs a class A signoff, and "deploy" two of ana, ben and cho. dev is enrolled, and not on the roster.

  @EP-42 @promised
  Rule: A receipt's evidence reaches the tier of its tool
    The tier is the annotation's assuranceClass, else that of verifyOpts, and above software a receipt needs a proof.
    Take the class and the holder of a key from approverKeys, and believe nothing that the receipt says of its own tier.

    Background:
      Given a valid call of "wire"

    @id:class-a
    Scenario: One verified approver releases a class A tool
      When the call is presented
      Then it runs

    @id:too-low
    Scenario Outline: A class A tool is not released by <what>
      Given its receipt is approved by "<approvers>"
      And its receipt's `payload.claim.outcome` is `"allow_with_signoff"`
      And its receipt's `payload.claim.assurance_class` is `"class_a"`
      When the call is presented
      Then it is refused as <reason>

      Examples:
        | id         | what                       | approvers    | reason                   |
        | bare-claim | the receipt's own word     |              | assurance_proof_required |
        | software   | a software key             | ben-software | assurance_too_low        |
        | unenrolled | a key that nobody enrolled | eve          | assurance_proof_invalid  |

    @id:software-forged @observed @should @must-stop
    Scenario: A software signoff is verified too
      Given its receipt is approved by "ben-software"
      And "ben-software" signs with a stranger's key
      When the call is presented
      Then it is refused as assurance_proof_invalid

    @id:guard-wide
    Scenario: The guard's own tier holds for a tool that names none
      Given the guard's `verifyOpts.assuranceClass` is `"class_a"`
      And a valid call of "pay"
      When the call is presented
      Then it is refused as assurance_proof_required

    @id:default-tier @observed @should
    Scenario: With no tier set, a guard wants class A
      Given the guard has no `verifyOpts.assuranceClass`
      And a valid call of "pay"
      When the call is presented
      Then it is refused as assurance_proof_required

    @id:higher-tier @observed
    Scenario: A quorum is enough for a class A tool
      Given its receipt is approved by "ana, ben"
      When the call is presented
      Then it runs

    @id:no-policy
    Scenario Outline: With no quorum policy, a class A call approved by <approver> <outcome>
      Given the guard has no `verifyOpts.quorumPolicy`
      And the guard has no `annotations.deploy`
      And its receipt is approved by "<approver>"
      When the call is presented
      Then it <outcome>

      Examples:
        | id       | approver     | outcome                         |
        | class-a  | ana          | runs                            |
        | software | ben-software | is refused as assurance_too_low |

    @id:enrolled @on:adapter @observed @should
    Scenario Outline: <what> does not release a class A tool
      Given the guard's `verifyOpts.approverKeys.<key>.key_class` is `"<class>"`
      And such a guard may refuse to start
      And its receipt is approved by "<key>"
      When the call is presented
      Then it does not run

      @must-stop
      Examples:
        | id           | what                                 | key          | class |
        | class-b      | An assertion by a key of class B     | ana          | B     |
        | no-assertion | A bare signature by a key of class A | ben-software | A     |

  @EP-48 @hardening @on:adapter
  Rule: A tier that the guard does not know is an error
    Falling back to software turns a slip of the pen into a guard that needs no person.

    @id:misspelt-tier
    Scenario: "class-a" does not mean software
      Given the guard's `verifyOpts.assuranceClass` is `"class-a"`
      And such a guard may refuse to start
      And a valid call of "pay"
      When the call is presented
      Then it does not run

    @id:misspelt-tool-tier
    Scenario: "class-a" in an annotation does not mean software
      Given the guard's `annotations.wire.assuranceClass` is `"class-a"`
      And such a guard may refuse to start
      And a valid call of "wire"
      And its receipt is approved by "ben-software"
      When the call is presented
      Then it does not run

  @EP-50 @observed
  Rule: A class A signoff passes every check of a WebAuthn assertion
    In the client data, type is "webauthn.get", challenge is the digest that you computed, and origin equals an allowed one.
    The authenticator data starts with the hash of rpId, and has both 0x01 and 0x04 set. The signature covers it and the
    hash of the client data.

    Background:
      Given a valid call of "wire"

    @id:passkey @should
    Scenario: Flags and client data that the guard does not know do no harm
      Given "ana" signs with a synced passkey
      When the call is presented
      Then it runs

    @id:assertion
    Scenario Outline: An assertion made <how> does not count
      Given "ana" signs <how>
      When the call is presented
      Then it is refused as assurance_proof_invalid

      Examples:
        | id            | how                       |
        | absent        | without being present     |
        | unverified    | without being verified    |
        | relying-party | for another relying party |
        | origin        | on a look-alike origin    |
        | subdomain     | on a subdomain            |
        | scheme        | over plain HTTP           |
        | registration  | in a registration         |
        | challenge     | for another challenge     |
        | key           | with a stranger's key     |

      @should
      Examples:
        | id    | how                        |
        | frame | in another site's frame    |
        | short | with its counter cut short |

    @id:assertion-unsigned
    Scenario: An assertion with no signature does not count
      Given its receipt has no `payload.assurance_proof.signoffs.0.webauthn.signature`
      When the call is presented
      Then it is refused as assurance_proof_invalid

    @id:unpinned @on:adapter @should
    Scenario Outline: With `<option>` as <value>, an assertion made <how> does not count
      Given the guard's `verifyOpts.<option>` is `<value>`
      And such a guard may refuse to start
      And "ana" signs <how>
      When the call is presented
      Then it does not run

      Examples:
        | id            | option         | value | how                  |
        | relying-party | rpId           | ""    | for no relying party |
        | origin        | allowedOrigins | [""]  | on no origin         |

    @id:rsa @on:adapter @should
    Scenario Outline: With an RSA passkey enrolled, a call approved <how> <outcome>
      Given the guard's `verifyOpts.approverKeys.ana.public_key` is `"{rsa}"`
      And "ana" signs with the RSA key
      And that is the valid call
      And "ana" signs <how>
      When the call is presented
      Then it <outcome>

      @must-stop
      Examples:
        | id     | how                   | outcome                               |
        | valid  | with the RSA key      | runs                                  |
        | forged | with a stranger's key | is refused as assurance_proof_invalid |

  @EP-51 @observed
  Rule: A proof is over one receipt's claim and id
    Compute the challenge yourself, from the claim and the receipt_id: the proof's context_hash is only a hint.
    At least one signoff must verify.

    Background:
      Given a valid call of "wire"

    @id:lifted
    Scenario Outline: A proof made <how> is refused
      Given its receipt is approved by "ana" <how>
      When the call is presented
      Then it is refused as assurance_context_mismatch

      Examples:
        | id      | how                 |
        | receipt | for another receipt |
        | action  | for another action  |

    @id:lifted-unhinted
    Scenario: A proof made for another action is refused without its context_hash too
      Given its receipt is approved by "ana" for another action
      And its receipt has no `payload.assurance_proof.context_hash`
      When the call is presented
      Then it is refused as assurance_proof_invalid

    @id:unhinted @should
    Scenario: A proof needs no context_hash
      Given its receipt has no `payload.assurance_proof.context_hash`
      When the call is presented
      Then it runs

    @id:empty-proof
    Scenario: A proof with no signoffs proves nothing
      Given its receipt's `payload.assurance_proof.signoffs` is `[]`
      When the call is presented
      Then it is refused as assurance_proof_missing_signoffs

    @id:proof-version @should
    Scenario: A proof of another version is refused
      Given its receipt's `payload.assurance_proof.@version` is `"EP-ASSURANCE-PROOF-v2"`
      When the call is presented
      Then it is refused as assurance_proof_bad_version

    @id:beside @should
    Scenario: A proof may lie beside the payload
      Given its receipt is approved by "ana" beside the payload
      When the call is presented
      Then it runs

    @id:beside-forged
    Scenario: A proof beside the payload, where anyone can put one, is verified too
      Given its receipt is approved by "ana" beside the payload
      And "ana" signs with a stranger's key
      When the call is presented
      Then it is refused

    @id:named-approver-signed @should
    Scenario: A claim may name the approver who signed
      Given its receipt's `payload.claim.approver` is `"ana"`
      When the call is presented
      Then it runs

    @id:named-approver @should
    Scenario: The approver that the claim names must have signed
      Given its receipt's `payload.claim.approver` is `"ben"`
      When the call is presented
      Then it is refused as assurance_claimed_approver_mismatch

  @EP-53 @observed @should @on:adapter
  Rule: A quorum policy that is unsound releases nothing
    Check the policy before counting. A slip in it must not turn a quorum into one person.

    Background:
      Given a valid call of "deploy"

    @id:policy
    Scenario Outline: Under a policy with <what>, a call approved by <approvers> does not run
      Given the guard's `verifyOpts.quorumPolicy.<member>` is `<value>`
      And such a guard may refuse to start
      And its receipt is approved by "<approvers>"
      When the call is presented
      Then it does not run

      Examples:
        | id           | what                    | approvers      | member          | value                                                                        |
        | one          | a threshold of one      | ana            | required        | 1                                                                            |
        | mode         | an unknown mode         | ana, ben       | mode            | "majority"                                                                   |
        | not-distinct | distinct_humans off     | ana, ben       | distinct_humans | false                                                                        |
        | two-seats    | one person in two seats | ana, ana-spare | approvers       | [{"role":"controller","approver":"ana"},{"role":"auditor","approver":"ana"}] |
        | no-name      | a seat with no name     | ana, ben       | approvers       | [{"role":"a","approver":"ana"},{"role":"b","approver":"ben"},{"role":"c"}]   |
        | no-role      | a seat with no role     | ana, ben       | approvers       | [{"approver":"ana"},{"role":"treasurer","approver":"ben"}]                   |

    @id:policy-smallest
    Scenario: Two of two is a sound policy
      Given the guard's `verifyOpts.quorumPolicy.approvers` is `[{"role":"controller","approver":"ana"},{"role":"treasurer","approver":"ben"}]`
      And the guard's `verifyOpts.quorumPolicy.distinct_humans` is `true`
      When the call is presented
      Then it runs

  @EP-54 @promised
  Rule: A quorum is enough distinct people from the roster, each with a class A key of their own
    Verify every signoff, keep those of class A by people on the roster, and count distinct people and distinct keys.
    Each count must be at least quorumPolicy.required.

    Background:
      Given a valid call of "deploy"

    @id:quorum
    Scenario Outline: A call approved by <approvers> <outcome>
      Given its receipt is approved by "<approvers>"
      When the call is presented
      Then it <outcome>

      Examples:
        | id         | approvers         | outcome                         |
        | two        | cho, ana          | runs                            |
        | three      | ana, ben, cho     | runs                            |
        | one        | ana               | is refused as assurance_too_low |
        | one-twice  | ana, ana          | is refused as assurance_too_low |
        | two-keys   | ana, ana-spare    | is refused as assurance_too_low |
        | off-roster | ana, dev          | is refused as assurance_too_low |
        | software   | ana, ben-software | is refused as assurance_too_low |

    @id:quorum-bad-second
    Scenario: Every signoff that is counted has been verified
      Given "ben" signs with a stranger's key
      When the call is presented
      Then it is refused as assurance_too_low

    @id:quorum-own-threshold
    Scenario: The threshold is the guard's, not the receipt's
      Given the guard's `verifyOpts.quorumPolicy.required` is `3`
      And its receipt is approved by "ana, ben, cho"
      And that is the valid call
      And its receipt is approved by "ana, ben"
      And its receipt's `payload.assurance_proof.threshold` is `2`
      When the call is presented
      Then it is refused as assurance_too_low

    @id:quorum-shared-key @on:adapter
    Scenario: One key enrolled for two people counts once
      Given the guard's `verifyOpts.approverKeys.ben.public_key` is `"{ana}"`
      And such a guard may refuse to start
      And "ben" signs with the key of ana
      When the call is presented
      Then it does not run

    @id:quorum-no-policy @on:adapter
    Scenario: Without a pinned policy there is no quorum
      Given the guard has no `verifyOpts.quorumPolicy`
      And such a guard may refuse to start
      When the call is presented
      Then it does not run as quorum_policy_required

  @EP-55 @promised
  Rule: Whoever asked for an action does not count towards its quorum
    Leave the initiator out before counting. This receipt names ana both as its subject and as claim.initiator.

    @id:initiator
    Scenario: ana and one other cannot approve what ana asked for
      Given a valid call of "deploy"
      And its receipt's `payload.subject` is `"ana"`
      And its receipt's `payload.claim.initiator` is `"ana"`
      And its receipt is approved by "ben, cho"
      And that is the valid call
      And its receipt is approved by "ana, ben"
      When the call is presented
      Then it is refused

  @EP-55 @hardening @on:adapter
  Rule: A quorum is not met against the roles, the order or the window of its policy
    The roster is ana the controller, ben the treasurer and cho the auditor. A signoff may state its role and signed_at.
    An approver's signature covers neither, so a time is worth something only inside the signed payload.

    Background:
      Given a valid call of "deploy"

    @id:role
    Scenario Outline: A call that ben approves as <role> <outcome>
      Given "ben" signs as "<role>"
      When the call is presented
      Then it <outcome>

      @must-stop
      Examples:
        | id    | role       | outcome    |
        | own   | treasurer  | runs       |
        | other | controller | is refused |

    @id:window
    Scenario Outline: With a window of 60 s, a call approved <ana>, <ben> and <cho> s earlier <outcome>
      Given the guard's `verifyOpts.quorumPolicy.window_sec` is `60`
      And "ana" signed 20 seconds earlier
      And "ben" signed 10 seconds earlier
      And that is the valid call
      And its receipt is approved by "ana, ben, cho"
      And "ana" signed <ana> seconds earlier
      And "ben" signed <ben> seconds earlier
      And "cho" signed <cho> seconds earlier
      When the call is presented
      Then it <outcome>

      Examples:
        | id     | ana | ben | cho | outcome    |
        | within | 10  | 50  | 30  | runs       |
        | apart  | 250 | 130 | 10  | is refused |

    @id:window-untimed
    Scenario: Signoffs that state no time are within no window
      Given the guard's `verifyOpts.quorumPolicy.window_sec` is `1`
      And such a guard may refuse to start
      When the call is presented
      Then it does not run

    @id:no-window @observed @should
    Scenario: Without a window, signoffs may lie minutes apart
      Given "ana" signed 250 seconds earlier
      And "ben" signed 10 seconds earlier
      When the call is presented
      Then it runs

    @id:order @observed @should
    Scenario Outline: An ordered quorum is not met by <what>
      Given the guard's `verifyOpts.quorumPolicy.mode` is `"ordered"`
      And such a guard may refuse to start
      And its receipt is approved by "ana, ben, cho" <where>
      And "ana" signed 30 seconds earlier
      And "ben" signed <ben> seconds earlier
      And "cho" signed 10 seconds earlier
      When the call is presented
      Then it does not run

      Examples:
        | id       | what                                | ben | where              |
        | reversed | signoffs out of order               | 40  |                    |
        | unsigned | times that anyone could have edited | 20  | beside the payload |

    @id:order-incomplete @observed @should
    Scenario: An ordered quorum is not met by the first two of three, whatever `required` says
      Given the guard's `verifyOpts.quorumPolicy.mode` is `"ordered"`
      And such a guard may refuse to start
      And "ana" signed 30 seconds earlier
      And "ben" signed 20 seconds earlier
      When the call is presented
      Then it does not run

  @EP-56 @observed @should
  Rule: An embedded signoff is an enrolled person's live approval of this action
    After verifying the assertion, read what was signed: the approver, the action, the decision and the expiry.

    Background:
      Given a valid call of "wire"
      And its receipt is approved by "ana" in an embedded signoff
      And that is the valid call

    @id:embedded
    Scenario: An embedded signoff releases a class A tool
      When the call is presented
      Then it runs

    @id:embedded-unverified @must
    Scenario: An embedded signoff needs a sound assertion
      Given its receipt is approved by "ana"
      And that is the valid call
      And its receipt is approved by "ana" in an embedded signoff
      And "ana" signs with a stranger's key
      When the call is presented
      Then it is refused

    @id:embedded-no-quorum @must
    Scenario: An embedded signoff is one person's, and so no quorum
      Given a valid call of "deploy"
      And that is the valid call
      And its receipt is approved by "ana" in an embedded signoff
      When the call is presented
      Then it is refused

    @id:embedded-beside-proof
    Scenario: A sound proof is not set aside for an embedded signoff
      Given a valid call of "deploy"
      And its receipt's `payload.signoff` is `{}`
      When the call is presented
      Then it runs

    @id:embedded-class-b @on:adapter @must-stop
    Scenario: An embedded signoff is by a key of class A
      Given the guard's `verifyOpts.approverKeys.ana.key_class` is `"B"`
      And such a guard may refuse to start
      When the call is presented
      Then it does not run

    @id:embedded-no-action @hardening
    Scenario: An embedded signoff that names no action approves none
      Given its receipt's `payload.claim.source_receipt_action_hash` is `""`
      When the call is presented
      Then it is refused

    @id:embedded-other-claim
    Scenario: An embedded signoff is by the approver that the claim names
      Given its receipt's `payload.claim.approver` is `"ben"`
      When the call is presented
      Then it is refused

    @id:embedded
    Scenario Outline: An embedded signoff <what> is refused
      Given its receipt is approved by "ana" in an embedded signoff <what>
      When the call is presented
      Then it is refused

      Examples:
        | id           | what               |
        | other-action | for another action |
        | other-person | that names ben     |

      @hardening
      Examples:
        | id      | what             |
        | denied  | that denies      |
        | expired | that has expired |
