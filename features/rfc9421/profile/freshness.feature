Feature: Age, expiry and nonces
  A profile may leave each of these checks to the server. They then only warn, and only a server that is seen to make them.

  Background:
    Given a valid request

  @RFC9421-3.2.1 @needs:max-age
  Rule: A limit on age holds for every created
    Compare created with your clock in both directions, and do not take zero for absent.

    Scenario Outline: A signature from <when> is refused
      Given the parameter "created" is `<created>`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id       | when            | created        |
        | year-old | over a year ago | {now-31708800} |
        | zero     | the time zero   | 0              |
        | negative | before 1970     | -1             |

      @hardening
      Examples: These do not grow old for a long time
        | id           | when                      | created        |
        | next-year    | next year                 | {now+31708800} |
        | milliseconds | a time that is in ms      | {now}000       |

  @RFC9421-3.2.1 @needs:expiry
  Rule: An expires that has passed is refused, however young the signature is
    Compare expires with your clock whenever it is there, and do not take zero for absent.

    Scenario Outline: A signature that expired <when> is refused
      Given the parameter "expires" is `<expires>`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id              | when             | expires     |
        | expired         | a day ago        | {now-86400} |
        | expired-at-zero | at the time zero | 0           |

  @RFC9421-3.2.1 @needs:replay
  Rule: A nonce is good once
    Record a nonce in the same step that finds it new, and only once its signature has verified.

    Background:
      Given the parameter "nonce" is `"{nonce}"`

    @id:replayed
    Scenario: The same request is refused the second time
      When the message is verified 2 times
      Then the signature is valid once

    @id:race @races
    Scenario: One of several copies that arrive together is accepted
      When the message is verified 12 times at once
      Then the signature is valid once
