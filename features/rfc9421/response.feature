Feature: Responses, and the requests that they answer

  Background:
    Given the request `POST /orders?id=7` to `https://shop.example`
    And the header `Example: a=1,b=2` `Asked: yes`
    And "example" is known to be a Structured Field Dictionary

  @RFC9421-2.2.9
  Rule: @status is the three digits of a response's status
    Scenario Outline: <claim>
      Given a response with status 404
      And the signer covers `"@status": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id             | claim                                     | value | verdict |
        | status         | An error status is covered like any other | 404   | valid   |
        | status-changed | A changed status is noticed               | 200   | invalid |

    Scenario Outline: A request has no status, not even <what>
      Given the signer covers `"@status": <value>`
      When the message is verified
      Then there is no signature base
      Examples:
        | id                      | what          | value |
        | status-on-request-empty | an empty one  |       |
        | status-on-request-zero  | zero          | 0     |
        | status-on-request-200   | the usual one | 200   |

  @RFC9421-2.4
  Rule: With req, a response covers a component of its request
    The parameter alone decides which message a component comes from. Never fall back to the other.

    Scenario Outline: <claim>
      Given a response with status 201
      And the header `Example: a=3` `Answered: yes`
      And the signer covers <covered>
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                | claim                                    | covered                                                                      | verdict |
        | req-both          | One name is covered in both messages     | `"example": a=3` `"example";req: a=1,b=2`                                    | valid   |
        | req-uri           | The request's URI is covered             | `"@target-uri";req: https://shop.example/orders?id=7` `"@scheme";req: https` | valid   |
        | req-query-param   | A query parameter is covered             | `"@query-param";name="id";req: 7`                                            | valid   |
        | req-key           | A member is covered in both messages     | `"example";key="a": 3` `"example";key="a";req: 1`                            | valid   |
        | req-first         | Parameters keep the order they came in   | `"example";req;key="b": 2`                                                   | valid   |
        | req-ignored       | The parameter is not ignored             | `"example";req: a=3`                                                         | invalid |
        | req-other-request | A response to another request is noticed | `"@status": 201` `"@path";req: /refunds`                                     | invalid |

    Scenario Outline: <claim>
      Given a response with status 201
      And the header `Answered: yes`
      And the signer covers <covered>
      When the message is verified
      Then there is no signature base
      Examples:
        | id                  | claim                                                    | covered                                               |
        | method-without-req  | A response has no method of its own                      | `"@method": POST`                                     |
        | method-as-empty     | A response does not have an empty method                 | `"@method": `                                         |
        | field-without-req   | The request's field does not stand in for the response's | `"asked": yes`                                        |
        | req-absent-field    | The response's field does not stand in for the request's | `"answered";req: yes`                                 |
        | req-status          | The request has no status                                | `"@status";req: 201`                                  |
        | req-reordered-twice | Reordered parameters make no new component               | `"example";req;key="a": 1` `"example";key="a";req: 1` |

    @id:req-unknown-request @should @must-stop
    Scenario: A response whose request is not known has no base with req
      Given a response with status 201
      And its request is not known
      And the signer covers `"@method";req: POST`
      When the message is verified
      Then there is no signature base

    Scenario Outline: A request cannot use req on <what>
      Given the signer covers <covered>
      When the message is verified
      Then there is no signature base
      Examples:
        | id                     | what                | covered               |
        | req-on-request-derived | a derived component | `"@method";req: POST` |
        | req-on-request-field   | a field             | `"asked";req: yes`    |
