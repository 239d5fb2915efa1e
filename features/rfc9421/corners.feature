Feature: Rare messages for which libraries build another base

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

    @id:uncovered-semicolon @should
    Scenario: A semicolon in a query that is not covered changes nothing
      Parsers differ on such a query, so a verifier may refuse it, at the cost of a good request. Parse the query only for @query-param.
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

    @id:negative-zero-within
    Scenario: Every minus zero in a List loses its sign, and nothing else changes
      Given the request `GET /stock` to `https://shop.example`
      And the header `Example: -1.5;a=-0.0, (-0.0 "-0.0");b=-0.0, 7`
      And "example" is known to be a Structured Field List
      And the signer covers `"example";sf: -1.5;a=0.0, (0.0 "-0.0");b=0.0, 7`
      When the message is verified
      Then the signature is valid

  @RFC9421-2.2.2 @should
  Rule: The target URI of a CONNECT has the connection's scheme
    RFC 9112, section 3.3, builds it from the scheme and the authority.

    @id:connect-uri
    Scenario: The target URI of a CONNECT is not its request target
      Given the request `CONNECT shop.example:8443` to `https://shop.example:8443`
      And the signer covers `"@target-uri": https://shop.example:8443`
      When the message is verified
      Then the signature is valid

  @RFC9421-2.5 @should
  Rule: A request that HTTP forbids does not pass for another
    Most servers refuse these first. Where one does not, text that is joined or left out gives two requests one base.

    Scenario Outline: <claim>
      Given the request `GET <target>` to `https://<host>`
      And the signer covers <covered>
      When the message is verified
      Then the signature is invalid
      Examples:
        | id            | claim                                   | target   | host               | covered                                       |
        | fragment      | A fragment is no part of the path       | /a#b     | shop.example       | `"@path": /a#b`                               |
        | tab-in-target | A derived value holds no tab            | /a{TAB}b | shop.example       | `"@path": /a{TAB}b`                           |
        | no-host       | An empty Host is no authority           | /a       |                    | `"@authority": `                              |
        | path-in-host  | A Host cannot supply a part of the path | /a       | shop.example/admin | `"@target-uri": https://shop.example/admin/a` |

    @id:two-hosts
    Scenario: Two Host fields are not run together
      Given the request `GET /stock` to `https://shop.ex`
      And the header `Host: ample`
      And the signer covers `"@authority": shop.example`
      When the message is verified
      Then the signature is invalid

  @RFC9421-2.1.1 @should
  Rule: A Byte Sequence that has no padding is read, and written with it
    RFC 8941, section 4.2.7, asks parsers not to fail on missing padding.

    @id:unpadded-bytes
    Scenario: Padding is added to Byte Sequences, and to nothing else
      Given the request `GET /stock` to `https://shop.example`
      And the header `Example: :AQ:, :AQI:, :AQID:, ":AQ:", a:AQ:`
      And "example" is known to be a Structured Field List
      And the signer covers `"example";sf: :AQ==:, :AQI=:, :AQID:, ":AQ:", a:AQ:`
      When the message is verified
      Then the signature is valid
