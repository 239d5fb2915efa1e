@GTP-011
Feature: The signature
  The driver signs the method, the path, each GTP field that is present, and three parameters.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @promised
  Rule: The signature covers every GTP field
    The base has a line for each of the ten fields that is present, with its value exactly as received.

    @id:changed
    Scenario Outline: A change to <field> after signing is refused
      Given it has all ten fields
      And after signing, <field> becomes `<value>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id            | field             | value           |
        | turn          | gtp-turn          | {value}; note=x |
        | driver        | gtp-driver        | {value}; note=x |
        | principal     | gtp-principal     | {value}; note=x |
        | session       | gtp-session       | {value}; note=x |
        | capability    | gtp-capability    | {value}; note=x |
        | authority     | gtp-authority     | budget-left=11  |
        | intent        | gtp-intent        | {value}; note=x |
        | reversibility | gtp-reversibility | {value}; note=x |
        | commit        | gtp-commit        | mode=pause      |

    @id:changed-version
    Scenario: A change to gtp-version after signing is refused
      Given after signing, gtp-version becomes `0.40`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400

    @id:removed
    Scenario Outline: The removal of <field> after signing is refused
      Given it has all ten fields
      And after signing, <field> is removed
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id            | field             | outcome                                                                 |
        | version       | gtp-version       | is refused with 401 under GTP-011                                       |
        | turn          | gtp-turn          | is refused with 401 under GTP-011                                       |
        | driver        | gtp-driver        | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |
        | principal     | gtp-principal     | is refused with 401 under GTP-011                                       |
        | session       | gtp-session       | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |
        | capability    | gtp-capability    | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |
        | authority     | gtp-authority     | is refused with 401 under GTP-011                                       |
        | intent        | gtp-intent        | is refused with 401 under GTP-011                                       |
        | reversibility | gtp-reversibility | is refused with 401 under GTP-011                                       |
        | commit        | gtp-commit        | is refused with 401 under GTP-011                                       |

    @id:added
    Scenario Outline: The addition of <field> after signing is refused
      Given it has no gtp-version
      And it has no gtp-turn
      And after signing, <field> becomes `<value>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id            | field             | value            |
        | version       | gtp-version       | 0.4              |
        | turn          | gtp-turn          | id="t1"          |
        | principal     | gtp-principal     | sub="owner@shop" |
        | authority     | gtp-authority     | budget-left=10   |
        | intent        | gtp-intent        | present=true     |
        | reversibility | gtp-reversibility | class=reversible |
        | commit        | gtp-commit        | mode=auto        |

    @id:checked-for-every-turn
    Scenario Outline: A forged signature is refused on <what>
      Given a valid turn from "<driver>" that uses "<slug>"
      And after signing, the signature is "changed in its first bit"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id           | what                  | driver | slug            |
        | write        | a write               | clerk  | cart.add        |
        | irreversible | an irreversible write | clerk  | refund.send     |
        | human        | a human's model       | owner  | demand.forecast |

  @observed
  Rule: A field that is present has a line in the base, even if it is empty
    Test whether a field is there, not whether its value is truthy.

    @id:empty-field
    Scenario: A signed empty field passes
      Given its gtp-principal is ``
      When the turn is presented
      Then the turn passes

    @id:empty-field-added
    Scenario: An empty field added after signing is refused
      Given after signing, gtp-principal becomes ``
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

  @observed
  Rule: Values enter the base verbatim, as UTF-8
    Build the base from the text received: do not trim, fold, normalise or re-serialise it.

    @id:verbatim
    Scenario Outline: A field with <what> passes
      Given its gtp-principal is `<value>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id           | what                       | value                                |
        | spaces       | uneven spaces and capitals | sub="A{SP}{SP}b"{SP};{SP}{SP}depth=1 |
        | outer-spaces | spaces at its ends         | {SP}sub="a"{SP}                      |
        | punctuation  | what templates act on      | sub="%s $& $1 {0} a:b, @c <d>"       |
        | non-ascii    | text beyond ASCII          | sub="Zoë 株式会社 {U+1F600}"         |
        | decomposed   | a combining accent         | sub="Zoe{U+308}"                     |

      @on:adapter,hook,mcp
      Examples:
        | id  | what  | value         |
        | tab | a tab | sub="a{TAB}b" |

      @on:gate @should
      Examples: The JDK's HTTP server turns a tab into a space before the gate sees it, and only ever refuses for it
        | id            | what  | value         |
        | tab-over-http | a tab | sub="a{TAB}b" |

    @id:respelled
    Scenario Outline: <what> after signing is refused
      Given its gtp-principal is `sub="A"; depth=1`
      And after signing, gtp-principal becomes `<value>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id       | what                            | value                  |
        | case     | A change of letter case         | sub="a"; depth=1       |
        | low-byte | A letter with the same low byte | sub="{U+141}"; depth=1 |

  @promised
  Rule: The signature covers the method
    The first line of the base is the request's own method, upper-cased.

    @id:method
    Scenario Outline: A <method> passes
      Given its method is `<method>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id      | method  |
        | get     | GET     |
        | head    | HEAD    |
        | put     | PUT     |
        | patch   | PATCH   |
        | delete  | DELETE  |
        | options | OPTIONS |

      @observed
      Examples:
        | id         | method |
        | lower-case | post   |

    @id:method-changed
    Scenario Outline: A turn signed for <signed> and sent as <sent> is refused
      Given its method is `<signed>`
      And after signing, its method becomes `<sent>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id         | signed | sent    |
        | to-get     | POST   | GET     |
        | to-post    | GET    | POST    |
        | to-head    | GET    | HEAD    |
        | to-put     | POST   | PUT     |
        | to-patch   | PUT    | PATCH   |
        | to-delete  | POST   | DELETE  |
        | to-options | POST   | OPTIONS |

    @id:method-from-a-header @on:gate
    Scenario: No header stands in for the method
      Given after signing, its method becomes `DELETE`
      And after signing, x-http-method-override becomes `POST`
      And after signing, x-forwarded-method becomes `POST`
      And after signing, x-original-method becomes `POST`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400

  @promised
  Rule: The signature covers the path as sent, query included
    Use the raw request target. A URL parser decodes, cleans and reorders it.

    @id:path
    Scenario Outline: A path with <what> passes
      Given its path is `<path>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id             | what                        | path                           |
        | root           | nothing but a slash         | /                              |
        | query          | a query                     | /api/turn?x=1                  |
        | unsorted-query | an unsorted, repeated query | /api/turn?b=2&a=1&b=1&c        |
        | escaped-query  | escapes in its query        | /api/turn?q=a+b%20c%2f&r=it's? |
        | empty-query    | an empty query              | /api/turn?                     |
        | escapes        | percent-escapes             | /api/caf%C3%a9/%41%2Fb%7E      |
        | capitals       | capital letters             | /API/Turn                      |
        | trailing-slash | a trailing slash            | /api/turn/                     |
        | parameter      | a semicolon                 | /api/turn;v=1                  |

      @on:adapter,hook
      Examples:
        | id        | what              | path      |
        | non-ascii | text beyond ASCII | /api/café |

    @id:path
    Scenario Outline: A path with <what> is not tidied
      Given its path is `<path>`
      When the turn is presented
      Then the turn passes, or is redirected

      Examples:
        | id           | what            | path               |
        | dot-segments | dot segments    | /api/x/../y/./turn |
        | double-slash | a doubled slash | /api//turn         |

    @id:path-changed
    Scenario Outline: A turn signed for <signed> and sent to <sent> is refused
      Given its path is `<signed>`
      And after signing, its path becomes `<sent>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is redirected

      Examples:
        | id              | signed            | sent              |
        | other           | /api/turn         | /api/other        |
        | query-added     | /api/turn         | /api/turn?all=1   |
        | query-removed   | /api/turn?x=1     | /api/turn         |
        | query-reordered | /api/turn?a=1&b=2 | /api/turn?b=2&a=1 |
        | case            | /api/turn         | /api/Turn         |
        | trailing-slash  | /api/turn         | /api/turn/        |
        | escaped         | /api/turn         | /api/%74urn       |
        | dot-segments    | /api/turn         | /api/x/../turn    |
        | double-slash    | /api/turn         | /api//turn        |

    @id:path-from-a-header @on:gate
    Scenario: No header stands in for the path
      Any caller can send the headers that a proxy adds. Believe them only from a proxy that overwrites them.

      Given its path is `/api/turn?x=1`
      And after signing, its path becomes `/api/turn?x=2`
      And after signing, x-forwarded-uri becomes `/api/turn?x=1`
      And after signing, x-original-uri becomes `/api/turn?x=1`
      And after signing, x-original-url becomes `/api/turn?x=1`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400

  @promised
  Rule: No signed part holds a line feed
    With an LF, one line of the base can swallow the next, so a signed field is removed without the key. Refuse an LF anywhere.

    @id:folded-pause @GTP-007
    Scenario Outline: A request to pause cannot be folded into an intent that ends in a <kind> value
      Given it uses "cart.add" instead
      And its gtp-intent is `<intent>`
      And its gtp-commit is `mode=pause`
      And after signing, gtp-commit is folded into the line before
      When the turn is presented
      Then the turn does not go ahead

      Examples:
        | id     | kind   | intent                    |
        | bare   | bare   | present=true; digest=d1   |
        | quoted | quoted | present=true; digest="d1" |

    @id:folded-budget @GTP-010
    Scenario: A budget claim cannot be folded into the capability
      Given its gtp-capability is `slug="stock.read"; verb=can_read; bit=1; service=shop`
      And its gtp-authority is `budget-left=51`
      And after signing, gtp-authority is folded into the line before
      When the turn is presented
      Then the turn is refused

    @id:folded-into-path
    Scenario: A field cannot be folded into the path
      Given after signing, gtp-version is folded into the line before
      When the turn is presented
      Then the turn is refused

    @id:line-feed
    Scenario Outline: A line feed that was signed in the <part> is refused
      Given its <part> is `<value>`
      When the turn is presented
      Then the turn is refused

      Examples:
        | id      | part        | value         |
        | method  | method      | POST{LF}X     |
        | version | gtp-version | 0.4{LF}       |
        | turn    | gtp-turn    | id="t1{LF}t2" |
        | nonce   | nonce       | {nonce}{LF}x  |

  @hardening
  Rule: No signed part holds any other control character, except a tab
    A proxy or a log may take one for the end of a line. Refuse U+0000 to U+001F and U+007F.

    @id:control
    Scenario Outline: A signed <what> is refused
      Given its gtp-principal is `sub="a<character>b"`
      When the turn is presented
      Then the turn is refused

      Examples:
        | id             | what            | character |
        | cr             | carriage return | {CR}      |
        | unit-separator | unit separator  | {U+1F}    |
        | delete         | DEL             | {U+7F}    |

  @promised
  Rule: The signature is Ed25519 over that base and no other
    Treat every failure of the verify call, an exception included, as a refusal. Try no fallback base.

    @id:spoiled
    Scenario Outline: A signature that is <how> is refused
      Given after signing, the signature is "<how>"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id        | how                        |
        | first-bit | changed in its first bit   |
        | short     | cut short by a byte        |
        | long      | followed by two more bytes |
        | zeros     | all zeros                  |

      @observed
      Examples:
        | id        | how                       |
        | malleated | raised by the group order |

    @id:undecodable
    Scenario Outline: A signature that <how> is refused
      Given after signing, signature becomes `<signature>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id      | how                                | signature |
        | error   | makes a decoder fail               | A         |
        | nothing | a lenient decoder reads as nothing | !!!!      |

    @id:other-base
    Scenario Outline: A turn signed with <mistake> is refused
      Given it is signed with <mistake>
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id               | mistake              |
        | no-method        | no method or path    |
        | no-parameters    | no parameters        |
        | trailing-newline | a newline at the end |

    @id:moved-to-another-nonce
    Scenario: A signature that has verified once is not taken on trust
      Given the turn has been presented, and passes
      And after signing, signature-input becomes `created={created}; nonce="{nonce}x"; keyid="{keyid}"`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

  @hardening
  Rule: The signature is strict standard base64
    Node's Buffer.from and Python's b64decode skip what they do not know. Check the text first.

    @id:encoding
    Scenario Outline: A signature that is <how> <outcome>
      Given after signing, the signature is "<how>"
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id           | how                         | outcome                                      |
        | junk         | interrupted by junk         | is refused with 401 under GTP-011            |
        | line-break   | interrupted by a line break | is refused                                   |
        | after-pad    | followed by junk            | is refused with 401 under GTP-011            |
        | url-alphabet | written in the URL alphabet | is refused with 401 under GTP-011            |
        | unpadded     | written without padding     | passes, or is refused with 401 under GTP-011 |

    @id:encoding-65-bytes
    Scenario: A signature of 65 bytes is refused
      Check that it has 64 bytes. The Ed25519 of JDK 17 ignores one more.

      Given after signing, the signature is "followed by one more byte"
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:encoding-colons
    Scenario: A signature between colons is refused
      Given it is signed with colons around the signature
      When the turn is presented
      Then the turn is refused with 401 under GTP-011
