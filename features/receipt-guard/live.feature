@on:adapter @needs:live-guard
Feature: The live guard
  It leaves the decision to a receipt service. It creates a receipt, requests and awaits a signoff if the service wants one,
  consumes the receipt, runs the tool, and attests to what was observed.

  Background:
    Given the guard is a live one
    And a valid call of "pay"

  @EP-99 @promised
  Rule: A live guard consumes the receipt before the tool runs, and attests afterwards
    Wait for each step before the next. A signoff comes between creating the receipt and consuming it.

    @id:allowed
    Scenario: A call that the service allows runs, without its control members
      Given its control members are `{"__ep":{"irreversible":true}}`
      When the call is presented
      Then it runs
      And the answer has:
        | steps     | create, consume, tool, attest  |
        | arguments | {"amount":2500,"to":"acct_77"} |

    @id:signed-off
    Scenario: A call that needs a signoff waits for it
      Given the service's `create.body.signoff_required` will be `true`
      When the call is presented
      Then it runs
      And the answer has:
        | steps | create, request, await, consume, tool, attest |

    @id:reversible
    Scenario: The service is not asked about a reversible call
      Given a valid call of "search"
      When the call is presented
      Then it runs
      And the answer has:
        | steps | tool |

    @id:tool-fails @needs:faults @observed @should
    Scenario: Nothing is attested for a tool that fails
      Given the tool will fail once
      When the call is presented
      Then it reaches the tool
      And the answer has:
        | steps | create, consume, tool |

  @EP-99 @promised
  Rule: The first step that fails is the last
    Check the status of every answer, and the decision in the first. A denial comes with the status 201.

    @id:stopped
    Scenario Outline: The tool does not run when the service <does>
      Given the service's `<member>` will be `<value>`
      When the call is presented
      Then it does not run
      And the answer has:
        | steps | <steps> |

      Examples:
        | id           | does                         | member               | value  | steps           |
        | denied       | denies the action            | create.body.decision | "deny" | create          |
        | unavailable  | cannot create a receipt      | create.status        | 503    | create          |
        | not-consumed | will not consume the receipt | consume.status       | 409    | create, consume |

      @observed @should @must-stop
      Examples:
        | id            | does                     | member                     | value    | steps  |
        | denied-status | marks the receipt denied | create.body.receipt_status | "denied" | create |

  @EP-99 @promised
  Rule: Without the signoff that the service wants, nothing runs
    A callback that is missing, says no or throws is a no. Do not rely on the service to refuse the consumption.

    Background:
      Given the service's `create.body.signoff_required` will be `true`

    @id:unapproved
    Scenario Outline: The tool does not run when <change>
      Given <change>
      And such a guard may refuse to start
      When the call is presented
      Then it does not run

      Examples:
        | id            | change                                                          |
        | no-callback   | the guard has no `live.onSignoffRequired`                       |
        | declined      | the guard's `live.onSignoffRequired` is `{"return":false}`      |
        | throws        | the guard's `live.onSignoffRequired` is `{"throw":"timed out"}` |
        | not-requested | the service's `request.status` will be `403`                    |

      @observed @should @must-stop
      Examples:
        | id          | change                                           |
        | no-approver | the guard has no `live.receiptParams.approverId` |

  @EP-99 @observed @should
  Rule: The service is asked only about a call that can be described exactly
    Refuse before creating a receipt, or the service approves one thing and the tool does another.

    @id:unbindable @EP-29
    Scenario: Arguments with an unsafe integer are refused
      Given its arguments are `{"n":9007199254740992}`
      When the call is presented
      Then it is refused as action_binding_invalid

    @id:no-target
    Scenario: A call with no target is refused
      Given the guard has no `live.receiptParams.targetResourceId`
      And such a guard may refuse to start
      When the call is presented
      Then it does not run at the stage configure
