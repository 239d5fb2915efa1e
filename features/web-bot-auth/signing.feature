@WBA-SIGN @on:adapter
Feature: Signers
  The target is given a request, a private JWK and the agent's URL, and chooses the rest.

  Rule: A signer writes what the draft requires

    Scenario Outline: The signed request <claim>
      Given a request to sign for `https://shop.example/items?sku=42`
      When the target signs it
      Then the signed request <claim>
      Examples:
        | id         | claim                                              |
        | verifies   | verifies                                           |
        | tag        | is tagged web-bot-auth                             |
        | created    | was created now                                    |
        | expires    | expires later                                      |
        | site       | covers the site                                    |
        | agent      | covers its agent                                   |
        | dictionary | names the agent in a member called after its label |

    Scenario Outline: A request for <url> is signed as it is
      Given a request to sign for `<url>`
      When the target signs it
      Then the signed request verifies
      Examples:
        | id               | url                                      |
        | https-on-port-80 | https://shop.example:80/items            |
        | escapes          | https://shop.example/a%2Fb/%7e?q=a%20b+c |

    @id:keyid
    Scenario: keyid is the thumbprint, whatever the JWK calls the key
      Given a request to sign for `https://shop.example/`
      And the signer's key is "agent", with the kid "2027-01"
      When the target signs it
      Then the signed request names its key by thumbprint

    @id:digest
    Scenario: A digest that the signer adds is covered
      Given a request to sign for `https://shop.example/cart` with the body `{"sku": 42}`
      When the target signs it
      Then the signed request covers any Content-Digest that it has, and the right one

    @id:own-digest
    Scenario: A request that has a digest of its own is signed
      Given a request to sign for `https://shop.example/cart` with the body `{"sku": 42}`
      And the request to sign has the header `Content-Digest: sha-256=:vB0f3Jb2Fk9lewE3D7GZojrTOHAPay7DmcuoVF/lu+k=:`
      When the target signs it
      Then the signed request verifies

    @id:key-set
    Scenario: An agent with a path is named as a key set
      Draft -00 reads a member without type=jwks_uri as an origin. Draft -01 ignores one that has any parameter.
      Given the target is not "legacy-only"
      And a request to sign for `https://shop.example/`
      And the signer's agent is `https://agent.example/team/keys.json`
      When the target signs it
      Then the signed request leads a verifier to that key set, if the target is "permissive"

    @id:key-set-draft-01 @needs:draft-01
    Scenario: Under draft -01 the member has no parameter, and keeps its query
      Given a request to sign for `https://shop.example/`
      And the signer's agent is `https://agent.example/keys?v=2`
      When the target signs it
      Then the signed request leads a verifier to that key set

    @id:no-hmac
    Scenario: A shared secret signs nothing
      Given a request to sign for `https://shop.example/`
      And the signer's key is "secret"
      When the target signs it
      Then it is refused

  @should
  Rule: A signature is short-lived and unique

    @id:lifetime
    Scenario: The signed request lasts at most a day
      Given a request to sign for `https://shop.example/`
      When the target signs it
      Then the signed request lasts at most a day

    @id:new-nonce
    Scenario: Two signatures never share a nonce
      Given a request to sign for `https://shop.example/`
      When the target signs it
      And the target signs it again
      Then the signed request has a new nonce, or none

  @should
  Rule: An agent that is a bare origin keeps its keys in its directory

    @id:bare-origin
    Scenario: The signed request does not call its agent a JWK Set
      Given a request to sign for `https://shop.example/`
      When the target signs it
      Then the signed request leads a verifier to the agent's directory
