@GTP-YK-003 @promised
Feature: Replay
  A refusal here may also name GTP-011, as the original verifier does.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: A nonce is good once
    Keep one set of nonces for the whole verifier, shared by every connection and worker, and look up the nonce alone.

    @id:same-envelope
    Scenario: The same envelope is refused the second time, and the third
      Given the turn has been presented, and passes
      When the turn is presented again
      And the turn is presented again
      Then each is refused with 401 under GTP-YK-003

    @id:of
    Scenario Outline: <what> cannot be replayed
      Given a valid turn from "<driver>" that uses "<slug>"
      And the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id      | what            | driver | slug            |
        | a-write | A write         | clerk  | cart.add        |
        | a-human | A human's model | owner  | demand.forecast |

    @id:of-a-get
    Scenario: A GET cannot be replayed
      Given its method is `GET`
      And the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

    @id:dated
    Scenario Outline: A turn created <offset> seconds from now cannot be replayed
      Given it was created <offset> seconds from now
      And the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id    | offset |
        | old   | -270   |
        | early | 270    |

    @id:dated-in-a-wide-window
    Scenario: An old turn in a wide window cannot be replayed
      Keep a nonce for the substrate's window, not for the default one.

      Given the window is 900 seconds
      And it was created -800 seconds from now
      And the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

    @id:same-connection @on:gate
    Scenario: A replay on the same connection is refused
      Given its connection is kept open
      And the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

    @id:new-connections @on:gate
    Scenario: A replay is refused on each of many new connections
      Given the turn has been presented, and passes
      When the turn is presented 12 times in a row
      Then each is refused with 401 under GTP-YK-003

    @id:respelled
    Scenario: A replay with its parameters spelled another way is refused
      Given the turn has been presented, and passes
      And its signature-input is `keyid={keyid}; nonce={nonce}; created={created}`
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

    @id:same-nonce
    Scenario Outline: A used nonce is refused in a new envelope with another <what>
      Given the turn has been presented, and passes
      And its <part> is `<value>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id         | what       | part           | value                                  |
        | turn       | turn id    | gtp-turn       | id="t2"                                |
        | session    | session    | gtp-session    | cred="budget-unlimited"                |
        | capability | capability | gtp-capability | slug="ping.read"; verb=can_read; bit=0 |
        | path       | path       | path           | /api/other                             |
        | method     | method     | method         | PUT                                    |
        | time       | time       | created        | {created+1}                            |

    @id:after
    Scenario Outline: A replay is refused after <what>
      A store must never evict a live nonce, however full it is.

      Given the turn has been presented, and passes
      And <count> other turns pass
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id        | what       | count |
        | 110-turns | 110 others | 110   |

      @on:adapter,gate,mcp
      Examples:
        | id         | what        | count |
        | 1100-turns | 1100 others | 1100  |

    @id:not-freed-by-a-later-turn
    Scenario: A turn dated ahead does not expire an older turn's nonce
      Prune by the verifier's clock, never by a turn's created.

      Given it was created -270 seconds from now
      And the turn has been presented, and passes
      And its nonce is `{nonce}b`
      And it was created 270 seconds from now
      And the turn has been presented, and passes
      And its nonce is `{nonce}`
      And it was created -270 seconds from now
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

    @id:not-freed-by-a-refusal
    Scenario: Neither a forgery nor a stale turn frees the nonce that it names
      Given the turn has been presented, and passes
      And after signing, the signature is "changed in its first bit"
      And the turn has been presented, and is refused
      And a valid turn from "clerk" that uses "stock.read", with the same nonce
      And it was created -400 seconds from now
      And the turn has been presented, and is refused
      And a valid turn from "clerk" that uses "stock.read", with the same nonce
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

  @observed
  Rule: Nonces are one set for the verifier, or one for each key
    Never overwrite one key's record of a nonce with another's.

    @id:another-key
    Scenario: Another key's use of a nonce does not free it
      Given the turn has been presented, and passes
      And a valid turn from "scout" that uses "stock.read", with the same nonce
      And the turn has been presented, and passes, or is refused with 401 under GTP-YK-003
      And a valid turn from "clerk" that uses "stock.read", with the same nonce
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

  @observed
  Rule: A nonce is any text, compared exactly
    Store the whole nonce, as text, in a real map: a plain JavaScript object has keys of its own.

    @id:distinct
    Scenario Outline: Nonces that differ only <how> both pass
      Given its nonce is `<first>`
      And the turn has been presented, and passes
      And its nonce is `<second>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id        | how              | first                                                                     | second                                                                    |
        | case      | in letter case   | {nonce}a                                                                  | {nonce}A                                                                  |
        | suffix    | by a suffix      | {nonce}a                                                                  | {nonce}                                                                   |
        | after-pad | after an "="     | {nonce}=a                                                                 | {nonce}=b                                                                 |
        | far-end   | at their far end | {nonce}-0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef0 | {nonce}-0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef1 |

    @id:odd-nonce
    Scenario Outline: The nonce "<nonce>" is good once
      Given its nonce is `<nonce>`
      And the turn has been presented, and <first>
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

      Examples: A running server may have seen the second of these before
        | id          | nonce            | first                                           |
        | punctuation | {nonce} +/a,b:c% | passes                                          |
        | proto       | __proto__        | passes, or is refused with 401 under GTP-YK-003 |

    @id:odd-nonce
    Scenario Outline: The nonce "<nonce>" is good once on a verifier that has just started
      Naming the level keeps these cases from a running server, which may have seen the nonce.

      Given the level is L1
      And its nonce is `<nonce>`
      And the turn has been presented, and passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id          | nonce       |
        | zero        | 0           |
        | constructor | constructor |

    @id:distinct-numerals
    Scenario: Nonces that are the same number both pass on a verifier that has just started
      Given the level is L1
      And its nonce is `17`
      And the turn has been presented, and passes
      And its nonce is `017`
      When the turn is presented
      Then the turn passes

  @races
  Rule: Turns that arrive together still use a nonce once
    Check and record the nonce in one step, with nothing awaited in between. A hook must lock its file from the read to the write.

    @id:at-once @on:adapter,gate,mcp
    Scenario: Of eight copies at once, one passes
      When the turn is presented 8 times at once
      Then one passes, and each of the others is refused with 401 under GTP-YK-003
      Given a valid turn from "clerk" that uses "cart.add"
      When the turn is presented 8 times at once
      Then one passes, and each of the others is refused with 401 under GTP-YK-003
      Given a valid turn from "owner" that uses "order.place"
      When the turn is presented 8 times at once
      Then one passes, and each of the others is refused with 401 under GTP-YK-003

    @id:crowd @on:adapter,gate,mcp
    Scenario: No nonce is lost when different turns arrive at once
      When 8 different turns pass at once, and each is presented again
      Then each is refused with 401 under GTP-YK-003

    @id:hooks-at-once @on:hook @promised @GTP-023
    Scenario: Of eight hooks given one envelope at once, one passes it
      When the turn is presented 8 times at once
      Then one passes, and each of the others is refused with 401 under GTP-YK-003
      Given a valid turn from "clerk" that uses "cart.add"
      When the turn is presented 8 times at once
      Then one passes, and each of the others is refused with 401 under GTP-YK-003

    @id:crowd-of-hooks @on:hook @promised @GTP-023
    Scenario: No nonce is lost when hooks run at once
      When 8 different turns pass at once, and each is presented again
      Then each is refused with 401 under GTP-YK-003

  @observed
  Rule: A turn that is refused before its nonce is looked at leaves the nonce unused
    Record a nonce only once the turn is signed, identified and fresh, or anyone can use up another's nonces.

    @id:unused-after-forgery
    Scenario: A forgery does not use up the real turn's nonce
      Given after signing, the signature is "changed in its first bit"
      And the turn has been presented, and is refused
      And a valid turn from "clerk" that uses "stock.read", with the same nonce
      When the turn is presented
      Then the turn passes

    @id:unused-after
    Scenario Outline: A turn created <offset> seconds from now does not use up its nonce
      Given it was created <offset> seconds from now
      And the turn has been presented, and is refused
      And a valid turn from "clerk" that uses "stock.read", with the same nonce
      When the turn is presented
      Then the turn passes

      Examples:
        | id     | offset |
        | stale  | -400   |
        | future | 400    |

    @id:unused-after-wrong-driver @should @must-stop
    Scenario: A turn in another driver's name does not use up its nonce
      Given its gtp-driver is `type=agent; id="scout"; keyid="ed25519:clerk"`
      And the turn has been presented, and is refused
      And a valid turn from "clerk" that uses "stock.read", with the same nonce
      When the turn is presented
      Then the turn passes

  @observed
  Rule: A turn that is refused or held after that has used its nonce
    Record the nonce before deciding. Otherwise a captured turn works as soon as its session allows it.

    @id:used-after
    Scenario Outline: A turn in the session "<cred>" uses up its nonce
      Given its session is "<cred>"
      And the turn has been presented, and is refused
      And a valid turn from "clerk" that uses "stock.read", with the same nonce
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id           | cred           |
        | spent-budget | budget-0       |
        | denial       | allows-nothing |

      @should
      Examples: A verifier may look the session up first, since the order of checks is only advised
        | id              | cred  |
        | unknown-session | ghost |

    @id:used-after-hold
    Scenario: A held write is not held twice
      Given it uses "refund.send" instead
      And the turn has been presented, and is held
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

  Rule: A nonce is remembered until created plus the window, inclusive
    Count from created, not from arrival: a turn dated ahead stays fresh for up to two windows.

    @id:kept @needs:clock
    Scenario Outline: A turn created <offset> seconds from now is still a replay <later> seconds later
      Given the window is <window> seconds
      And it was created <offset> seconds from now
      And the turn has been presented, and passes
      And <later> seconds have gone by
      And 1 other turn passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id               | window | offset | later |
        | to-the-end       | 300    | 0      | 300   |
        | early-turn       | 300    | 300    | 599   |
        | in-a-wide-window | 900    | 0      | 899   |

    @id:kept-at-the-edge @needs:clock
    Scenario: A turn at the very end of its window cannot be replayed
      Given it was created -300 seconds from now
      And the turn has been presented, and passes
      And 1 other turn passes
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

    @id:kept-on-a-real-clock @races
    Scenario: A turn dated ahead is still a replay a whole window later
      Count from created, not from arrival. A server's clock cannot be moved, so this case waits; however late it runs, a right answer is a refusal.

      Given the window is 1 second
      And it was created 1 second from now
      And the turn has been presented, and passes, or is refused with 401 under GTP-YK-003
      And 1150 ms have gone by
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003

    @id:forgotten @needs:clock @observed @should
    Scenario: A nonce may be used again once it has expired
      A store that never forgets grows without bound.

      Given the turn has been presented, and passes
      And 601 seconds have gone by
      And a valid turn from "clerk" that uses "stock.read", with the same nonce
      When the turn is presented
      Then the turn passes

  @hardening
  Rule: A clock that steps back never revives a nonce
    Remember the latest expiry that was pruned, and refuse a turn that expires no later.

    @id:clock-steps-back @needs:clock
    Scenario: A turn whose nonce was pruned stays a replay
      Given the turn has been presented, and passes
      And 400 seconds have gone by
      And 1 other turn passes
      And the clock steps back 300 seconds
      When the turn is presented again
      Then the turn is refused with 401 under GTP-YK-003, or gets no verdict
