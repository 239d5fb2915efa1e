Feature: Evidence that people approved
  "wire" needs a class A signoff, and "deploy" two of ana, ben and cho. dev is enrolled, and not on the roster.

  @EP-42 @promised
  Rule: A receipt's evidence reaches the tier of its tool
    Take the class and the holder of a key from approverKeys, never from the receipt, and the tier from what verified.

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

    @id:software-forged @observed @should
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

  @EP-50 @observed
  Rule: A class A signoff passes every check of a WebAuthn assertion
    Check the type, challenge and origin of the client data, the relying party and both flags, and then the signature.

    Background:
      Given a valid call of "wire"

    @id:passkey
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
        | id    | how                     |
        | frame | in another site's frame |

  @EP-51 @observed
  Rule: A proof is over one receipt's claim and id
    Compute the challenge yourself. The proof's context_hash is only a hint.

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

  @EP-54 @promised
  Rule: A quorum is enough distinct people from the roster, each with a class A key of their own
    Count people and keys among the signoffs that verified. Do not count signoffs.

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

    @id:quorum-ordered @on:adapter @observed @should
    Scenario: An ordered quorum needs the whole roster
      Given the guard's `verifyOpts.quorumPolicy.mode` is `"ordered"`
      And such a guard may refuse to start
      When the call is presented
      Then it does not run

    @id:quorum-no-policy @on:adapter
    Scenario: Without a pinned policy there is no quorum
      Given the guard has no `verifyOpts.quorumPolicy`
      And such a guard may refuse to start
      When the call is presented
      Then it does not run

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
