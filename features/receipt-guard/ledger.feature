Feature: The provenance ledger
  Each admitted call has one entry, which holds the hash of the entry before.

  @EP-75 @promised
  Rule: Every admitted call has an entry, and no other call has
    Append one entry at a time, with the last one's entry_hash as its prev_entry_hash. An entry's hash is that of its
    canonical form without entry_hash.

    Background:
      Given a valid call of "pay"

    @id:entry
    Scenario: An entry refers to its receipt and says what was verified
      receipt_hash is of the receipt's @version, payload, signature and any public_key. action_digest is of {"action":…,"tool":…}.
      Given its receipt's `public_key` is `"{issuer}"`
      And the call has been presented, and runs
      Then the ledger has:
        | entries                  | 1                      |
        | @version                 | EP-PROVENANCE-ENTRY-v1 |
        | tool                     | pay                    |
        | action                   | {action}               |
        | action_digest            | {action digest}        |
        | receipt_ref.receipt_id   | {id}                   |
        | receipt_ref.receipt_hash | {receipt hash}         |
        | verified.outcome         | allow                  |
        | verified.subject         | agent:clerk            |

    @id:claims @observed @should
    Scenario: An entry holds the caller's agent claim and liability
      Given its control members are `{"__ep":{"receipt":{receipt},"agent_claim":{"id":"a<7>"},"liability":{"owner":"finance"}}}`
      And the call has been presented, and runs
      Then the ledger has:
        | agent_claim | {"id":"a<7>"}       |
        | liability   | {"owner":"finance"} |

    @id:chained
    Scenario: Entries form a chain, and refused and reversible calls leave none
      Given the call has been presented, and runs
      And the call has been presented, and is refused
      And a valid call of "search"
      And the call has been presented, and runs
      And a valid call of "repay"
      And the call has been presented, and runs
      Then the ledger has:
        | entries | 2      |
        | chain   | intact |

    @id:at-once @races
    Scenario: Calls that are admitted at once form one chain
      When 8 such calls are presented at once, each with its own receipt
      Then they all run
      And the ledger has:
        | entries | 8      |
        | chain   | intact |

    @id:first-entry @on:adapter @observed @should
    Scenario: The first entry is number 0, and follows null
      Given the call has been presented, and runs
      Then the ledger has:
        | sequence        | 0    |
        | prev_entry_hash | null |

    @id:pinned-liability @observed @should
    Scenario: The owner's word on liability outranks the caller's
      Given the guard's `annotations.pay.liability` is `{"owner":"finance"}`
      And its control members are `{"__ep":{"receipt":{receipt},"liability":{"owner":"nobody"}}}`
      And the call has been presented, and runs
      Then the ledger has:
        | liability | {"owner":"finance"} |

    @id:failed-tool @on:adapter @needs:faults
    Scenario: A tool that fails keeps its entry
      Given the tool will fail once
      And the call has been presented, and reaches the tool
      Then the ledger has:
        | entries | 1 |

  @EP-78 @hardening @on:adapter
  Rule: A call is recorded or refused, before its receipt is spent
    Check that the entry can be hashed before reserving. Otherwise a stray member voids a person's approval and runs nothing.

    @id:unhashable-claim
    Scenario: An agent claim with a fraction in it does not end in an error
      Given a valid call of "pay"
      And its control members are `{"__ep":{"receipt":{receipt},"agent_claim":{"confidence":0.5}}}`
      When the call is presented
      Then it is refused, or runs

  @EP-79 @promised @on:adapter
  Rule: A ledger that has been changed does not verify
    For each entry check its sequence, its link to the one before, and its own hash over every member.

    @id:intact
    Scenario: An intact ledger verifies
      When a ledger is checked
      Then it is accepted

    @id:damaged
    Scenario Outline: A ledger with <damage> does not verify
      When a ledger with <damage> is checked
      Then it is rejected as <reason>

      Examples:
        | id         | damage                           | reason         |
        | edited     | an entry edited                  | tampered_entry |
        | last       | its last entry edited            | tampered_entry |
        | added      | a member added to an entry       | tampered_entry |
        | rehashed   | an entry edited and hashed again | broken_link    |
        | renumbered | its last entry renumbered        | sequence_gap   |
        | gap        | an entry removed                 | sequence_gap   |
        | restarted  | only its last entry, renumbered  | broken_link    |
        | fraction   | a fraction put in an entry       | tampered_entry |
