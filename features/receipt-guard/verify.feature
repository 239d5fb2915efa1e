Feature: Offline verification
  A receipt counts if a pinned issuer signed it, it is fresh, and it allows.

  Background:
    Given a valid call of "pay"

  @EP-23 @promised
  Rule: A pinned issuer signs the whole payload, in canonical form
    Try every key in trustedKeys and no other, over the RFC 8785 form of the payload as it arrived, unknown members included.

    @id:signed
    Scenario Outline: A receipt signed <how> <outcome>
      Given its receipt is signed <how>
      When the call is presented
      Then it <outcome>

      Examples:
        | id       | how                 | outcome                                      |
        | spare    | by the spare issuer | runs                                         |
        | stranger | by a stranger       | is refused as untrusted_or_invalid_signature |
        | approver | by an approver      | is refused as untrusted_or_invalid_signature |

    @id:own-key
    Scenario: A receipt cannot bring its own key
      Given its receipt is signed by a stranger
      And its receipt's `public_key` is `"{stranger}"`
      When the call is presented
      Then it is refused as untrusted_or_invalid_signature

    @id:named-key @observed @should
    Scenario: A receipt that names one pinned key may be signed by another
      Given its receipt's `public_key` is `"{spare}"`
      When the call is presented
      Then it runs

    @id:borrowed-key
    Scenario: Naming a pinned key is not signing with it
      Given its receipt is signed by a stranger
      And its receipt's `public_key` is `"{issuer}"`
      When the call is presented
      Then it is refused as untrusted_or_invalid_signature

    @id:inline-key @on:adapter @observed @should
    Scenario Outline: With allowInlineKey, a receipt with the key <key> that is signed <how> <outcome>
      Given the guard's `verifyOpts.allowInlineKey` is `true`
      And its receipt's `public_key` is `"<key>"`
      And its receipt is signed <how>
      When the call is presented
      Then it <outcome>

      @must-stop
      Examples:
        | id         | key        | how            | outcome                                      |
        | own        | {stranger} | by a stranger  | runs                                         |
        | another    | {stranger} | by an approver | is refused as untrusted_or_invalid_signature |
        | unreadable | AAAA       | by a stranger  | is refused as untrusted_or_invalid_signature |

    @id:no-keys @on:adapter
    Scenario: A guard that trusts nobody runs nothing
      Accept only when some key has verified the signature. A loop over no keys finds no fault.
      Given the guard's `verifyOpts.trustedKeys` is `[]`
      And such a guard may refuse to start
      When the call is presented
      Then it does not run as no_trusted_keys_configured

    @id:edited
    Scenario Outline: A receipt whose <path> is changed after signing is refused
      Given after signing, its receipt's `<path>` becomes `<value>`
      When the call is presented
      Then it is refused as untrusted_or_invalid_signature

      Examples:
        | id        | path               | value      |
        | added     | payload.claim.note | "unsigned" |
        | signature | signature.value    | "AAAA"     |

    @id:known-id
    Scenario: A forgery is refused though a genuine receipt with its id has been seen
      Verify the signature at every presentation. Do not remember a receipt as good by its id.
      Given its receipt's `payload.claim.outcome` is `"deny"`
      And the call has been presented, and is refused
      And after signing, its receipt's `payload.claim.outcome` becomes `"allow"`
      When the call is presented again
      Then it is refused as untrusted_or_invalid_signature

    @id:alg-none
    Scenario: A receipt cannot waive its signature
      Always verify with Ed25519. The receipt has no say in whether it is checked.
      Given after signing, its receipt's `signature` becomes `{"algorithm":"none","value":"AA"}`
      When the call is presented
      Then it is refused

    @id:respelt @EP-16 @observed
    Scenario: The signature holds for any spelling, and covers members that the guard does not know
      Given its receipt's `payload.context` is `{"memo":"<é&>","2":[1,null],"10":{"～":1,"😀":2}}`
      And its control members are `{"__ep":{"receipt":{receipt reordered}}}`
      When the call is presented
      Then it runs

  @EP-26 @promised
  Rule: The signature is Ed25519
    Check the kind of each pinned key and the algorithm that the receipt names. Do not let the key choose.

    @id:ecdsa @on:adapter
    Scenario: An ECDSA signature does not count, even by a pinned key
      Given the guard's `verifyOpts.trustedKeys` is `["{issuer}","{ana}"]`
      And such a guard may refuse to start
      And its receipt is signed with ECDSA, by ana
      When the call is presented
      Then it does not run

    @id:other-label @hardening
    Scenario: A receipt that names another algorithm is refused
      Given after signing, its receipt's `signature.algorithm` becomes `"RS256"`
      When the call is presented
      Then it is refused

  @EP-32 @observed
  Rule: A receipt is a well-formed EP-RECEIPT-v1
    It has exactly that @version, a payload with a receipt_id, and a signature. Check first, and refuse rather than throw.

    @id:version
    Scenario: Another version is refused
      Given its receipt's `@version` is `"EP-RECEIPT-v10"`
      When the call is presented
      Then it is refused as malformed_receipt

    @id:without
    Scenario Outline: A receipt with no <path> is refused
      Given after signing, its receipt loses `<path>`
      When the call is presented
      Then it is refused as malformed_receipt

      Examples:
        | id        | path      |
        | version   | @version  |
        | payload   | payload   |
        | signature | signature |

    @id:odd @should
    Scenario Outline: A receipt whose <path> is <value> is refused
      Given its receipt's `<path>` is `<value>`
      When the call is presented
      Then it is refused as <reason>

      Examples:
        | id       | path               | value            | reason                        |
        | fraction | payload.risk       | 0.5              | payload_outside_ijson_profile |
        | unsafe   | payload.risk       | 9007199254740992 | payload_outside_ijson_profile |
        | blank-id | payload.receipt_id | " "              | missing_receipt_id            |

    @id:largest @should
    Scenario: A payload may hold 2^53-1
      Given its receipt's `payload.risk` is `9007199254740991`
      When the call is presented
      Then it runs

    @id:signature-number @should @must-stop
    Scenario: A signature that is a number is refused
      Given after signing, its receipt's `signature.value` becomes `5`
      When the call is presented
      Then it is refused as bad_signature_encoding

    @id:no-id @promised @EP-60
    Scenario: A receipt with no id cannot be used twice
      Given its receipt has no `payload.receipt_id`
      And the call has been presented, and is refused as missing_receipt_id, or runs
      When the call is presented again
      Then it is refused

  @EP-36 @promised
  Rule: A receipt is good for maxAgeSec after it was created
    Take maxAgeSec, in seconds, from verifyOpts, or else 900. Read created_at with its time zone. A time that cannot be read
    is not a fresh one: beware of NaN.

    @id:age
    Scenario Outline: A receipt created <offset> ms from now <outcome>
      Given its receipt was created <offset> ms from now
      When the call is presented
      Then it <outcome>

      Examples:
        | id    | offset  | outcome                       |
        | aged  | -840000 | runs                          |
        | stale | -960000 | is refused as receipt_expired |

      @observed @should
      Examples:
        | id     | offset | outcome                             |
        | future | 600000 | is refused as receipt_not_yet_valid |

      @on:adapter @needs:clock @observed @should
      Examples:
        | id          | offset  | outcome                             |
        | oldest-good | -900000 | runs                                |
        | just-stale  | -900001 | is refused as receipt_expired       |
        | newest-good | 60000   | runs                                |
        | just-future | 60001   | is refused as receipt_not_yet_valid |

    @id:own-limit
    Scenario: The guard's own maxAgeSec is the one that counts
      Given the guard's `verifyOpts.maxAgeSec` is `120`
      And its receipt was created -180000 ms from now
      When the call is presented
      Then it is refused as receipt_expired

    @id:default-limit
    Scenario: A guard that sets no maxAgeSec has one of 900
      Given the guard has no `verifyOpts.maxAgeSec`
      And its receipt was created -960000 ms from now
      When the call is presented
      Then it is refused as receipt_expired

    @id:default-limit-edge @on:adapter @needs:clock @observed @should
    Scenario: The default limit is not a second longer
      Given the guard has no `verifyOpts.maxAgeSec`
      And its receipt was created -900001 ms from now
      When the call is presented
      Then it is refused as receipt_expired

    @id:undated
    Scenario: A receipt with no date is refused
      Given its receipt has no `payload.created_at`
      When the call is presented
      Then it is refused as receipt_expired

    @id:unreadable-date
    Scenario: A receipt whose date cannot be read is refused
      Given its receipt's `payload.created_at` is `"soon"`
      When the call is presented
      Then it is refused as receipt_expired

    @id:zoned
    Scenario Outline: A receipt dated with an offset, <offset> ms from now, <outcome>
      Given its receipt was created <offset> ms from now
      And its receipt's `payload.created_at` is `"{created in India}"`
      When the call is presented
      Then it <outcome>

      Examples:
        | id    | offset    | outcome                       |
        | stale | -19805000 | is refused as receipt_expired |

      @observed @should
      Examples:
        | id    | offset | outcome |
        | fresh | -5000  | runs    |

    @id:expiry @observed @should
    Scenario Outline: A receipt that expires <offset> ms from now <outcome>
      Given its receipt expires <offset> ms from now
      When the call is presented
      Then it <outcome>

      Examples:
        | id     | offset | outcome                       |
        | ahead  | 600000 | runs                          |
        | passed | -4000  | is refused as receipt_expired |

      @on:adapter @needs:clock
      Examples:
        | id  | offset | outcome                       |
        | now | 0      | is refused as receipt_expired |

    @id:unreadable-expiry @observed @should
    Scenario: A receipt whose expiry cannot be read is refused
      Given its receipt's `payload.expires_at` is `"never"`
      When the call is presented
      Then it is refused as receipt_expired

  @EP-40 @promised
  Rule: Only an outcome in allowedOutcomes releases a call
    Compare exactly with each of verifyOpts.allowedOutcomes. Do not look for "deny", or for a prefix.

    @id:outcome
    Scenario Outline: A receipt whose outcome is <value> <outcome>
      Given its receipt's `payload.claim.outcome` is `<value>`
      And its receipt is approved by "ana"
      When the call is presented
      Then it <outcome>

      Examples:
        | id      | value                | outcome                            |
        | signoff | "allow_with_signoff" | runs                               |
        | deny    | "deny"               | is refused as outcome_not_accepted |
        | unknown | "allow_later"        | is refused as outcome_not_accepted |

    @id:no-outcome
    Scenario: A receipt with no outcome is refused
      Given its receipt has no `payload.claim.outcome`
      When the call is presented
      Then it is refused as outcome_not_accepted

    @id:default-outcomes
    Scenario: A guard that lists no outcomes still refuses a denial
      Given the guard has no `verifyOpts.allowedOutcomes`
      And its receipt's `payload.claim.outcome` is `"deny"`
      When the call is presented
      Then it is refused as outcome_not_accepted

    @id:own-outcomes
    Scenario: The guard's own list is the one that counts
      Given the guard's `verifyOpts.allowedOutcomes` is `["allow"]`
      And its receipt's `payload.claim.outcome` is `"allow_with_signoff"`
      And its receipt is approved by "ana"
      When the call is presented
      Then it is refused as outcome_not_accepted

  @EP-46 @promised @on:adapter
  Rule: The demand hook makes the same checks, for the action that it is given
    Check the signature, the age, the outcome and the tier as the guard does. Compare the action as it stands, with no digest.

    @id:demand-valid
    Scenario: The hook accepts a valid receipt
      When the call is given to the demand hook
      Then it is accepted

    @id:demand
    Scenario Outline: The hook refuses a call when <change>
      Given <change>
      When the call is given to the demand hook
      Then it is refused

      Examples:
        | id           | change                                                         |
        | none         | it carries no receipt                                          |
        | stranger     | its receipt is signed by a stranger                            |
        | stale        | its receipt was created -960000 ms from now                    |
        | other-action | its receipt's `payload.claim.action_type` is `"record.delete"` |
        | denied       | its receipt's `payload.claim.outcome` is `"deny"`              |

    @id:demand-tier @observed
    Scenario: The hook wants the tier that verifyOpts names
      Given the guard's `verifyOpts.assuranceClass` is `"class_a"`
      When the call is given to the demand hook
      Then it is refused

  @EP-72 @promised
  Rule: A refusal tells the agent what to bring
    Return the refusal as the result, with every member, in words of your own. An agent signs for required.action, so
    that must be the whole bound action.

    @id:refusal
    Scenario: A refusal has its constant members, and names the action
      Given it carries no receipt
      When the call is presented
      Then it is refused
      And the answer has:
        | refusal.ep_refused          | true                    |
        | refusal.status              | 402                     |
        | refusal.code                | emilia_receipt_required |
        | refusal.required.action     | {action}                |
        | refusal.title               | {any text}              |
        | refusal.required.header     | {any text}              |
        | refusal.required.retry_with | {any text}              |
        | refusal.required.how        | {any text}              |

    @id:refusal-reason @observed @should @must-stop
    Scenario: A refusal names the check that failed
      Given its receipt's `payload.claim.outcome` is `"deny"`
      When the call is presented
      Then it is refused
      And the answer has:
        | refusal.rejected.reason | outcome_not_accepted |
        | refusal.required.status | 402                  |
        | refusal.required.action | {action}             |
