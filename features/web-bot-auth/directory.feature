@WBA-DIRECTORY @on:adapter
Feature: Serving a directory
  The target is given an agent's origin and its private JWKs, and answers a GET of the well-known URL.

  Background:
    Given a directory for `https://agent.example` of the keys "agent, agent-next"

  Rule: A directory is a JWK Set of the agent's public keys

    Scenario Outline: The directory <claim>
      When the target serves it
      Then the directory <claim>
      Examples:
        | id         | claim                                            |
        | status     | has the status 200                               |
        | media-type | has its own media type                           |
        | keys       | lists every key                                  |
        | public     | gives away no secret                             |
        | alg        | names algorithms as its revision does, if at all |

    @id:kid
    Scenario: kid is the thumbprint, whatever the JWK calls the key
      Given its first key has the kid "2027-01"
      When the target serves it
      Then the directory has no kid but the thumbprint

    @id:shared-secret
    Scenario: A shared secret has no place in a directory
      It has no public half, so code that strips only d from a JWK serves all of it.
      Given a directory for `https://agent.example` of the key "secret"
      When the target serves it
      Then it is refused, or the directory neither lists that key nor is signed by it

  @should
  Rule: Each key signs the response

    Scenario Outline: In a directory of <count>, each has signed
      Given a directory for `https://agent.example` of the keys "<keys>"
      When the target serves it
      Then the directory is signed by every key
      Examples:
        | id              | count      | keys                         |
        | signed-by-one   | one key    | agent                        |
        | signed-by-three | three keys | agent-old, agent, agent-next |

  Rule: A signature on a directory binds its keys to its host, for a time
    Appendix B.1 lists what it covers. A target that does not sign its directory is skipped.

    Scenario Outline: Each signature <claim>
      When the target serves it
      Then each signature on the directory <claim>
      Examples:
        | id        | claim                          |
        | verifies  | verifies                       |
        | keyid     | names its key by thumbprint    |
        | tag       | has the directory's tag        |
        | authority | covers the host that was asked |
        | digest    | covers the digest of the body  |
        | in-force  | is in force                    |

    @id:port
    Scenario: The port is part of the host that is signed
      Given a directory for `https://agent.example:8443` of the key "agent"
      When the target serves it
      Then each signature on the directory verifies

    @id:a-year-on @needs:clock
    Scenario: A server that has run for a year still serves signatures that are in force
      Sign again as time passes, not once at start-up.
      When the target serves it
      Then each signature on the directory is in force
      When 31536000 seconds pass
      And the target serves it again
      Then each signature on the directory is in force
