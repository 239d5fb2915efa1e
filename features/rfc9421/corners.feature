Feature: Corners in which libraries build another base

  @RFC9421-2.2.5
  Rule: A target that ends in a question mark keeps it
    A URL parser gives the same empty query with the question mark as without. Take the target from the request line.

    Scenario Outline: <claim>
      Given the request `GET /stock?` to `https://shop.example`
      And the signer covers `"<name>": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                | claim                                         | name            | value                       | verdict |
        | bare-mark-target  | The request target keeps a bare question mark | @request-target | /stock?                     | valid   |
        | bare-mark-uri     | The target URI keeps a bare question mark     | @target-uri     | https://shop.example/stock? | valid   |
        | bare-mark-dropped | A question mark that was added is noticed     | @request-target | /stock                      | invalid |

  @RFC9421-2.5
  Rule: Only what is covered has to be understood
    Parse the query only for @query-param.

    @id:uncovered-semicolon
    Scenario: A semicolon in a query that is not covered changes nothing
      Given the request `GET /stock?a=1;b=2` to `https://shop.example`
      And the signer covers `"@method": GET` `"@path": /stock`
      When the message is verified
      Then the signature is valid

  @RFC9421-2.1.1
  Rule: Zero has no sign
    RFC 8941, section 4.1.5, writes a minus only before a number that is less than zero.

    @id:negative-zero
    Scenario: A Decimal that was sent as minus zero is written as zero
      Given the request `GET /stock` to `https://shop.example`
      And the header `Example: a=-0.0`
      And "example" is known to be a Structured Field Dictionary
      And the signer covers `"example";sf: a=0.0`
      When the message is verified
      Then the signature is valid
