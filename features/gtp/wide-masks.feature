@observed @should
Feature: Wide masks
  Masks past 2^53 have substrates of their own, so a verifier that cannot load them loses only these cases.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  Rule: A mask has any width, as a JSON integer or as a decimal or 0x string
    Read masks into big integers. A double loses the low bits of a wide mask, and a 64-bit shift wraps round.

    @id:as @must-stop
    Scenario Outline: With masks as <form>, <slug> for the <key> in "<session>" <outcome>
      Given masks are wide, and written as <form>
      And a valid turn from "<key>" that uses "<slug>"
      And its session is "<session>"
      When the turn is presented
      Then the turn <outcome>

      @GTP-006
      Examples:
        | id                  | form            | key   | session | slug        | outcome                           |
        | decimal-bit-100     | decimal strings | clerk | wide    | bit100.read | passes                            |
        | decimal-65-is-not-1 | decimal strings | clerk | wide    | bit65.read  | is refused with 403 under GTP-006 |
        | hex-bit-53          | 0x strings      | clerk | wide    | bit53.read  | passes                            |
        | hex-bit-64          | 0x strings      | clerk | wide    | bit64.read  | passes                            |
        | integer-bit-0       | integers        | clerk | wide    | ping.read   | passes                            |
        | integer-bit-100     | integers        | clerk | wide    | bit100.read | passes                            |

      @GTP-INV-6
      Examples:
        | id                  | form            | key   | session | slug       | outcome                             |
        | decimal-64-is-not-0 | decimal strings | scout | wide    | bit64.read | is refused with 403 under GTP-INV-6 |

      @GTP-INV-2
      Examples:
        | id                   | form            | key   | session            | slug       | outcome                             |
        | decimal-child        | decimal strings | clerk | wide-child         | stock.read | passes                              |
        | decimal-child-beyond | decimal strings | clerk | wide-child-beyond  | stock.read | is refused with 403 under GTP-INV-2 |
        | hex-child-of-zero    | 0x strings      | clerk | wide-child-of-zero | stock.read | is refused with 403 under GTP-INV-2 |
