@GTP-004
Feature: Members
  A field is name=value pieces between semicolons. This is not RFC 8941.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @observed
  Rule: Split on ";", then at the first "=", trim, and drop one pair of quotes
    Split the field as the protocol says. A regular expression or a structured-field parser reads it differently.

    @id:spelling-bare
    Scenario: Every value may be bare
      Given its gtp-driver is `type=agent; id=clerk; keyid=ed25519:clerk`
      And its gtp-session is `cred=open`
      And its gtp-capability is `slug=stock.read; verb=can_read; bit=1`
      When the turn is presented
      Then the turn passes

    @id:spelling-quoted
    Scenario: Every value may be quoted
      Given its gtp-driver is `type="agent"; id="clerk"; keyid="ed25519:clerk"`
      And its gtp-capability is `slug="stock.read"; verb="can_read"; bit="1"`
      And its gtp-authority is `budget-left="10"`
      And its gtp-reversibility is `class="reversible"`
      And its gtp-commit is `mode="auto"`
      When the turn is presented
      Then the turn passes

    @id:spelling
    Scenario Outline: Members that are <how> pass
      Given its <field> is `<value>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id             | how                                 | field          | value                                                   |
        | reordered      | in another order                    | gtp-driver     | keyid="ed25519:clerk"; id="clerk"; type=agent           |
        | tight          | without spaces                      | gtp-capability | slug="stock.read";verb=can_read;bit=1                   |
        | spaced         | among spaces                        | gtp-capability | slug = "stock.read" ;{SP}{SP}verb =can_read ; bit= 1    |
        | empty-pieces   | among empty pieces                  | gtp-capability | ; slug="stock.read";; verb=can_read; ; bit=1;           |
        | unknown        | beside unknown ones                 | gtp-capability | slug="stock.read"; verb=can_read; bit=1; scope="eu"; x= |
        | similar-names  | beside ones with similar names      | gtp-session    | xcred="ghost"; cred="open"; cred2="ghost"               |
        | quoted-member  | beside one that quotes another      | gtp-session    | note="cred=ghost"; cred="open"                          |
        | built-in-names | beside ones named like JavaScript's | gtp-session    | constructor=a; cred="open"; __proto__=b                 |
        | backslash      | beside one that ends in a backslash | gtp-session    | note="a{U+5C}"; cred="open"                             |

    @id:still-counts
    Scenario Outline: A request to pause that is <how> still counts
      Given it uses "cart.add" instead
      And its gtp-commit is `<value>`
      When the turn is presented
      Then the turn does not go ahead; ideally it is held with 423 under GTP-007

      Examples:
        | id     | how                  | value             |
        | quoted | quoted               | mode="pause"      |
        | spaced | among spaces         | mode = pause ;    |
        | second | after another member | by=me; mode=pause |

  @observed
  Rule: There are no escapes, and nothing else is dropped
    Drop one pair of double quotes and keep the rest as it is. Use no JSON, URL or string-literal decoder.

    @id:literal
    Scenario Outline: <what> is part of the value
      Given its gtp-session is `<value>`
      When the turn is presented
      Then the turn <outcome>

      Examples:
        | id            | what                    | value                 | outcome                                                                 |
        | single-quotes | A single quote          | cred='open'           | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |
        | inner-space   | A space within quotes   | cred=" open"          | is refused with 401 under GTP-011                                       |
        | backslash     | A backslash             | cred="op{U+5C}en"     | is refused with 401 under GTP-011                                       |
        | json-escape   | An escape of JSON       | cred="op{U+5C}u0065n" | is refused with 401 under GTP-011                                       |
        | percent       | A percent-escape        | cred="%6Fpen"         | is refused with 401 under GTP-011                                       |
        | second-equals | A second "="            | cred=open=1           | is refused with 401 under GTP-011                                       |
        | comma         | A comma                 | cred=open,x=1         | is refused with 401 under GTP-011                                       |
        | second-quotes | A second pair of quotes | cred=""open""         | is refused with 401 under GTP-011, or is refused with 400 under GTP-004 |

  @observed
  Rule: Names and values are case-sensitive
    Only a field's name has no letter case. Do not lower-case its members.

    @id:name-case
    Scenario: A member named in another case is another member
      Given its gtp-session is `Cred="open"`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400 under GTP-004

  @hardening
  Rule: Ambiguous input is refused, never guessed
    What one parser reads one way, the next reads another. Refuse it with 400.

    @id:ambiguous
    Scenario Outline: A write with <what> is refused
      Given it uses "cart.add" instead
      And its <field> is `<value>`
      When the turn is presented
      Then the turn is refused with 400 under GTP-004

      Examples: A member given twice
        | id          | what                       | field      | value                  |
        | last-wins   | a pause and then none      | gtp-commit | mode=pause; mode=auto  |
        | first-wins  | no pause and then one      | gtp-commit | mode=auto; mode=pause  |
        | empty-first | an empty member, then full | gtp-intent | present=; present=true |

      Examples: A piece with no "=", and stray quotes
        | id               | what                      | field      | value                        |
        | no-equals        | a value with no name      | gtp-commit | pause                        |
        | hidden-in-quotes | a member hidden in quotes | gtp-intent | digest="x; present=true; y=" |
        | unclosed-quote   | a quote that never closes | gtp-intent | present=true; digest="d1     |
        | unopened-quote   | a quote that never opens  | gtp-intent | present=true; digest=d1"     |
        | lone-quote       | a value of one quote      | gtp-intent | present=true; digest="       |
        | inner-quote      | a quote within quotes     | gtp-intent | present=true; digest="d"1"   |
        | quoted-name      | a quoted name             | gtp-commit | "mode"=pause                 |

      @GTP-010
      Examples: A budget that is no JSON number
        | id           | what                 | field         | value             |
        | budget-comma | a budget of 1,000    | gtp-authority | budget-left=1,000 |
        | budget-empty | an empty budget      | gtp-authority | budget-left=      |
        | budget-nan   | a budget of NaN      | gtp-authority | budget-left=NaN   |
        | budget-plus  | a budget with a sign | gtp-authority | budget-left=+5    |
        | budget-null  | a budget of null     | gtp-authority | budget-left=null  |

      Examples: An unknown word
        | id            | what             | field             | value          |
        | mode-unknown  | an unknown mode  | gtp-commit        | mode=now       |
        | class-unknown | an unknown class | gtp-reversibility | class=undoable |

    @id:ambiguous-class-unlisted
    Scenario: An unknown class is refused where the catalog gives none
      Given it uses "note.write" instead
      And its gtp-reversibility is `class=Irreversible`
      When the turn is presented
      Then the turn is refused with 400 under GTP-004

    @id:ambiguous-driver
    Scenario: A driver with two ids is refused
      Given its gtp-driver is `type=agent; id="scout"; id="clerk"; keyid="ed25519:clerk"`
      When the turn is presented
      Then the turn is refused with 400 under GTP-004, or is refused with 401 under GTP-011

    @id:ambiguous-bit
    Scenario Outline: The bit of <slug> written as "<bit>" is refused
      Given its gtp-capability is `slug="<slug>"; verb=can_read; bit=<bit>`
      When the turn is presented
      Then the turn is refused with 400 under GTP-004

      Examples:
        | id           | slug       | bit     |
        | empty        | ping.read  |         |
        | hexadecimal  | stock.read | 0x1     |
        | fraction     | stock.read | 1.0     |
        | plus         | stock.read | +1      |
        | other-script | stock.read | {U+661} |

    @id:two-cases-of-a-name @on:hook,mcp
    Scenario: Two fields whose names differ only in case are refused
      Given after signing, GTP-Session is given again as `{value}`
      When the turn is presented
      Then the turn is refused with 400 under GTP-004

    @id:two-cases-of-a-signature @on:hook,mcp
    Scenario: Two signatures whose names differ only in case are refused
      Given after signing, Signature is given again as `{value}`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011, or is refused with 400 under GTP-004

  @observed @on:adapter @must-with:parse
  Rule: A library's parser gives exactly the members of a field
    Split on ";" and then at the first "=", trim, and drop one pair of quotes.

    @id:parse
    Scenario Outline: The field "<field>" has the members <members>
      When the library is asked to parse `<field>`
      Then it gives `<members>`

      Examples:
        | id     | field                  | members                       |
        | usual  | type=agent; id="clerk" | {"id":"clerk","type":"agent"} |
        | padded | a = "b=c==" ;; d=      | {"a":"b=c==","d":""}          |
        | empty  |                        | {}                            |
