@GTP-011
Feature: The signature's parameters
  signature-input says when the turn was created, its nonce, and which key signed it.

  Background:
    Given a valid turn from "clerk" that uses "stock.read"

  @observed
  Rule: The members of signature-input come in any order and spelling
    Parse signature-input like any other field. The base takes each value as written, without its quotes.

    @id:layout
    Scenario Outline: Parameters that are <how> pass
      Given its signature-input is `<layout>`
      When the turn is presented
      Then the turn passes

      Examples:
        | id        | how                   | layout                                                |
        | reordered | in another order      | keyid="{keyid}"; nonce="{nonce}"; created={created}   |
        | bare      | bare                  | created={created};nonce={nonce};keyid={keyid}         |
        | quoted    | all quoted            | created="{created}"; nonce="{nonce}"; keyid="{keyid}" |
        | extended  | beside unknown others | alg="ed25519"; cnonce="x"; {value}; tag=t             |

  @promised
  Rule: The signature covers its parameters
    End the base with @created, @nonce and @keyid, each as signature-input has it.

    @id:changed
    Scenario Outline: A change to <what> after signing is refused
      Given after signing, signature-input becomes `<layout>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id      | what      | layout                                                |
        | created | created   | created={created+1}; nonce="{nonce}"; keyid="{keyid}" |
        | nonce   | the nonce | created={created}; nonce="{nonce}x"; keyid="{keyid}"  |

      @observed
      Examples: The base has the text of created, not its number
        | id           | what                    | layout                                               |
        | leading-zero | the spelling of created | created=0{created}; nonce="{nonce}"; keyid="{keyid}" |

  @observed
  Rule: The signature and each of its parameters are present and not empty
    Refuse before building the base. A missing value is otherwise signed as "", "undefined" or "None", and its check is skipped.

    @id:no
    Scenario Outline: A turn with no <field> is refused
      Given after signing, <field> is removed
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id              | field           |
        | signature       | signature       |
        | signature-input | signature-input |

    @id:unsigned
    Scenario: A turn with neither signature field is refused
      Given after signing, signature is removed
      And after signing, signature-input is removed
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:empty-signature
    Scenario: An empty signature is refused
      Given after signing, signature becomes ``
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

    @id:empty
    Scenario Outline: A signed empty <parameter> is refused
      Given its <parameter> is ``
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id      | parameter |
        | created | created   |
        | nonce   | nonce     |

    @id:missing
    Scenario Outline: A turn that leaves out <parameter> and signs "<signed>" in its place is refused
      Given its <parameter> is `<signed>`
      And its signature-input is `<layout>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id                   | parameter | signed    | layout                             |
        | created              | created   |           | nonce="{nonce}"; keyid="{keyid}"   |
        | created-as-undefined | created   | undefined | nonce="{nonce}"; keyid="{keyid}"   |
        | nonce                | nonce     |           | created={created}; keyid="{keyid}" |
        | nonce-as-undefined   | nonce     | undefined | created={created}; keyid="{keyid}" |
        | nonce-as-none        | nonce     | None      | created={created}; keyid="{keyid}" |
        | nonce-as-null        | nonce     | null      | created={created}; keyid="{keyid}" |
        | keyid                | keyid     |           | created={created}; nonce="{nonce}" |
        | keyid-as-the-drivers | keyid     | {keyid}   | created={created}; nonce="{nonce}" |

  @hardening
  Rule: Ambiguous parameters are refused as unidentified
    Parse signature-input as strictly as any field, and take only decimal digits for created.

    @id:ambiguous
    Scenario Outline: Parameters with <what> are refused
      Given its signature-input is `<layout>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-011

      Examples:
        | id          | what                | layout                   |
        | twice       | the nonce twice     | {value}; nonce="{nonce}" |
        | no-equals   | a piece with no "=" | {value}; ed25519         |
        | stray-quote | a stray quote       | {value}; tag="a          |

    @id:created @GTP-YK-003
    Scenario Outline: created <how> is refused
      Given its created is `<created>`
      When the turn is presented
      Then the turn is refused with 401 under GTP-YK-003

      Examples:
        | id          | how                  | created       |
        | hexadecimal | in hexadecimal       | {created-hex} |
        | fraction    | with a fraction      | {created}.0   |
        | plus        | with a sign          | +{created}    |
        | suffix      | followed by a letter | {created}s    |
