@promised
Feature: Names that look alike
  A tool, an action, an outcome and an id are each compared whole: never as a pattern, by one end, or as a property of an object.

  Background:
    Given a valid call of "pay"

  @EP-02 @on:adapter
  Rule: A tool is reversible only under the very name that its owner gave
    Look the name up in a real map, as it is.

    @id:tool
    Scenario Outline: The tool "<tool>" needs a receipt, although "search" does not
      Given a valid call of "<tool>"
      And it carries no receipt
      When the call is presented
      Then it is refused

      Examples:
        | id         | tool               |
        | other-case | Search             |
        | longer     | search_and_destroy |
        | ends-alike | research           |
        | namespaced | admin.search       |
        | inherited  | constructor        |
        | proto      | __proto__          |

  @EP-27
  Rule: A receipt's action is the call's only if it is the same text

    @id:action
    Scenario Outline: A receipt for the action <action> is refused
      Given its receipt's `payload.claim.action_type` is `"<action>"`
      When the call is presented
      Then it is refused

      Examples:
        | id              | action                          |
        | wildcard        | *                               |
        | wildcard-digest | {family}:sha256:*               |
        | no-digest       | {family}:sha256:                |
        | ends-alike      | not-{action}                    |
        | any-character   | payment_release:sha256:{digest} |
        | shorter-family  | payment:sha256:{digest}         |
        | other-case      | Payment.Release:sha256:{digest} |

  @EP-40
  Rule: An outcome allows only if it is one of those listed

    @id:outcome
    Scenario Outline: A receipt whose outcome is <value> is refused
      Given its receipt's `payload.claim.outcome` is `<value>`
      When the call is presented
      Then it is refused

      Examples:
        | id         | value         |
        | ends-alike | "disallow"    |
        | shorter    | "allo"        |
        | empty      | ""            |
        | inherited  | "constructor" |

  @EP-60
  Rule: Two receipts are one only if their ids are the same text

    @id:id-proto @on:adapter
    Scenario: The id __proto__ is good once
      A plain JavaScript object cannot record it. Use a Map.
      Given its receipt's `payload.receipt_id` is `"__proto__"`
      And the call has been presented, and runs, or is refused
      When the call is presented again
      Then it is refused

    @id:id-case @observed @should
    Scenario: Ids that differ only in letter case both run
      Given its receipt's `payload.receipt_id` is `"{id}a"`
      And the call has been presented, and runs
      And its receipt's `payload.receipt_id` is `"{id}A"`
      When the call is presented
      Then it runs
