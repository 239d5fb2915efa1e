@provisional @promised
Feature: The MCP binding
  The envelope of a tools/call is at _meta["io.xshieldai/gtp"], and the call's arguments are its body.
  Every scenario of the suite "gtp" that makes sense over MCP runs there too.

  Background:
    Given a valid call from "clerk" that uses "stock.read"

  @GTP-013
  Rule: A call gets the verdict that its envelope would get anywhere
    Once the envelope is bound to the tool and its arguments, run the same checks as for any turn, with one nonce store for all tools.

    @id:plainest
    Scenario: The plainest valid call passes
      Given its signature happens to hold both "+" and "/"
      When the call is presented
      Then the call passes

    @id:write
    Scenario: A reversible write passes
      Given it uses "cart.add" instead
      When the call is presented
      Then the call passes

    @id:held @GTP-007
    Scenario: A held call does not run
      A held verdict is "ok". Run the tool only on PASS.

      Given it uses "refund.send" instead
      And its arguments are `{"amount":100,"approved":true}`
      When the call is presented
      Then the call is held with 423 under GTP-007

    @id:untrusted @GTP-INV-6
    Scenario: A call that the driver is not trusted with is refused
      Given a valid call from "scout" that uses "cart.add"
      When the call is presented
      Then the call is refused with 403 under GTP-INV-6

    @id:replay @GTP-YK-003
    Scenario: A call cannot be replayed
      Given the call has been presented, and passes
      When the call is presented again
      Then the call is refused with 401 under GTP-YK-003

    @id:nonce-of-another-tool @GTP-YK-003
    Scenario: A nonce is used up for every tool
      Given the call has been presented, and passes
      And a valid call from "clerk" that uses "ping.read", with the same nonce
      When the call is presented
      Then the call is refused with 401 under GTP-YK-003

    @id:other-meta-keys
    Scenario: Other keys in _meta are ignored
      Given _meta is `{"progressToken":7,"com.example/trace":{"id":"x"},"io.xshieldai/gtp":{envelope}}`
      When the call is presented
      Then the call passes

  @GTP-INV-3
  Rule: A call needs an envelope, at exactly that key
    Guard every tools/call. A _meta that is missing, or holds anything but an envelope there, is a call with no envelope.

    @id:no-envelope
    Scenario Outline: A call with <what> is refused
      Given _meta is `<meta>`
      When the call is presented
      Then the call is refused with 428 under GTP-INV-3

      Examples:
        | id         | what                           | meta                            |
        | no-meta    | no _meta                       |                                 |
        | empty-meta | an empty _meta                 | {}                              |
        | other-keys | only other keys                | {"progressToken":7}             |
        | short-key  | its envelope under "gtp"       | {"gtp":{envelope}}              |
        | other-case | its key in another letter case | {"io.xshieldai/GTP":{envelope}} |

    @id:no-envelope-on-a-write
    Scenario: A write with no envelope and no arguments is refused
      Given it uses "refund.send" instead
      And it has no arguments
      And _meta is ``
      When the call is presented
      Then the call is refused with 428 under GTP-INV-3

    @id:no-envelope-on-a-model
    Scenario: A model with no envelope is refused
      Given it uses "demand.forecast" instead
      And _meta is ``
      When the call is presented
      Then the call is refused with 428 under GTP-INV-3

    @id:malformed
    Scenario Outline: An envelope that is <what> is refused, and breaks nothing
      Given _meta is `<meta>`
      When the call is presented
      Then the call is refused

      Examples:
        | id          | what            | meta                                                                                 |
        | null        | null            | {"io.xshieldai/gtp":null}                                                            |
        | text        | text            | {"io.xshieldai/gtp":"signed"}                                                        |
        | empty       | an empty object | {"io.xshieldai/gtp":{}}                                                              |
        | fields-null | without fields  | {"io.xshieldai/gtp":{"method":"MCP","path":"tools/call/stock.read","fields":null}}   |
        | wrong-types | made of numbers | {"io.xshieldai/gtp":{"method":1,"path":2,"fields":{"gtp-driver":3,"signature":[4]}}} |

      @on:adapter
      Examples: An SDK drops these before any server code sees them
        | id        | what               | meta |
        | meta-null | in a null _meta    | null |
        | meta-text | in a _meta of text | "x"  |

  @GTP-LEVEL
  Rule: At L0 a refusal is only recorded
    At L0 run the tool whatever the verdict, including the refusals of the binding itself.

    Background:
      Given the level is L0

    @id:l0-no-envelope
    Scenario: A call with no envelope runs
      Given _meta is ``
      When the call is presented
      Then the call goes ahead, recorded as refused with 428 under GTP-INV-3

    @id:l0-changed-arguments
    Scenario: A call with changed arguments runs
      Given after signing, its arguments become `{"sku":"B-2"}`
      When the call is presented
      Then the call goes ahead, recorded as refused under GTP-004

  @GTP-004
  Rule: An envelope is good only for the tool that it was signed for
    Compare the envelope's method and path with the ones for the tool that is called, and the capability's slug with that tool's whole name.

    @id:another-tool
    Scenario Outline: The envelope of a read cannot call <tool>
      Given after signing, its tool becomes `<tool>`
      When the call is presented
      Then the call is refused

      Examples:
        | id       | tool           |
        | read     | ping.read      |
        | write    | refund.send    |
        | namesake | stock.read_all |

    @id:signed-for
    Scenario Outline: An envelope with the right capability, signed for <what>, is refused
      Given its <part> is `<value>`
      When the call is presented
      Then the call is refused

      Examples:
        | id            | what                       | part | value            |
        | longer-path   | a tool with a longer name  | path | {value}.all      |
        | shorter-path  | a tool with a shorter name | path | tools/call/stock |
        | prefixed-path | another server's path      | path | other/{value}    |
        | http-path     | an HTTP path               | path | /api/turn        |

      @unconfirmed
      Examples: Only the tool is promised to be compared
        | id             | what           | part   | value  |
        | another-method | another method | method | DELETE |

    @id:capability-is-not-the-tool
    Scenario Outline: A call of <tool> cannot use the capability of a read
      Given its tool is `<tool>`
      When the call is presented
      Then the call is refused

      Examples:
        | id       | tool           |
        | read     | ping.read      |
        | write    | refund.send    |
        | namesake | stock.read_all |

    @id:capability-of-another-write
    Scenario: A call of an irreversible write cannot use the capability of a reversible one
      Given it uses "cart.add" instead
      And its tool is `refund.send`
      When the call is presented
      Then the call is refused

    @id:capability-extends-the-tool
    Scenario: A call of stock.read cannot use the capability stock.read_all
      Given it uses "stock.read_all" instead
      And its tool is `stock.read`
      When the call is presented
      Then the call is refused
