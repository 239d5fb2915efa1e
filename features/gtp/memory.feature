@GTP-INV-4 @promised @on:adapter,gate,mcp
Feature: What a verifier remembers
  A verifier that lives for many turns must not take one turn's facts for the next one's.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: A pass says nothing of a turn that shares only its driver, session, key or slug
    Cache no decision. Whatever a cache leaves out of its key, the next turn can change.

    @id:next-session
    Scenario Outline: After a pass, the same driver and slug are refused for <what>
      Given the turn has been presented, and passes
      And its nonce is `{nonce}b`
      And its session is "<session>"
      When the turn is presented
      Then the turn is refused with <refusal>

      Examples:
        | id     | what                     | session        | refusal             |
        | mask   | another session's mask   | allows-nothing | 403 under GTP-006   |
        | trust  | another session's trust  | trusts-nobody  | 403 under GTP-INV-6 |
        | parent | another session's parent | child-of-zero  | 403 under GTP-INV-2 |
        | budget | another session's budget | budget-0       | 402 under GTP-INV-1 |

    @id:next-field
    Scenario Outline: After a pass, the same key and session are refused for <what>
      Given its session is "<session>"
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`
      And its <field> is `<value>`
      When the turn is presented
      Then the turn is refused with <refusal>

      Examples:
        | id     | what           | session           | field          | value                                         | refusal           |
        | slug   | another slug   | allows-stock-read | gtp-capability | slug="ping.read"; verb=can_read; bit=0        | 403 under GTP-006 |
        | bit    | another bit    | open              | gtp-capability | slug="stock.read"; verb=can_read; bit=0       | 403 under GTP-006 |
        | driver | another driver | open              | gtp-driver     | type=agent; id="scout"; keyid="ed25519:clerk" | 401 under GTP-011 |
        | type   | another type   | open              | gtp-driver     | type=human; id="clerk"; keyid="ed25519:clerk" | 401 under GTP-011 |
        | claim  | a higher claim | open              | gtp-authority  | budget-left=51                                | 403 under GTP-010 |

    @id:next-key
    Scenario: After a pass, a driver's other key cannot sign under the first one's keyid
      Given the turn has been presented, and passes
      And its nonce is `{nonce}b`
      And its keyid is `ed25519:clerk`
      And it is signed by the key of "clerk-spare"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

  @GTP-011 @on:adapter
  Rule: A keyid stands for the key that the verifier's own substrate gives it
    Cache a parsed key by its PEM, or in the verifier. A cache by keyid that outlives the substrate keeps a replaced key alive.

    @id:replaced-key
    Scenario: Once a keyid has a new key, only that one signs for it
      Given the key of "clerk" has been replaced by that of "clerk-new"
      And it is signed by the key of "clerk-new"
      And its keyid is `ed25519:clerk`
      And that is the valid turn
      And it is signed by the key of "clerk"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011
