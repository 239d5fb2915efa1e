@WBA-PROOF @needs:discovery,proof @on:adapter
Feature: The signed directory
  A verifier may use the keys that it fetches without any proof. These cases bind one that declares "proof", at a site
  that asks for it. Once a key signs a response, steps speak of that signature until the request is presented.

  Background:
    Given the site fetches keys from any agent
    And the site uses only keys that have signed their directory
    And a valid request
    And it is signed by the key "crawler" for "https://crawler.example"
    And "https://crawler.example" publishes the key "crawler"

  Rule: A key counts if it has itself signed the response that lists it

    @id:signed
    Scenario: A key that has signed its directory is accepted
      Given the key "crawler" signs that response
      When it is presented
      Then it is accepted

    @id:covers-more
    Scenario: A signature may cover the response's status too
      Given the key "crawler" signs that response
      And it also covers `"@status"`
      When it is presented
      Then it is accepted, if the target is "permissive"

    @id:not-a-set
    Scenario: A signed response that is no JWK Set lists no key
      Given "https://crawler.example" serves `{{jwk:crawler}}`
      And the key "crawler" signs that response
      When it is presented
      Then it is refused

    @id:unsigned
    Scenario: A key in an unsigned directory is refused
      When it is presented
      Then it is refused

    @id:signed-by-a-sibling
    Scenario: One key's signature does not prove another key of the set
      Anyone can list another's public key beside their own.
      Given "https://crawler.example" serves `{"keys":[{{jwk:spare}},{{jwk:crawler}}]}`
      And the key "spare" signs that response
      When it is presented
      Then it is refused

    @id:borrowed-keyid
    Scenario: A stranger's signature under the key's keyid proves nothing
      Given the key "stranger" signs that response
      And its parameter keyid is `"{keyid:crawler}"`
      When it is presented
      Then it is refused

  Rule: The signature binds the set to the host that serves it

    @id:another-host
    Scenario: A response that was signed for another host proves nothing
      Given the key "crawler" signs that response
      And its agent is `https://famous.example`
      When it is presented
      Then it is refused

    @id:another-body
    Scenario: A signature of another body proves nothing
      Compare Content-Digest with the body.
      Given the key "crawler" signs that response, when its body was `{"keys":[]}`
      When it is presented
      Then it is refused

    Scenario Outline: A signature that does not cover <what> proves nothing
      Given the key "crawler" signs that response
      And it covers `<components>`
      When it is presented
      Then it is refused
      Examples:
        | id           | what       | components       |
        | no-authority | the host   | "content-digest" |
        | no-digest    | the digest | "@authority";req |

  Rule: The signature has the directory's tag, and is in force

    Scenario Outline: A signature <what> proves nothing
      Given the key "crawler" signs that response
      And <change>
      When it is presented
      Then it is refused
      Examples:
        | id          | what                      | change                                       |
        | request-tag | with the tag of a request | its parameter tag is `"web-bot-auth"`        |
        | no-expires  | without expires           | it has no parameter expires                  |
        | expired     | that has expired          | it holds from -1200 to -600 seconds from now |
        | future      | from the future           | it holds from 600 to 1200 seconds from now   |
