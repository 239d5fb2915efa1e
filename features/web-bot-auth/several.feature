@WBA-SEVERAL
Feature: Several signatures
  How the results combine is the verifier's choice. Steps speak of the last signature that was added.

  Background:
    Given a valid request in the Dictionary form

  Rule: A request may have several signatures

    @id:two-agents
    Scenario: Two agents sign one request
      Given it has a second signature, by the key "other" for "https://other.example"
      When it is presented
      Then it is accepted, if the target is "permissive"

    @id:after-another-protocol
    Scenario: The signature is found after one with another tag
      Given its parameter tag is `"payments"`
      And it has a second signature, by the key "other" for "https://other.example"
      When it is presented
      Then it is accepted as "https://other.example", if the target is "permissive"

  Rule: Each signature is validated alone, with its own key and components
    Run every check on one and the same signature.

    @id:good-beside-forged
    Scenario: A good signature does not vouch for a forged one after it
      Given it has a second signature, by the key "other" for "https://other.example"
      And its signature is "all zeros"
      When it is presented
      Then it is refused, or accepted as "https://agent.example"

    @id:forged-beside-good
    Scenario: A good signature does not vouch for a forged one before it
      Given its signature is "all zeros"
      And it has a second signature, by the key "other" for "https://other.example"
      When it is presented
      Then it is refused, or accepted as "https://other.example"

    @id:tag-from-another
    Scenario: The tag of a forged signature does not count for a good one
      Given its parameter tag is `"payments"`
      And it has a second signature, by the key "agent" for "https://agent.example"
      And its signature is "all zeros"
      When it is presented
      Then it is refused (signature-mismatch)

    @id:coverage-from-another
    Scenario: The coverage of a forged signature does not count for a good one
      Given its signature is "all zeros"
      And it has a second signature, by the key "agent" for "https://agent.example"
      And it covers `"@method" {agent}`
      When it is presented
      Then it is refused (ambiguous-signatures)

    @id:labels-swapped
    Scenario: Inputs and signatures are paired by label, not by position
      Given it has a second signature, by the key "other" for "https://other.example"
      And after signing, `sig2=:` in its Signature becomes `sig1=:`
      And after signing, `sig1=:` in its Signature becomes `sig2=:`
      When it is presented
      Then it is refused (ambiguous-signatures)

  Rule: A signature may cover another, and does not vouch for it

    @id:covers-another
    Scenario: A signature covers another, with its input and its components
      Given its parameter tag is `"payments"`
      And it has a second signature, by the key "other" for "https://other.example"
      And it also covers `"signature";key="sig1" "signature-input";key="sig1" "signature-agent";key="sig1"`
      When it is presented
      Then it is accepted as "https://other.example", if the target is "permissive"

    @id:covers-one-of-two
    Scenario: To cover one signature is to owe nothing to another
      Given its parameter tag is `"payments"`
      And it has a second signature, by the key "agent" for "https://agent.example"
      And its parameter tag is `"payments"`
      And it has a third signature, by the key "other" for "https://other.example"
      And it also covers `"signature";key="sig1" "signature-input";key="sig1" "signature-agent";key="sig1"`
      When it is presented
      Then it is accepted as "https://other.example", if the target is "permissive"

    @id:covers-a-forgery
    Scenario: A forged signature does not count because a good one covers it
      The outer signature covers the inner one's agent too. That does not make it the outer one's agent.
      Given its signature is "all zeros"
      And it has a second signature, by the key "other" for "https://other.example"
      And it also covers `"signature";key="sig1" "signature-input";key="sig1" "signature-agent";key="sig1"`
      When it is presented
      Then it is refused, or accepted as "https://other.example"

  Rule: A signature that covers only part of another speaks for its own agent at most
    The draft has the signer cover the other's input and components too. A verifier need not check that it did.

    Scenario Outline: A signature that covers another without <what> is not the other agent's
      Given its parameter tag is `"payments"`
      And it has a second signature, by the key "other" for "https://other.example"
      And it also covers `"signature";key="sig1" <rest>`
      When it is presented
      Then it is refused, or accepted as "https://other.example"
      Examples:
        | id                        | what                  | rest                         |
        | inner-input-uncovered     | its input             | "signature-agent";key="sig1" |
        | inner-component-uncovered | one of its components | "signature-input";key="sig1" |

  Rule: No number of bad signatures makes a good one
    Refuse a request that has more signatures than you will check.

    Scenario Outline: A changed request with <count> signatures is refused
      Given it has <count> signatures in all
      And after signing, its method becomes `DELETE`
      When it is presented
      Then it is refused
      Examples:
        | id         | count |
        | twelve-bad | 12    |
        | thirty-bad | 30    |

  @WBA-REPLAY @needs:replay @should
  Rule: A request is good once, however many signatures it has
    Record the nonce of every signature that verifies. If you stop at the first good one, the second is still new.

    @id:replayed
    Scenario: A request with two signatures cannot be replayed
      Given it has a second signature, by the key "other" for "https://other.example"
      When it is presented
      Then it is accepted, if the target is "permissive"
      When it is presented again
      Then it is refused
