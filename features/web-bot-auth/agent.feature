Feature: Signature-Agent, and whom a request is attributed to
  A verifier with the capability "key-identity" says only which key signed. It attributes no request to any agent, so
  it is skipped if it accepts one that is "attributed to no agent". Any other verifier must refuse those.

  @WBA-AGENT
  Rule: Signature-Agent is a Dictionary, and a signature covers its own member

    Background:
      Given a valid request in the Dictionary form

    @id:dictionary
    Scenario: The Dictionary form is accepted
      The base holds the member alone: "signature-agent";key="sig1": "https://agent.example"
      When it is presented
      Then it is accepted

    Scenario Outline: A member with <what> is accepted
      The base holds the member serialized again, with its parameters.
      Given the target is not "draft-01"
      And it has the header `Signature-Agent: <field>`
      When it is presented
      Then it is accepted
      Examples:
        | id                 | what                        | field                                        |
        | trailing-parameter | a trailing parameter        | sig1="https://agent.example";type=directory  |
        | spaced-parameter   | a space after its semicolon | sig1="https://agent.example"; type=directory |

    @id:unknown-member-parameter
    Scenario: A member with an unknown parameter is accepted
      Given the target is not "draft-01"
      And it has the header `Signature-Agent: sig1="https://agent.example";note="a, b=c"`
      When it is presented
      Then it is accepted, if the target is "permissive"

    Scenario Outline: The member is found <where>
      Parse the field as a Dictionary, and take the member by its whole name.
      Given it has the header `Signature-Agent: <field>`
      When it is presented
      Then it is accepted
      Examples:
        | id           | where          | field                                                       |
        | member-last  | after another  | xsig1="https://other.example", sig1="https://agent.example" |
        | member-first | before another | sig1="https://agent.example",sig10="https://other.example"  |

    @id:member-on-second-line
    Scenario: The member is found on the field's second line
      Join the lines of the field with commas before parsing it.
      Given it has the header `Signature-Agent: proxy="https://other.example"`
      And it has the header `Signature-Agent: sig1="https://agent.example"`
      When it is presented
      Then it is accepted

    @id:member-added
    Scenario: An intermediary may add a member of its own
      Given after signing, `.example"` in its Signature-Agent becomes `.example", proxy="https://other.example"`
      When it is presented
      Then it is accepted

    @id:relabelled
    Scenario: An intermediary may relabel a signature
      Given after signing, `sig1=(` in its Signature-Input becomes `moved=(`
      And after signing, `sig1=` in its Signature becomes `moved=`
      When it is presented
      Then it is accepted, if the target is "permissive"

    @id:relabelled-whole-field
    Scenario: A relabelled signature that covers the whole field too is its member's
      Given it also covers `"signature-agent"`
      And after signing, `sig1=(` in its Signature-Input becomes `moved=(`
      And after signing, `sig1=` in its Signature becomes `moved=`
      When it is presented
      Then it is accepted, if the target is "permissive"

    Scenario Outline: A request whose member was <change> after signing is refused
      Given after signing, its Signature-Agent becomes `<field>`
      When it is presented
      Then it is refused
      Examples:
        | id                | change            | field                                                      |
        | member-respelled  | respelled         | sig1="https://agent.example/"                              |
        | parameter-added   | given a parameter | sig1="https://agent.example";type=directory                |
        | member-renamed    | renamed           | sig2="https://agent.example"                               |
        | member-overridden | given twice       | sig1="https://agent.example", sig1="https://other.example" |

    Scenario Outline: A member that is <what> names no agent
      Ignore a member unless it is a String, and its type is absent or one that is supported.
      Given it has the header `Signature-Agent: <field>`
      When it is presented
      Then it is attributed to no agent (<reason>)
      Examples:
        | id           | what               | field                                    | reason                     |
        | token-member | a Token            | sig1=https://agent.example               | malformed-agent            |
        | list-member  | an Inner List      | sig1=("https://agent.example")           | malformed-agent            |
        | unknown-type | of an unknown type | sig1="https://agent.example";type=gopher | unsupported-discovery-type |

    @id:draft-01-parameter @needs:draft-01
    Scenario: Under draft -01 a member with a parameter names no agent
      Given it has the header `Signature-Agent: sig1="https://agent.example";type=directory`
      When it is presented
      Then it is attributed to no agent

  @WBA-AGENT
  Rule: A verifier may read the legacy form, a String

    Background:
      Given a valid request in the legacy form

    @id:legacy
    Scenario: The legacy form is accepted
      When it is presented
      Then it is accepted, if the target is "legacy"

    @id:legacy-respelled
    Scenario: A legacy field that was respelled after signing is refused
      Given after signing, its Signature-Agent becomes `"https://agent.example/"`
      When it is presented
      Then it is refused (signature-mismatch)

    @id:legacy-uncovered @WBA-IDENTITY
    Scenario: A legacy field that is not covered names no agent
      Require "signature-agent" among the covered components.
      Given it covers `"@method" "@authority" "@path" "@target-uri"`
      When it is presented
      Then it is attributed to no agent (insufficient-coverage)

    @id:legacy-unquoted
    Scenario: A bare URL names no agent
      Given it has the header `Signature-Agent: https://agent.example`
      When it is presented
      Then it is attributed to no agent (malformed-agent)

  @WBA-IDENTITY
  Rule: A request is attributed only to an agent that is known to publish the key
    Look a key up by the agent's URL and the keyid together. Compare the whole URL: scheme, host, port and path.

    Background:
      Given a valid request

    @id:other-agent
    Scenario: Another agent is accepted under its own name
      Given it is signed by the key "other" for "https://other.example"
      When it is presented
      Then it is accepted as "https://other.example"

    @id:key-of-another-agent
    Scenario: A key that another agent publishes does not speak for this one
      Given it is signed by the key "other" for "https://agent.example"
      When it is presented
      Then it is attributed to no agent (agent-binding-mismatch)

    Scenario Outline: The agent's key does not speak for <url>
      Given its agent is `<url>`
      When it is presented
      Then it is attributed to no agent (<reason>)
      Examples:
        | id            | url                                    | reason                 |
        | longer-host   | https://agent.example.stranger.example | agent-binding-mismatch |
        | subdomain     | https://www.agent.example              | agent-binding-mismatch |
        | agent-port-80 | https://agent.example:80               | malformed-agent        |
        | agent-http    | http://agent.example                   | malformed-agent        |
        | userinfo      | https://agent.example@other.example    | malformed-agent        |
        | agent-path    | https://agent.example/users/mallory    | malformed-agent        |

    Scenario Outline: A URL with <part> is not an origin, and names no directory
      Check that the value is a bare origin. Do not reduce it to one.
      Given the target is not "draft-01"
      And its agent is `<url>`
      When it is presented
      Then it is attributed to no agent (malformed-agent)
      Examples:
        | id          | part        | url                                |
        | agent-query | a query     | https://agent.example?user=mallory |
        | agent-user  | a user name | https://mallory@agent.example      |

    @id:directory-url
    Scenario: An agent may be named by the URL of its directory
      Draft -01 names an agent by the URL of its keys.
      Given its agent is `https://agent.example/.well-known/http-message-signatures-directory`
      When it is presented
      Then it is accepted as "https://agent.example", if the target is "directory-url"

    Scenario Outline: The agent's key does not speak for <what>
      Only the well-known path itself is an origin's directory. Compare the whole path, once it is normalized.
      Given its agent is `<url>`
      When it is presented
      Then it is attributed to no agent (malformed-agent)
      Examples:
        | id               | what                            | url                                                                               |
        | other-directory  | another agent's directory       | https://other.example/.well-known/http-message-signatures-directory               |
        | nested-directory | a path that ends like its own   | https://agent.example/mallory/.well-known/http-message-signatures-directory       |
        | past-directory   | a path that begins like its own | https://agent.example/.well-known/http-message-signatures-directory/../../mallory |

    @id:agent-respelled
    Scenario: A URL is compared in normal form, and signed as it was sent
      Given its agent is `https://Agent.Example:443/`
      When it is presented
      Then it is accepted as "https://agent.example", if the target is "permissive"

  @WBA-IDENTITY
  Rule: A request is never attributed to a member that its signature does not cover
    Require "signature-agent";key="LABEL" among the covered components, and take the agent from that member.

    @id:no-agent
    Scenario: A request without Signature-Agent is no agent's
      Given a valid request
      And it has no Signature-Agent
      And it covers `"@method" "@authority" "@path" "@target-uri"`
      When it is presented
      Then it is attributed to no agent (malformed-agent)

    @id:uncovered
    Scenario: A member that is not covered names no agent
      Given a valid request in the Dictionary form
      And it covers `"@method" "@authority" "@path" "@target-uri"`
      When it is presented
      Then it is attributed to no agent (insufficient-coverage)

    @id:covers-another-member
    Scenario: To cover one member is not to cover the label's
      Take the agent from the member that the signature covers, not from the first or the label's.
      Given a valid request in the Dictionary form
      And it has the header `Signature-Agent: sig1="https://agent.example", decoy="https://stranger.example"`
      And it covers `"@method" "@authority" "@path" "@target-uri" "signature-agent";key="decoy"`
      When it is presented
      Then it is attributed to no agent (insufficient-coverage)

    @id:key-of-an-uncovered-member
    Scenario: The keys of an uncovered member do not count for the covered one
      Given a valid request in the Dictionary form
      And it has the header `Signature-Agent: a="https://other.example", sig1="https://agent.example", z="https://other.example"`
      And it is signed by the key "other"
      When it is presented
      Then it is attributed to no agent (agent-binding-mismatch)
