Feature: The request that arrives is the one that was signed
  These run under every profile. What is sent stays a request that the application takes, and only
  the signer saw another. {old} is what the valid request has.

  @RFC9421-2.5
  Rule: A covered part of the request cannot be changed
    Build the base from the request as it arrived: its own method, Host, and target with nothing decoded or left out.

    Scenario Outline: Under <component>, a signature for <what> is refused
      Given a valid request
      And the signer also covers "<component>"
      But the signer saw the <part> as `<seen>`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id                  | component       | what                 | part          | seen          |
        | method              | @method         | another method       | method        | TRACE         |
        | uri-path            | @target-uri     | another path         | path          | /other        |
        | uri-longer-path     | @target-uri     | a longer path        | path          | {old}/1       |
        | uri-slash           | @target-uri     | one more slash       | path          | {old}/        |
        | uri-dot-segments    | @target-uri     | a path with dots     | path          | /x/..{old}    |
        | uri-query           | @target-uri     | another query        | query         | {old}&admin=1 |
        | uri-host            | @target-uri     | another host         | header "Host" | other.invalid |
        | uri-subdomain       | @target-uri     | a subdomain          | header "Host" | www.{old}     |
        | uri-port            | @target-uri     | another port         | header "Host" | {old}:8443    |
        | uri-scheme          | @target-uri     | another scheme       | scheme        | ftp           |
        | path                | @path           | another path         | path          | /other        |
        | path-longer         | @path           | a longer path        | path          | {old}/1       |
        | path-slash          | @path           | one more slash       | path          | {old}/        |
        | query               | @query          | another query        | query         | {old}&admin=1 |
        | authority           | @authority      | another host         | header "Host" | other.invalid |
        | authority-subdomain | @authority      | a subdomain          | header "Host" | www.{old}     |
        | authority-port      | @authority      | another port         | header "Host" | {old}:8443    |
        | scheme              | @scheme         | another scheme       | scheme        | ftp           |
        | request-target      | @request-target | another path         | path          | /other        |

    @id:other-scheme
    Scenario: A signature for plain HTTP does not pass for https, or the reverse
      Given a valid request
      And the signer also covers "@target-uri"
      But the signer takes http for https or the reverse
      When the message is verified
      Then the signature is invalid

  @RFC9421-2.5
  Rule: Order is the signer's to choose
    Take the order of components and parameters from Signature-Input, and find each header by its name.

    Scenario Outline: The <what> may come in any order
      Given a valid request
      But the <what> are in reverse order
      When the message is verified
      Then the signature is valid
      Examples:
        | id               | what       |
        | component-order  | components |
        | parameter-order  | parameters |
        | header-order     | headers    |

    @id:uncovered-header
    Scenario: A header that a proxy has added changes nothing
      Given a valid request
      But after signing, the header "Via" is `1.1 proxy`
      When the message is verified
      Then the signature is valid

  @RFC9421-2.2.7 @should @needs:any-query
  Rule: The query is signed as it is sent
    A URL parser escapes some characters and decodes others. Take the target from the request line.

    Scenario Outline: A query may hold <what>
      Given a valid request
      But the query is `{old}&x=<text>`
      When the message is verified
      Then the signature is valid
      Examples:
        | id               | what              | text         |
        | query-escapes    | percent-escapes   | a%20b%2f%25  |
        | query-plus       | a plus sign       | a+b          |
        | query-apostrophe | an apostrophe     | o'clock      |
        | query-url        | a URL             | https://a/?b |

  @RFC9421-3.2.1 @hardening @on:gate
  Rule: A server accepts only what was signed for itself
    Host is the caller's to choose. Compare it with your own origins, or a request that was signed for any other server counts here too.

    @id:other-origin
    Scenario: A request for another host is refused
      Given a valid request
      But the header "Host" is `other.invalid`
      When the message is verified
      Then the signature is invalid
