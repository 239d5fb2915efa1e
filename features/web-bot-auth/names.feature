Feature: Names that look alike
  A tag, a host, a label and a nonce are each compared whole: never as a pattern, or by one end.

  Background:
    Given a valid request

  @WBA-PARAMS
  Rule: The tag is exactly web-bot-auth

    Scenario Outline: A signature tagged <tag> is refused
      Given its parameter tag is `<tag>`
      When it is presented
      Then it is refused
      Examples:
        | id             | tag                     |
        | tag-ends-alike | "not-web-bot-auth"      |
        | tag-shorter    | "web-bot"               |
        | tag-empty      | ""                      |
        | tag-in-a-list  | "payments web-bot-auth" |

  @WBA-IDENTITY
  Rule: An agent's host is not a pattern, and has no namesakes
    Parse the URL and compare origins. In a regular expression a dot stands for any character.

    Scenario Outline: The agent's key does not speak for <url>
      Given its agent is `<url>`
      When it is presented
      Then it is attributed to no agent
      Examples:
        | id                 | url                                            |
        | host-ends-alike    | https://myagent.example                        |
        | host-any-character | https://agent-example                          |
        | host-shorter       | https://agent.exam                             |
        | host-other-port    | https://agent.example:8443                     |
        | host-in-a-path     | https://stranger.example/https://agent.example |
        | host-in-a-fragment | https://stranger.example#agent.example         |

    @id:key-seen-for-another
    Scenario: A key that has just spoken for one agent does not speak for another
      Cache a key under its agent as well as its thumbprint.
      Given it is signed by the key "other" for "https://other.example"
      When it is presented
      Then it is accepted
      Given a valid request
      And it is signed by the key "other"
      When it is presented
      Then it is attributed to no agent

  @WBA-SEVERAL
  Rule: A label is matched whole
    Parse the Dictionaries. Do not search their text for a label.

    Scenario Outline: A good signature labelled <good> does not vouch for a forged one labelled <forged>
      Given a valid request in the Dictionary form
      And its label is `<good>`
      And it has a second signature, by the key "other" for "https://other.example"
      And its label is `<forged>`
      And its signature is "all zeros"
      When it is presented
      Then it is refused, or accepted as "https://agent.example"
      Examples:
        | id                 | good  | forged |
        | label-starts-alike | sig10 | sig1   |
        | label-ends-alike   | xsig1 | sig1   |
        | label-pattern      | sig1  | sig.   |

    @id:label-inherited
    Scenario: A label that every JavaScript object has needs a signature like any other
      Given a valid request in the Dictionary form
      And its label is `constructor`
      And its signature is "all zeros"
      When it is presented
      Then it is refused

  @WBA-COVERAGE
  Rule: A field whose name holds that of a required component is not that component

    @id:agent-field-namesake @WBA-IDENTITY
    Scenario: To cover X-Signature-Agent is not to cover Signature-Agent
      Given it has the header `X-Signature-Agent: sig1="https://agent.example"`
      And it covers `"@method" "@authority" "@path" "@target-uri" "x-signature-agent"`
      When it is presented
      Then it is attributed to no agent

  @WBA-FIELDS
  Rule: A field is there only if it was sent

    @id:field-inherited
    Scenario: A signature that covers the absent field constructor is refused
      Given it also covers `"constructor"`
      When it is presented
      Then it is refused

  @WBA-SIGNATURE
  Rule: A covered field is text, not a template
    Build the base by concatenation. String.replace and printf act on these characters.

    @id:template-characters
    Scenario: A field that holds $&, %s and a backslash is accepted
      Given it has the header `X-Note: $& $1 $$ $' %s %d \1`
      And it also covers `"x-note"`
      When it is presented
      Then it is accepted, if the target is "permissive"

  @WBA-REPLAY @needs:replay @must-with:replay
  Rule: Two nonces are one only if they are the same text

    Scenario Outline: Nonces that differ only <how> are both accepted
      Given its parameter nonce is `"{nonce}<first>"`
      When it is presented
      Then it is accepted, if the target is "permissive"
      Given its parameter nonce is `"{nonce}<second>"`
      When it is presented
      Then it is accepted, if the target is "permissive"
      Examples:
        | id                | how            | first | second |
        | nonce-case        | in letter case | a     | A      |
        | nonce-punctuation | in punctuation | +/    | -_     |

    @id:nonce-proto @on:adapter
    Scenario: The nonce __proto__ is good once
      A plain JavaScript object cannot record it. Use a Map.
      Given its parameter nonce is `"__proto__"`
      When it is presented
      Then it is accepted, if the target is "permissive"
      When it is presented again
      Then it is refused
