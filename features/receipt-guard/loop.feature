@on:adapter @needs:loop-breaker
Feature: The loop breaker
  It stands outside the guard, and stops an agent that repeats itself.

  @EP-86 @promised
  Rule: By default the fourth identical call in ten seconds is refused with 429
    Calls are identical if their tool and stripped arguments have one canonical form. Keep the times of each such call,
    and refuse when three lie in the last ten seconds.

    Background:
      Given the guard's `loopBreaker` is `{}`
      And a valid call of "search"
      And the call has been presented 3 times, and runs

    @id:fourth
    Scenario: The fourth call is stopped
      When the call is presented again
      Then it is stopped by the breaker

    @id:then
    Scenario Outline: If <change>, the fourth call <outcome>
      Given <change>
      When the call is presented again
      Then it <outcome>

      Examples:
        | id      | change                                               | outcome                   |
        | respelt | its arguments are `{"to":"acct_77","amount":2500.0}` | is stopped by the breaker |
        | receipt | its control members are `{"emilia_receipt":{}}`      | is stopped by the breaker |

      @needs:clock
      Examples:
        | id     | change                | outcome                   |
        | within | 9999 ms have gone by  | is stopped by the breaker |
        | after  | 10001 ms have gone by | runs                      |

    @id:between
    Scenario: A call with other arguments runs, and does not clear the count
      Given its arguments are `{"amount":2501,"to":"acct_77"}`
      And the call has been presented, and runs
      And a valid call of "search"
      When the call is presented
      Then it is stopped by the breaker

    @id:other-tool
    Scenario: The same arguments to another tool are another call
      Given a valid call of "pay"
      And it carries no receipt
      And its _meta is `{"x-emilia-receipt":"{base64}"}`
      When the call is presented
      Then it runs

    @id:retry-after @needs:clock @observed @should
    Scenario: The refusal says how long to wait
      Given 4000 ms have gone by
      When the call is presented again
      Then it is stopped by the breaker
      And the answer has:
        | refusal.ep_refused     | true |
        | refusal.retry_after_ms | 6000 |

    @id:full-table @observed @should
    Scenario: A full table forgets no live call
      Given the guard's `loopBreaker.maxEntries` is `1`
      And its arguments are `{}`
      And the call has been presented, and is rejected as circuit_capacity_exhausted, or runs
      And a valid call of "search"
      When the call is presented
      Then it is stopped by the breaker

    @id:table-frees @needs:clock @observed @should
    Scenario: A full table has room again once its calls have left the window
      Given the guard's `loopBreaker.maxEntries` is `1`
      And 10001 ms have gone by
      And its arguments are `{}`
      When the call is presented
      Then it runs

    @id:clock-back @needs:clock @observed @should
    Scenario: A breaker whose clock has gone back lets nothing past
      Given 2000 ms have gone by
      And its arguments are `{}`
      And the call has been presented, and runs
      And -1000 ms have gone by
      When the call is presented again
      Then it is rejected as circuit_clock_rollback

    @id:no-fingerprint @observed @should
    Scenario: A call that cannot be compared with others is not let past
      Given its arguments are `{"n":9007199254740992}`
      When the call is presented
      Then it is rejected as action_binding_invalid

  @EP-86 @promised
  Rule: The breaker keeps to the limits that it is given
    Take maxIdenticalCalls and windowMs from the options, and count the calls of the last windowMs.

    @id:own-limits @needs:clock
    Scenario: With 2 calls in a minute, the window slides with each call
      Given the guard's `loopBreaker` is `{"maxIdenticalCalls":2,"windowMs":60000}`
      And a valid call of "search"
      And the call has been presented, and runs
      And 40000 ms have gone by
      And the call has been presented, and runs
      And 21000 ms have gone by
      And the call has been presented, and runs
      When the call is presented again
      Then it is stopped by the breaker

  @EP-90 @promised
  Rule: A breaker outside the guard hides nothing from it
    Leave the control members out of the fingerprint, and forward the call as it came.

    Background:
      Given the guard's `loopBreaker` is `{}`

    @id:keeps-receipt
    Scenario: A receipt in the arguments reaches the guard
      Given a valid call of "pay"
      When the call is presented
      Then it runs

    @id:keeps-escalation
    Scenario: A call that is marked irreversible stays so
      Given a valid call of "search"
      And its control members are `{"__ep":{"irreversible":true}}`
      When the call is presented
      Then it is refused
