@WBA-DISCOVERY
Feature: Finding an agent's keys
  An adapter is handed all that a fetch can find. What a bare origin "publishes" or "serves" is at its well-known
  directory, under draft -01 at the origin itself too, and may be cached for four minutes.

  Background:
    Given the site fetches keys from any agent
    And a valid request
    And it is signed by the key "crawler" for "https://crawler.example"

  @needs:discovery @on:adapter
  Rule: An agent's keys are those in the JWK Set that its URL serves

    Scenario Outline: A key is found in a set <what>
      A kid is optional, so compute each key's thumbprint. Skip the keys that cannot be used.
      Given "https://crawler.example" serves `{"keys":[<keys>]}`
      When it is presented
      Then it is accepted
      Examples:
        | id          | what                   | keys                                                                                    |
        | directory   | that lists it          | {{jwk:crawler},"kid":"{keyid:crawler}"}                                                 |
        | no-kid      | that gives no kid      | {{jwk:crawler}}                                                                         |
        | mixed-types | with keys of two types | {{jwk:ecdsa},"kid":"{keyid:ecdsa}"},{{jwk:crawler},"use":"sig","kid":"{keyid:crawler}"} |

    Scenario Outline: A key is found <what>
      Given "https://crawler.example" serves `{"keys":[<keys>]}`
      When it is presented
      Then it is accepted, if the target is "permissive"
      Examples:
        | id      | what                         | keys                                 |
        | key-ops | that is marked for verifying | {{jwk:crawler},"key_ops":["verify"]} |

      @should
      Examples: RFC 7517 advises a reader to skip the keys that it does not understand
        | id               | what                          | keys                             |
        | unknown-key-type | beside one of an unknown type | {"kty":"future"},{{jwk:crawler}} |

    @id:http-alg @should
    Scenario: A key is found whose alg is RFC 9421's name
      Draft -00 has a directory write "ed25519". WebCrypto refuses to import such a JWK, so leave its alg out.
      Given the target is not "draft-01"
      And "https://crawler.example" serves `{"keys":[{{jwk:crawler},"alg":"ed25519"}]}`
      When it is presented
      Then it is accepted

    @id:never-fresh @should
    Scenario: A set that is stale at once still serves the request that fetched it
      Given "https://crawler.example" publishes the key "crawler"
      And it does so with the header `Cache-Control: max-age=0`
      When it is presented
      Then it is accepted, if the target is "permissive"

    @id:short-rsa-key @should
    Scenario: A key is found beside an RSA key that is too short to use
      Given "https://crawler.example" serves `{"keys":[{"kty":"RSA","e":"AQAB","n":"uPyRN3mpkL2kGpnmNiwv76G8hNfBZAn2jXQ_t6ZAmpay8HvOg4c42BsEOqEEKa4ipYIFS57XYZOsVce13FbGeQ"},{{jwk:crawler}}]}`
      When it is presented
      Then it is accepted, if the target is "permissive"

    @id:encryption-key @should
    Scenario: A key that is marked for encryption verifies nothing
      Skip a key whose "use" is not "sig".
      Given "https://crawler.example" serves `{"keys":[{{jwk:crawler},"use":"enc"}]}`
      When it is presented
      Then it is refused

    Scenario Outline: No key is found in a set that <what>
      Given "https://crawler.example" serves `<body>`
      When it is presented
      Then it is refused (unknown-key)
      Examples:
        | id        | what          | body                     |
        | other-key | lists another | {"keys":[{{jwk:spare}}]} |
        | empty-set | is empty      | {"keys":[]}              |
        | not-json  | is not JSON   | <html>Not here</html>    |

    @id:unreachable
    Scenario: A directory that cannot be fetched verifies nothing
      When it is presented
      Then it is refused (unknown-key)

    @id:lying-kid @should
    Scenario: A kid does not make a key another one
      The draft lets a verifier select by kid, but a directory can write anything there. Compute each key's thumbprint.
      Given "https://crawler.example" serves `{"keys":[{{jwk:crawler},"kid":"{keyid:agent}"}]}`
      And its parameter keyid is `"{keyid:agent}"`
      When it is presented
      Then it is refused (unknown-key)

    @id:test-key @should
    Scenario: RFC 9421's test key verifies nothing
      Its private half is published, so anyone can sign with it.
      Given "https://crawler.example" publishes the key "rfc9421-test"
      And it is signed by the key "rfc9421-test"
      When it is presented
      Then it is refused (test-key-disallowed)

    @id:shared-secret
    Scenario: A shared secret in a directory verifies nothing
      Given "https://crawler.example" publishes the key "secret"
      And it is signed by the key "secret"
      And its parameter alg is `"hmac-sha256"`
      When it is presented
      Then it is refused

    @id:cached-for-another-agent @WBA-IDENTITY
    Scenario: A key fetched for one agent does not speak for another
      Cache keys by the agent's URL and the keyid together.
      Given "https://crawler.example" publishes the key "crawler"
      And "https://famous.example" publishes the key "famous"
      When it is presented
      Then it is accepted
      Given a valid request
      And it is signed by the key "crawler" for "https://famous.example"
      When it is presented
      Then it is refused (unknown-key)

    @id:directory-under-a-path
    Scenario: A URL with a path has no directory beneath it, nor at its origin
      Draft -00 ignores such a member, and draft -01 fetches it as it was sent.
      Given "https://crawler.example/uploads/.well-known/http-message-signatures-directory" publishes the key "crawler"
      And "https://crawler.example" publishes the key "crawler"
      And its agent is `https://crawler.example/uploads`
      When it is presented
      Then it is refused (malformed-agent)

    @id:type-not-guessed
    Scenario: Under draft -00 a URL with a path is not a directory, and its type is not guessed
      A member without a type must be a bare origin. Ignore any other.
      Given the target is not "draft-01"
      And "https://crawler.example/uploads/keys.json" publishes the key "crawler"
      And "https://crawler.example/uploads/keys.json/.well-known/http-message-signatures-directory" publishes the key "crawler"
      And its agent is `https://crawler.example/uploads/keys.json`
      When it is presented
      Then it is refused (malformed-agent)

    @id:fetched-as-sent
    Scenario: Under draft -01 the URL is fetched as it was sent
      Given "https://crawler.example/keys?v=2" serves `{"keys":[{{jwk:crawler},"kid":"2027-01","alg":"EdDSA"}]}`
      And its agent is `https://crawler.example/keys?v=2`
      When it is presented
      Then it is accepted, if the target is "draft-01"

  @needs:discovery @on:adapter @WBA-IDENTITY
  Rule: A key set at another URL speaks for that URL alone
    A host may let anyone serve files. Keep the path in the agent's identity and in the key of the cache.

    Background:
      Given a valid request in the Dictionary form
      And it is signed by the key "crawler"
      And "https://crawler.example/team/keys.json" serves `{"keys":[{{jwk:crawler},"kid":"2027-01"}]}`
      And it does so with the header `Content-Type: application/jwk-set+json`

    @id:jwks-uri
    Scenario: A member may name the set itself
      Fetch a member with type=jwks_uri as it was sent, and attribute the request to that URL, path included.
      Given its agent is the key set at `https://crawler.example/team/keys.json`
      When it is presented
      Then it is accepted, if the target is "permissive"

    @id:set-of-unknown-type
    Scenario: A member of an unknown type is not read as a set, whatever it serves
      Given it has the header `Signature-Agent: sig1="https://crawler.example/team/keys.json";type=gopher`
      When it is presented
      Then it is refused (unsupported-discovery-type)

    @id:escaped-slash
    Scenario: Its keys do not speak for a URL that spells its slash as %2F
      Normalizing a URL decodes only unreserved characters.
      Given its agent is the key set at `https://crawler.example/team%2Fkeys.json`
      When it is presented
      Then it is refused

    Scenario Outline: Once fetched, its keys do not speak for <whom>
      Given "<url>" publishes the key "famous"
      And its agent is the key set at `https://crawler.example/team/keys.json`
      When it is presented
      Then it is accepted, if the target is "permissive"
      Given a valid request in the Dictionary form
      And it is signed by the key "crawler"
      And its agent is <agent>
      When it is presented
      Then it is refused
      Examples:
        | id                   | whom              | url                                | agent                                               |
        | cached-for-its-host  | its host          | https://crawler.example            | `https://crawler.example`                           |
        | cached-for-a-sibling | another set there | https://crawler.example/staff.json | the key set at `https://crawler.example/staff.json` |

    @id:untyped-set-for-its-host
    Scenario: Once fetched as draft -01 names it, its keys do not speak for its host
      Given "https://crawler.example" publishes the key "famous"
      And its agent is `https://crawler.example/team/keys.json`
      When it is presented
      Then it is accepted, if the target is "draft-01"
      Given a valid request in the Dictionary form
      And it is signed by the key "crawler" for "https://crawler.example"
      When it is presented
      Then it is refused

  @needs:discovery @on:adapter @WBA-IDENTITY
  Rule: An agent's identifier is the URL of its keys, normalized, without query or fragment
    Otherwise one set has as many identities as its URL has spellings.

    Background:
      Given a valid request in the Dictionary form
      And it is signed by the key "crawler"

    Scenario Outline: The set at <url> is known as <identifier>
      Given "<identifier>" publishes the key "crawler"
      And "<fetched>" publishes the key "crawler"
      And its agent is the key set at `<url>`
      When it is presented
      Then it is accepted under the identifier "<identifier>", if the target is "permissive"
      Examples:
        | id               | url                              | fetched                          | identifier                   |
        | identifier-query | https://crawler.example/keys?v=2 | https://crawler.example/keys?v=2 | https://crawler.example/keys |

      @should
      Examples: A verifier may normalize only when it compares, and draft -01 has no fragment
        | id                  | url                               | fetched                        | identifier                   |
        | identifier-escaped  | https://Crawler.example/%6beys    | https://crawler.example/%6beys | https://crawler.example/keys |
        | identifier-fragment | https://crawler.example/keys#main | https://crawler.example/keys   | https://crawler.example/keys |

    @id:identifier-root @should
    Scenario: A set that the home page serves does not get the name of the host's directory
      Given the target is not "draft-01"
      And "https://crawler.example/?user=mallory" publishes the key "crawler"
      And its agent is the key set at `https://crawler.example?user=mallory`
      When it is presented
      Then it is accepted under the identifier "https://crawler.example/", if the target is "permissive"

  @needs:discovery @on:adapter
  Rule: Any status but 200 is a failure, and no redirect is followed

    Scenario Outline: A set that comes with status <status> is not used
      Compare the status with 200, and turn redirects off in the HTTP client.
      Given "https://crawler.example/moved" publishes the key "crawler"
      And "https://crawler.example" publishes the key "crawler"
      And it does so with status <status>
      And it does so with the header `Location: https://crawler.example/moved`
      When it is presented
      Then it is refused (unknown-key)
      Examples:
        | id         | status |
        | status-203 | 203    |
        | status-301 | 301    |
        | status-307 | 307    |
        | status-404 | 404    |

  @needs:discovery,clock @on:adapter
  Rule: A fetched set replaces the last one, and a failed fetch does not

    Background:
      Given "https://crawler.example" publishes the key "crawler"
      When it is presented
      Then it is accepted

    @id:key-removed
    Scenario: A key stops verifying once a set without it has been fetched
      Replace the cached set. To merge into it keeps revoked keys for ever.
      When "https://crawler.example" publishes the key "crawler-next"
      And 90000 seconds pass
      And a valid request
      And it is signed by the key "crawler-next" for "https://crawler.example"
      And it is presented
      Then it is accepted, if the target is "permissive"
      Given a valid request
      And it is signed by the key "crawler" for "https://crawler.example"
      When it is presented
      Then it is refused (unknown-key)

    Scenario Outline: <claim>
      A set's lifetime bounds how long a removed key verifies. Fetch an expired set again, and take an empty one for an answer.
      When "https://crawler.example" serves `{"keys":[<keys>]}`
      And 90000 seconds pass
      And a valid request
      And it is signed by the key "crawler" for "https://crawler.example"
      And it is presented
      Then it is refused, or accepted as "https://crawler.example"
      Given 60 seconds pass
      And a valid request
      And it is signed by the key "crawler" for "https://crawler.example"
      When it is presented
      Then it is refused (unknown-key)
      Examples: A verifier that refreshes in the background may serve one more request from the old set
        | id        | claim                                      | keys                 |
        | refreshed | A set is fetched again once it has expired | {{jwk:crawler-next}} |
        | emptied   | An empty set replaces the last one         |                      |

    @id:survives-an-outage @should
    Scenario: A fresh set outlasts a failed fetch
      Cache a set for as long as its response says, and leave it in place when a fetch fails.
      When "https://crawler.example" serves `Try later`
      And it does so with status 503
      And 45 seconds pass
      And a valid request
      And it is signed by the key "stranger" for "https://crawler.example"
      And it is presented
      Then it is refused (unknown-key)
      Given a valid request
      And it is signed by the key "crawler" for "https://crawler.example"
      When it is presented
      Then it is accepted

    @id:survives-a-non-set @should
    Scenario: A fresh set outlasts a response that is no JWK Set
      JSON without "keys" is a failed fetch, not an empty set.
      When "https://crawler.example" serves `{"error":"try later"}`
      And 45 seconds pass
      And a valid request
      And it is signed by the key "stranger" for "https://crawler.example"
      And it is presented
      Then it is refused (unknown-key)
      Given a valid request
      And it is signed by the key "crawler" for "https://crawler.example"
      When it is presented
      Then it is accepted

  @should @on:gate
  Rule: A gate does not fetch from loopback
    The sender chooses the URL. Check each address that its host resolves to, at the moment of connecting.

    Scenario Outline: An agent at <host> is not fetched
      Given its agent is `https://<host>:{trap}`
      When it is presented
      Then it is refused without a connection to that address
      Examples:
        | id               | host      |
        | loopback-address | 127.0.0.1 |
        | loopback-name    | localhost |
