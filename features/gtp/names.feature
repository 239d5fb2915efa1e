@promised
Feature: Names that look alike
  A name is compared whole and as it is: never as a pattern, a number, a path or a property of an object.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @GTP-006
  Rule: A slug is the catalog's only if it is the same text
    Look the slug up in a map. In a regular expression its dot stands for any character.

    @id:slug
    Scenario Outline: The slug "<slug>" is not stock.read
      Given its gtp-capability is `slug="<slug>"; verb=can_read; bit=1`
      When the turn is presented
      Then the turn is refused with 403 under GTP-006

      Examples:
        | id            | slug          |
        | any-character | stock_read    |
        | pattern       | stock.*       |
        | wildcard      | *             |
        | ends-alike    | my.stock.read |
        | escaped       | stock%2Eread  |
        | proto         | __proto__     |

  @GTP-011
  Rule: A keyid, a driver and a session are the substrate's only if they are the same text
    Compare text with text. Do not match a prefix or a pattern, decode it, or read it as a number.

    @id:keyid
    Scenario Outline: The keyid "<keyid>" is not that of <key>
      Given a valid turn from "<key>" that uses "stock.read"
      And its gtp-driver is `type=agent; id="<driver>"; keyid="<keyid>"`
      And its keyid is `<keyid>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id           | key         | driver      | keyid              |
        | pattern      | clerk       | clerk       | ed25519:cl.rk      |
        | shorter      | clerk       | clerk       | ed25519:cler       |
        | other-prefix | clerk       | clerk       | rsa:clerk          |
        | path         | clerk       | clerk       | x/../ed25519:clerk |
        | escaped      | clerk       | clerk       | ed25519%3Aclerk    |
        | number       | numbered    | 1001        | 07                 |
        | url-alphabet | night-shift | Night Shift | Kx9-_Zq==          |

    @id:driver
    Scenario Outline: The key of <key> cannot speak as "<driver>"
      Given a valid turn from "<key>" that uses "stock.read"
      And its gtp-driver is `type=<type>; id="<driver>"; keyid="<keyid>"`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id         | key      | type  | driver      | keyid         |
        | pattern    | clerk    | agent | cl.rk       | ed25519:clerk |
        | ends-alike | clerk    | agent | night-clerk | ed25519:clerk |
        | other-site | owner    | human | owner@other | ed25519:owner |
        | number     | numbered | agent | 1001.0      | 7             |

    @id:session
    Scenario Outline: There is no session "<cred>"
      Given its session is "<cred>"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id           | cred        |
        | pattern      | op.n        |
        | sql-wildcard | %           |
        | ends-alike   | reopen      |
        | number       | 04711       |
        | unpadded     | Tok+/eN0    |
        | two          | open, ghost |
        | proto        | __proto__   |

  @GTP-YK-003 @observed
  Rule: Two nonces are one only if they are the same text
    Keep a keyid and a nonce apart in the key of a store, and change no character of either.

    @id:nonce-after-a-longer-keyid
    Scenario: The end of a keyid is not the start of a nonce
      Given its nonce is `-spare{nonce}`
      And the turn has been presented, and passes
      And a valid turn from "clerk-spare" that uses "stock.read", with the same nonce
      And its nonce is `{nonce}`
      When the turn is presented
      Then the turn passes

    @id:nonce-punctuation
    Scenario: Nonces that differ only in their punctuation both pass
      Given its nonce is `{nonce}+/`
      And the turn has been presented, and passes
      And its nonce is `{nonce}-_`
      When the turn is presented
      Then the turn passes
