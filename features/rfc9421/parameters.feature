Feature: Signature parameters
  {now} is the verifier's clock, {now+60} is a minute later, and {keyid} names the signer's key.

  Background:
    Given the request `GET /stock` to `https://shop.example`

  @RFC9421-2.3
  Rule: Every parameter is signed, in the order it was sent
    Keep the parsed parameters in an ordered list, unknown ones included, and serialize that list.

    Scenario Outline: <claim>
      Given the signer's parameters are `<parameters>`
      When the message is verified
      Then the signature is valid
      Examples:
        | id             | claim                                        | parameters                                                                       |
        | all            | All six are kept in the RFC's order          | ;created={now};expires={now+600};nonce="n";alg="ed25519";keyid="{keyid}";tag="t" |
        | unusual-order  | They are kept in any other order             | ;tag="t";keyid="{keyid}";expires={now+600};alg="ed25519";nonce="n";created={now} |
        | base64-nonce   | A String may hold =, + and /                 | ;created={now};keyid="{keyid}";nonce="a+b/cw=="                                  |
        | delimiters     | A String may hold the field's own delimiters | ;created={now};keyid="{keyid}";nonce="a;b, sig1=(c) d:"                          |
        | escapes        | A String keeps its escapes                   | ;created={now};keyid="{keyid}";nonce="a\"b\\\\c"                                 |
        | percent-escape | A String may start with a percent sign       | ;created={now};keyid="{keyid}";nonce="%\",a"                                     |
        | empty-string   | An empty String is kept                      | ;created={now};keyid="{keyid}";tag=""                                            |
        | far-expiry     | An Integer may pass 32 bits                  | ;created={now};expires=4294967296;keyid="{keyid}"                                |

      @should
      Examples: An application may insist on created, or refuse parameters that it does not know
        | id              | claim                                                     | parameters                                                 |
        | no-created      | The created parameter is optional                         | ;keyid="{keyid}"                                           |
        | unknown         | An unknown String or Integer stays in the base            | ;created={now};x-a="b";keyid="{keyid}";x-c=-7              |
        | unknown-types   | An unknown Token, Boolean or Byte Sequence keeps its type | ;created={now};keyid="{keyid}";x-a=b;x-c;x-d=?0;x-e=:AQI=: |
        | unknown-decimal | An unknown Decimal stays a Decimal                        | ;created={now};keyid="{keyid}";x-a=2.0                     |

    Scenario Outline: <claim>
      Given the signer's parameters are `;created={now};keyid="{keyid}";nonce="n"`
      But the input is sent as `("@method")<sent>`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id              | claim                                         | sent                                                       |
        | created-changed | A changed creation time is noticed            | ;created={now-1};keyid="{keyid}";nonce="n"                 |
        | reordered       | Reordered parameters are noticed              | ;keyid="{keyid}";created={now};nonce="n"                   |
        | expires-added   | An added expiry is noticed                    | ;created={now};keyid="{keyid}";nonce="n";expires={now+600} |
        | unknown-added   | An added unknown parameter is noticed         | ;created={now};keyid="{keyid}";nonce="n";x-admin=1         |
        | overridden      | A parameter overridden by a repeat is noticed | ;created={now};keyid="{keyid}";nonce="n";nonce="m"         |

  @RFC9421-2.3
  Rule: created and expires are Integers; nonce, alg, keyid and tag are Strings
    Check the types even where the values are not used (section 3.2, step 4).

    Scenario Outline: <claim>
      Given the signer's parameters are `<parameters>`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id              | claim                    | parameters                                         |
        | created-string  | created is not a String  | ;created="{now}";keyid="{keyid}"                   |
        | created-decimal | created is not a Decimal | ;created={now-1}.5;keyid="{keyid}"                 |
        | expires-string  | expires is not a String  | ;created={now};expires="{now+600}";keyid="{keyid}" |
        | keyid-token     | keyid is not a Token     | ;created={now};keyid={keyid}                       |
        | alg-token       | alg is not a Token       | ;created={now};keyid="{keyid}";alg=ed25519         |
        | nonce-integer   | nonce is not an Integer  | ;created={now};keyid="{keyid}";nonce=7             |
        | tag-token       | tag is not a Token       | ;created={now};keyid="{keyid}";tag=t               |

  @RFC9421-3.2
  Rule: The last line of the base is the parsed input serialized again, not the text that came
    Serialize the parsed member. Do not cut it out of the field's text.

    Scenario Outline: <claim>
      Given the signer covers `"@method": GET` `"@path": /stock`
      But the input is sent as `<sent>`
      When the message is verified
      Then the signature is valid
      @should
      Examples: Section 4.1 has the signer send the very text that it signed, so a verifier may refuse any other
        | id               | claim                                         | sent                                                  |
        | list-spaces      | Optional spaces in the list are dropped       | ( "@method"   "@path" );created={now};keyid="{keyid}" |
        | parameter-spaces | Optional spaces before parameters are dropped | ("@method" "@path"); created={now};  keyid="{keyid}"  |
        | leading-zero     | A leading zero is dropped                     | ("@method" "@path");created=0{now};keyid="{keyid}"    |

    @id:text-copied
    Scenario: A signature over the loose text is refused
      Given the signer's parameters are `; created={now}; keyid="{keyid}"`
      When the message is verified
      Then the signature is invalid
