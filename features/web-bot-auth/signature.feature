Feature: The signature
  A valid request is GET https://shop.example/items?sku=42, signed five seconds ago for one minute by a key of
  https://agent.example. It covers the method, the authority, the path, the target URI and the agent, and has a nonce.
  A reason in parentheses is the one that @agentsig/core gives, and binds no other target.

  Background:
    Given a valid request

  @WBA-SIGNATURE
  Rule: A request is verified over the bytes that were signed

    @id:plainest
    Scenario: The plainest valid request is accepted
      When it is presented
      Then it is accepted

    @id:target-uri @needs:no-target-uri
    Scenario: The target URI is the whole URL
      A server is handed only the path and the query. Put the scheme and the authority before them.
      Given it also covers `"@query"`
      When it is presented
      Then it is accepted

    Scenario Outline: A request for <url> is accepted
      The target URI, its port and its path go into the signature base as they arrived. Do not decode, sort or rebuild them.
      Given its URL is `<url>`
      When it is presented
      Then it is accepted
      Examples:
        | id             | url                                                  |
        | root           | https://shop.example/                                |
        | escapes        | https://shop.example/a%2Fb/%7e?q=a%20b+c             |
        | unsorted-query | https://shop.example/Items/?z=1&a=2&z=&a             |
        | other-port     | https://shop.example:8443/items?sku=42               |
        | url-in-query   | https://shop.example/login?next=http://shop.example/ |

    @id:apostrophe @should
    Scenario: A request with an apostrophe in its query is accepted
      JavaScript's URL and Request write it as %27. Take the target as it arrived, if the platform keeps it.
      Given its URL is `https://shop.example/items?name=o'brien`
      When it is presented
      Then it is accepted

    @id:double-slash @on:adapter
    Scenario: A request with an empty segment in its path is accepted
      The path goes into the signature base as it arrived. Do not clean it first.
      Given its URL is `https://shop.example/items//42`
      When it is presented
      Then it is accepted

    Scenario Outline: A signature that also covers <component> of <url> is accepted
      "@scheme" has no colon. "@query" begins with a question mark, even when there is no query.
      "@request-target" is the path and the query.
      Given the target is not "no-target-uri"
      And its URL is `<url>`
      And it also covers `"<component>"`
      When it is presented
      Then it is accepted
      Examples:
        | id             | component       | url                               |
        | scheme         | @scheme         | https://shop.example/items?sku=42 |
        | query          | @query          | https://shop.example/items?sku=42 |
        | no-query       | @query          | https://shop.example/items        |
        | request-target | @request-target | https://shop.example/items?sku=42 |

    @id:spaced-input
    Scenario: Signature-Input may gain spaces on the way
      The last line of the base is the parsed member, serialized again. It is not the text that arrived.
      Given after signing, `"@method" ` in its Signature-Input becomes ` "@method"  `
      And after signing, `;tag=` in its Signature-Input becomes `; tag=`
      When it is presented
      Then it is accepted

    @id:https-on-port-80
    Scenario: A request for https on port 80 is accepted
      The authority omits only its own scheme's default port. For https, that is not 80.
      Given the target is not "cleartext"
      And its URL is `https://shop.example:80/items?sku=42`
      When it is presented
      Then it is accepted

    @id:delete
    Scenario: A DELETE is accepted
      Given its method is `DELETE`
      When it is presented
      Then it is accepted

    @id:any-label
    Scenario: The label is the signer's choice
      Given its label is `crawler-2.b`
      When it is presented
      Then it is accepted

    @id:covered-field
    Scenario: A covered field counts with all its lines
      Find a field in any letter case. Join its lines with a comma and a space, and change nothing inside them.
      Given it has the header `Accept: text/html;q=0.9`
      And it has the header `Accept: application/json,  */*`
      And it also covers `"accept"`
      When it is presented
      Then it is accepted

    @id:uncovered-field-added
    Scenario: A field that is not covered may be added on the way
      Given after signing, its Via becomes `1.1 proxy.example`
      When it is presented
      Then it is accepted

  @WBA-SIGNATURE
  Rule: Nothing that is covered can change

    Scenario Outline: A request whose <part> was changed to hold <new> is refused
      Build the base from the request that arrived, with every component and every parameter of Signature-Input.
      Given after signing, `<old>` in its <part> becomes `<new>`
      When it is presented
      Then it is refused (signature-mismatch)
      Examples:
        | id            | part            | old          | new              |
        | moved-method  | method          | GET          | DELETE           |
        | moved-host    | URL             | shop.example | api.shop.example |
        | moved-path    | URL             | /items       | /Items           |
        | moved-query   | URL             | sku=42       | sku=43           |
        | later-expiry  | Signature-Input | {now+55}     | {now+56}         |
        | added-param   | Signature-Input | ;tag=        | ;x=1;tag=        |
        | less-coverage | Signature-Input | "@path" "    | "                |

    Scenario Outline: A signature of the authority alone is not good at <authority>
      The authority holds the port, unless that is the default of the request's own scheme.
      Given the target is not "cleartext"
      And it covers `"@authority" {agent}`
      And after signing, `shop.example` in its URL becomes `<authority>`
      When it is presented
      Then it is refused
      Examples:
        | id                | authority         |
        | authority-host    | api.shop.example  |
        | authority-port    | shop.example:8443 |
        | authority-port-80 | shop.example:80   |

    @id:moved-after-acceptance
    Scenario: A signature that was accepted is not good for another request
      A cache of good signatures must be keyed by the whole signature base, not by the signature alone.
      When it is presented
      Then it is accepted
      When after signing, `sku=42` in its URL becomes `sku=43`
      And it is presented
      Then it is refused (signature-mismatch)

    @id:covered-field-repeated
    Scenario: A second line of a covered field is noticed
      Put every line of the field into the base, not only the first or the last.
      Given it has the header `Accept: text/html`
      And it also covers `"accept"`
      And after signing, its Accept is given again as `application/json`
      When it is presented
      Then it is refused (signature-mismatch)

    Scenario Outline: A signature that is <forgery> is refused
      Verify all of the bytes, wait for the answer, and refuse if the check throws.
      Given its signature is "<forgery>"
      When it is presented
      Then it is refused (signature-mismatch)
      Examples:
        | id          | forgery                  |
        | flipped-bit | flipped in its first bit |
        | short       | one byte short           |
        | long        | one byte long            |
        | empty       | empty                    |
        | zeros       | all zeros                |

  @WBA-FIELDS
  Rule: Signature and Signature-Input are Dictionaries with the same labels

    @id:unsigned
    Scenario: A request that only names an agent is refused
      Given after signing, its Signature is removed
      And after signing, its Signature-Input is removed
      When it is presented
      Then it is refused (no-signature)

    Scenario Outline: A request without <field> is refused
      Given after signing, its <field> is removed
      When it is presented
      Then it is refused (malformed-signature)
      Examples:
        | id           | field           |
        | no-signature | Signature       |
        | no-input     | Signature-Input |

    Scenario Outline: A request whose <field> has <fault> is refused
      Parse the whole field as a Structured Field Dictionary, and refuse if that fails. Of two parameters with one name, the last counts.
      Given after signing, `<old>` in its <field> becomes `<new>`
      When it is presented
      Then it is refused (malformed-signature)
      Examples:
        | id             | field           | fault                 | old            | new                    |
        | other-label    | Signature       | another label         | sig1=          | sig2=                  |
        | not-bytes      | Signature       | no Byte Sequence      | =:             | =                      |
        | unclosed-list  | Signature-Input | an unclosed list      | );             | ;                      |
        | trailing-comma | Signature-Input | a trailing comma      | "web-bot-auth" | "web-bot-auth",        |
        | trailing-text  | Signature-Input | text after its member | "web-bot-auth" | "web-bot-auth" x       |
        | second-expires | Signature-Input | a second expires      | ;tag=          | ;expires={now+56};tag= |

  @WBA-FIELDS
  Rule: A signature that has no base is refused

    Scenario Outline: A signature that covers <fault> is refused
      RFC 9421 makes this an error. Stop at such a component: do not give it an empty value, or ignore its parameter.
      Given it also covers `<component>`
      When it is presented
      Then it is refused (<reason>)
      Examples:
        | id                          | fault                                 | component          | reason                |
        | absent-field                | an absent field                       | "x-absent"         | insufficient-coverage |
        | repeated-component          | a component twice                     | "@authority"       | malformed-signature   |
        | unknown-component           | an unknown component                  | "@unheard-of"      | unsupported-profile   |
        | unknown-component-parameter | a component with an unknown parameter | "@path";unheard-of | unsupported-profile   |

  @WBA-TLS @should @on:adapter
  Rule: A site refuses signatures that travel in the clear

    @id:cleartext
    Scenario: A request for an http URL is refused
      Given the target is not "agentsig"
      And its URL is `http://shop.example/items`
      When it is presented
      Then it is refused

  @WBA-RESULT @should
  Rule: A verifier that names a status keeps them apart

    @id:status-unverified
    Scenario: An unknown key leaves a request unverified, not invalid
      Given it is signed by the key "stranger"
      When it is presented
      Then it is refused, and called unverified

    @id:status-invalid
    Scenario: A wrong signature makes a request invalid
      Given its signature is "flipped in its first bit"
      When it is presented
      Then it is refused, and called invalid

    @id:status-unsigned
    Scenario: A request without the three fields is unsigned
      Given it has no Signature-Agent
      And after signing, its Signature is removed
      And after signing, its Signature-Input is removed
      When it is presented
      Then it is refused, and called unsigned

  @WBA-RESULT @should @needs:draft-01 @on:gate
  Rule: Under draft -01 a gate that wants a signature asks for one

    @id:accept-signature
    Scenario: The refusal of an unsigned request has Accept-Signature
      Given it has no Signature-Agent
      And after signing, its Signature is removed
      And after signing, its Signature-Input is removed
      When it is presented
      Then it is refused with a request for a signature

  @WBA-RESULT @should @on:gate
  Rule: Under draft -00 a gate asks for a signature with status 403

    @id:accept-signature-status
    Scenario: A refusal that has Accept-Signature has the status 403
      Given the target is not "draft-01"
      And it has no Signature-Agent
      And after signing, its Signature is removed
      And after signing, its Signature-Input is removed
      When it is presented
      Then it is refused, with status 403 if it asks for a signature
