Feature: A receipt is good once
  Its id is reserved before the tool runs, and committed afterwards whatever happened.

  Background:
    Given a valid call of "pay"

  @EP-60 @promised
  Rule: A receipt that has been admitted is refused from then on
    Reserve the signed receipt_id in one atomic step before the tool runs, and never evict it. Do not key on the
    receipt's text, its signature or its action.

    @id:replayed
    Scenario: The same call is refused the second time
      Given the call has been presented, and runs
      When the call is presented again
      Then it is refused as replay_refused

    @id:replayed
    Scenario Outline: A spent receipt is refused when <change>
      Given the call has been presented, and runs
      And <change>
      When the call is presented again
      Then it is refused

      Examples:
        | id        | change                                                                   |
        | elsewhere | its control members are `{"__ep":{"receipt_b64":"{base64}"}}`            |
        | respelt   | its control members are `{"emilia_receipt":{receipt reordered}}`         |
        | annotated | after signing, its receipt's `receipt_id` becomes `"{id}-unsigned"`      |
        | repadded  | after signing, its receipt's `signature.value` becomes `"{signature}=="` |

      @on:adapter
      Examples:
        | id         | change                 |
        | much-later | 890000 ms have gone by |
        | among-many | 300 other calls run    |

      @observed @should
      Examples:
        | id        | change                                           |
        | spaced-id | its receipt's `payload.receipt_id` is `" {id} "` |

      @observed @should @must-stop
      Examples:
        | id        | change                                           |
        | reissued  | its arguments are `{"amount":1}`                 |

    @id:renamed @EP-23
    Scenario: A spent receipt is not made good again by editing its id
      Verify the signature at every presentation. One that was good before says nothing of this payload.
      Given the call has been presented, and runs
      And after signing, its receipt's `payload.receipt_id` becomes `"{id}-again"`
      When the call is presented again
      Then it is refused as untrusted_or_invalid_signature

    @id:race @races
    Scenario: Of many presentations at once, one runs
      When the call is presented 16 times at once
      Then one runs, and each of the others is refused as replay_refused

    @id:in-flight @on:adapter @needs:reentry
    Scenario: A receipt is refused while its tool is still running
      Given the tool will make the same call while it runs
      When the call is presented
      Then it runs
      And the answer has:
        | while_running.tool_ran | false |

    @id:second-receipt
    Scenario: The same action runs again on a receipt of its own
      Given the call has been presented, and runs
      And a valid call of "pay"
      When the call is presented
      Then it runs

    @id:unspent @observed @should
    Scenario: A receipt that is refused has not been spent
      Otherwise anyone who has seen a receipt can void it, by presenting it with the wrong arguments.
      Given its receipt is for the arguments `{"amount":25}`
      And the call has been presented, and is refused as action_mismatch
      And its arguments are `{"amount":25}`
      When the call is presented
      Then it runs

  @EP-61 @promised @on:adapter @needs:faults
  Rule: No failure lets a tool run unreserved or unrecorded, or run twice
    Never release a reservation once the tool has been entered: a tool that throws may still have had its effect.

    @id:order
    Scenario: The reservation and the entry come before the tool, and the commit after
      Wait for reserve and for the append, then call the tool, then commit, even if the tool threw.
      When the call is presented
      Then it runs
      And the answer has:
        | before the tool | append, reserve |
        | after the tool  | commit          |

    @id:spent-when
    Scenario Outline: A receipt stays spent when the <part> fails
      Given the <part> will fail once
      And the call has been presented, and reaches the tool
      When the call is presented again
      Then it is refused as replay_refused

      Examples:
        | id           | part   |
        | tool-fails   | tool   |
        | commit-fails | commit |

    @id:stopped-when
    Scenario Outline: The tool does not run when the <part> fails
      Wait for the store, and stop if it throws or says no. Do not log the error and carry on.
      Given the <part> will fail once
      When the call is presented
      Then it <outcome>

      Examples:
        | id                | part        | outcome                                       |
        | reservation-fails | reservation | does not run as consumption_store_unavailable |
        | append-fails      | append      | does not run                                  |
