@on:mcp
Feature: A held write and its approval
  GTP holds an irreversible write. A receipt is how the approval comes back.

  @EP-GTP @hardening
  Rule: A call that GTP holds runs once on a receipt, and a receipt is no substitute for GTP
    Check the envelope first. Send only a held call on to the receipt guard, and only what that admits on to the tool.

    @id:held-released-recorded
    Scenario: GTP holds the call, a receipt releases it once, and the ledger records it
      Given a valid call of "refund.send"
      And it carries no receipt
      When the call is presented
      Then it is held
      Given its control members are `{"__ep":{"receipt":{receipt}}}`
      And it has no GTP envelope
      When the call is presented
      Then it is rejected
      Given it has a GTP envelope
      When the call is presented
      Then it runs on `{"amount":2500,"to":"acct_77"}`
      When the call is presented again
      Then it is refused as replay_refused
      And the ledger has:
        | entries                | 1           |
        | chain                  | intact      |
        | tool                   | refund.send |
        | receipt_ref.receipt_id | {id}        |

    @id:held-by-default
    Scenario: A held call needs a receipt even where the guard would ask for none
      Given the guard's `defaultIrreversible` is `false`
      And a valid call of "refund.send"
      And it carries no receipt
      When the call is presented
      Then it is held
