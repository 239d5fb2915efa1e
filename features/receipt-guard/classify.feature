Feature: Which calls need a receipt
  The first source that answers decides: the call's own flag, the owner's annotation, hints, the policy, the default.

  @EP-01 @promised
  Rule: A caller can mark a call irreversible, and never reversible
    Read __ep.irreversible before the annotation, and heed only the value true.

    Background:
      Given a valid call of "search"

    @id:escalated
    Scenario: A reversible tool needs a receipt when the caller says so
      Given its control members are `{"__ep":{"irreversible":true}}`
      When the call is presented
      Then it is refused

    @id:escalated-with-receipt
    Scenario: An escalated call spends its receipt
      Treat an escalated call like any irreversible one: verify its receipt, and reserve the id.
      Given its control members are `{"__ep":{"irreversible":true,"receipt":{receipt}}}`
      And the call has been presented, and runs
      When the call is presented again
      Then it is refused as replay_refused

    @id:escalated-unbindable @EP-29
    Scenario: A call stays escalated when its arguments cannot be bound
      Given its arguments are `{"s":"\ud800","n":1,"n":2}`
      And its receipt is for the arguments `{}`
      And its control members are `{"__ep":{"irreversible":true}}`
      When the call is presented
      Then it is rejected

    @id:cannot-lower
    Scenario Outline: The caller cannot call "<tool>" reversible
      Given a valid call of "<tool>"
      And its control members are `{"__ep":{"irreversible":false}}`
      When the call is presented
      Then it is refused

      Examples:
        | id        | tool    |
        | annotated | pay     |
        | unlisted  | mystery |

  @EP-02 @promised
  Rule: A tool needs a receipt unless its owner has said otherwise
    An unknown tool is irreversible. A read-only hint is the tool's own word, and counts only when trustReadOnlyHints is set.

    @id:reversible
    Scenario: A tool annotated as reversible runs with no receipt, as often as asked
      Given a valid call of "search"
      And the call has been presented, and runs
      When the call is presented again
      Then it runs on `{"amount":2500,"to":"acct_77"}`

    @id:needs-receipt
    Scenario Outline: <what> needs a receipt
      Given a valid call of "<tool>"
      And it carries no receipt
      When the call is presented
      Then it is refused

      Examples:
        | id             | tool    | what                         |
        | annotated      | pay     | An irreversible tool         |
        | unlisted       | mystery | A tool with no annotation    |
        | read-only-hint | peek    | A tool with a read-only hint |

    @id:lowered
    Scenario Outline: With `<option>` as <value>, a call of "<tool>" <outcome>
      The order is the annotation's irreversible, destructiveHint, a trusted readOnlyHint, and then defaultIrreversible.
      Given the guard's `<option>` is `<value>`
      And a valid call of "<tool>"
      And it carries no receipt
      When the call is presented
      Then it <outcome>

      Examples:
        | id                  | option              | value | tool    | outcome    |
        | default             | defaultIrreversible | false | mystery | runs       |
        | default-annotated   | defaultIrreversible | false | pay     | is refused |
        | default-destructive | defaultIrreversible | false | purge   | is refused |
        | trusted-hint        | trustReadOnlyHints  | true  | peek    | runs       |
        | trusted-no-hint     | trustReadOnlyHints  | true  | mystery | is refused |
        | trusted-both-hints  | trustReadOnlyHints  | true  | muddle  | is refused |

    @id:policy @on:adapter @needs:callbacks
    Scenario Outline: When the policy for "<tool>" does <answer> and the default is <default>, the call <outcome>
      Ask the policy only when the annotation and the hints have not decided. Take true or false from it, count a throw
      as true, and go on to the default on any other answer.
      Given the guard's `policy` is `{"<tool>":<answer>}`
      And the guard's `defaultIrreversible` is `<default>`
      And a valid call of "<tool>"
      And it carries no receipt
      When the call is presented
      Then it <outcome>

      Examples:
        | id               | tool    | answer           | default | outcome    |
        | lowers           | mystery | {"return":false} | true    | runs       |
        | raises           | mystery | {"return":true}  | false   | is refused |
        | throws           | mystery | {"throw":"bug"}  | false   | is refused |
        | is-silent        | mystery | {}               | true    | is refused |
        | after-annotation | pay     | {"return":false} | true    | is refused |
        | after-hint       | purge   | {"return":false} | true    | is refused |

  @EP-07 @promised @on:adapter @needs:callbacks
  Rule: A registry's hints can raise the stakes, and cannot overrule the owner
    Take only destructiveHint and readOnlyHint from the resolver, and treat its failure as a destructive hint.

    @id:registry
    Scenario Outline: A call needs a receipt when the registry does <answer>
      Given the guard's `resolver` is `{"mystery":<answer>}`
      And the guard's `defaultIrreversible` is `<default>`
      And a valid call of "mystery"
      And it carries no receipt
      When the call is presented
      Then it is refused

      Examples:
        | id          | answer                                                | default |
        | destructive | {"return":{"destructiveHint":true}}                   | false   |
        | throws      | {"throw":"down"}                                      | false   |
        | reassures   | {"return":{"irreversible":false,"readOnlyHint":true}} | true    |
