Feature: Derived components of a request

  @RFC9421-2.2.1
  Rule: @method is the method as sent
    Methods are case-sensitive: do not uppercase them.

    Scenario Outline: <claim>
      Given the request `<method> /stock` to `https://shop.example`
      And the signer covers `"@method": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                | claim                            | method | value | verdict |
        | method-case       | The method keeps its letter case | Purge  | Purge | valid   |
        | method-uppercased | The method is not uppercased     | Purge  | PURGE | invalid |
        | method-changed    | A changed method is noticed      | DELETE | GET   | invalid |

  @RFC9421-2.2.2
  Rule: @target-uri is the whole target URI
    Scenario Outline: <claim>
      Given the request `GET <target>` to `<origin>`
      And the signer covers `"@target-uri": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                 | claim                                | origin                   | target                   | value                                | verdict |
        | uri-port           | It has the scheme and port in use    | http://shop.example:8080 | /a                       | http://shop.example:8080/a           | valid   |
        | uri-escapes        | It keeps percent-escapes             | https://shop.example     | /a%2Fb%20c?d=%26         | https://shop.example/a%2Fb%20c?d=%26 | valid   |
        | uri-absolute       | An absolute target is the URI itself | https://shop.example     | https://shop.example/a?b | https://shop.example/a?b             | valid   |
        | uri-query-added    | An added query is noticed            | https://shop.example     | /a?admin=1               | https://shop.example/a               | invalid |
        | uri-scheme-changed | A changed scheme is noticed          | http://shop.example      | /a                       | https://shop.example/a               | invalid |

  @RFC9421-2.2.3
  Rule: @authority has a lowercase host, and a port unless it is the scheme's default
    Drop 443 only for https and 80 only for http.

    Scenario Outline: <claim>
      Given the request `GET /stock` to `<origin>`
      And the signer covers `"@authority": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                      | claim                                             | origin                       | value                | verdict |
        | authority-case          | The host is lowercased                            | https://SHOP.Example         | shop.example         | valid   |
        | authority-https-443     | Port 443 is dropped for https                     | https://shop.example:443     | shop.example         | valid   |
        | authority-http-80       | Port 80 is dropped for http                       | http://shop.example:80       | shop.example         | valid   |
        | authority-http-443      | Port 443 is kept for http                         | http://shop.example:443      | shop.example:443     | valid   |
        | authority-https-80      | Port 80 is kept for https                         | https://shop.example:80      | shop.example:80      | valid   |
        | authority-other-port    | Another port is kept, once                        | https://shop.example:8443    | shop.example:8443    | valid   |
        | authority-ipv6          | An IPv6 address keeps its brackets                | https://[2001:db8::443]:8443 | [2001:db8::443]:8443 | valid   |
        | authority-ipv6-443      | An IPv6 address keeps its brackets without a port | https://[2001:db8::1]:443    | [2001:db8::1]        | valid   |
        | authority-port-added    | An added port is noticed                          | https://shop.example:8443    | shop.example         | invalid |
        | authority-port-80-added | Port 80 added to https is noticed                 | https://shop.example:80      | shop.example         | invalid |

      @should
      Examples: RFC 3986 drops an empty port, and RFC 9421 does not mention it
        | id                   | claim                    | origin                | value        | verdict |
        | authority-empty-port | An empty port is dropped | https://shop.example: | shop.example | valid   |

    @id:authority-absolute
    Scenario: An absolute target gives the authority, whatever Host says
      Given the request `GET https://shop.example/stock` to `https://proxy.example`
      And the signer covers `"@authority": shop.example`
      When the message is verified
      Then the signature is valid

    @id:host-field @should
    Scenario: The Host field, unlike @authority, is not normalized
      Section 2.2.3 advises signers to cover @authority instead, so a verifier may refuse this. To read it, take Host as it arrived.
      Given the request `GET /stock` to `https://SHOP.example:443`
      And the signer covers `"host": SHOP.example:443`
      When the message is verified
      Then the signature is valid

  @RFC9421-2.2.4
  Rule: @scheme is the lowercase scheme of the target URI
    Scenario Outline: <claim>
      Given the request `GET <target>` to `<origin>`
      And the signer covers `"@scheme": https`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id             | claim                              | origin               | target                     | verdict |
        | scheme-case    | The scheme is lowercased           | https://shop.example | HTTPS://shop.example/stock | valid   |
        | scheme-changed | Plain HTTP does not pass for https | http://shop.example  | /stock                     | invalid |

  @RFC9421-2.2.5
  Rule: @request-target is the target on the request line
    Take it from the request line. A parsed URL has lost its form and its escapes.

    Scenario Outline: <claim>
      Given the request `GET <target>` to `https://shop.example`
      And the signer covers `"@request-target": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                 | claim                                                 | target           | value            | verdict |
        | target-escapes     | It keeps percent-escapes                              | /a%20b%2Fc?d=%20 | /a%20b%2Fc?d=%20 | valid   |
        | target-no-query    | It has no question mark without a query               | /a               | /a               | valid   |
        | target-decoded     | An escaped slash does not pass for a slash            | /a%2Fb           | /a/b             | invalid |
        | target-with-method | It does not start with the method, as in older drafts | /a               | get /a           | invalid |

  @RFC9421-2.2.6
  Rule: @path is the path without its query, undecoded, and a slash if empty
    URL parsers decode escapes and remove dot segments. Cut the target at its first question mark instead.

    Scenario Outline: <claim>
      Given the request `GET <target>` to `https://shop.example`
      And the signer covers `"@path": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                       | claim                                         | target                    | value               | verdict |
        | path-empty               | An empty path is a slash                      | https://shop.example?a=/b | /                   | valid   |
        | path-escapes             | Percent-escapes are kept                      | /green%20tea%2F1%25       | /green%20tea%2F1%25 | valid   |
        | path-escape-case         | An escape keeps its letter case               | /a%2fb%c3%a9              | /a%2fb%c3%a9        | valid   |
        | path-as-sent             | Case, parameters and slashes are kept         | /Stock;v=1//a+b/          | /Stock;v=1//a+b/    | valid   |
        | path-leading-slashes     | Two leading slashes do not start an authority | //stock/a                 | //stock/a           | valid   |
        | path-first-question-mark | The path ends at the first question mark      | /a?b?c                    | /a                  | valid   |
        | path-decoded             | An escaped slash does not pass for a slash    | /a%2Fb                    | /a/b                | invalid |
        | path-slash-added         | An added slash is noticed                     | /a/                       | /a                  | invalid |

      @should
      Examples: The RFC compares paths as simple strings, but does not mention dot segments
        | id                | claim                 | target      | value       | verdict |
        | path-dot-segments | Dot segments are kept | /a/./b/../c | /a/./b/../c | valid   |

  @RFC9421-2.2.7
  Rule: @query is a question mark and the query, undecoded
    URL parsers escape some characters and drop an empty query. Cut the target at its first question mark instead.

    Scenario Outline: <claim>
      Given the request `GET <target>` to `https://shop.example`
      And the signer covers `"@query": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                    | claim                                               | target             | value            | verdict |
        | query-empty           | An empty query is a question mark                   | /a?                | ?                | valid   |
        | query-order           | Order and repeats are kept                          | /a?b=2&a=1&&b=1    | ?b=2&a=1&&b=1    | valid   |
        | query-escapes         | Escapes and plus signs are kept                     | /a?b=c+d%20e%2f%25 | ?b=c+d%20e%2f%25 | valid   |
        | query-apostrophe      | An apostrophe is not escaped                        | /a?b=o'clock       | ?b=o'clock       | valid   |
        | query-semicolon       | A semicolon is an ordinary character                | /a?b=1;c=2         | ?b=1;c=2         | valid   |
        | query-question-mark   | A second question mark is part of the query         | /a?b=/c?d          | ?b=/c?d          | valid   |
        | query-added           | A query added to a request that had none is noticed | /a?admin=1         | ?                | invalid |
        | query-absent-as-empty | An absent query is not the empty string             | /a                 |                  | invalid |
