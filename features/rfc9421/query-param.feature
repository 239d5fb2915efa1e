Feature: Named query parameters

  @RFC9421-2.2.8
  Rule: A parameter's name and value are decoded as form data and then percent-encoded again
    Split at ampersands only. Write a space as %20, and escape all but letters, digits and the four characters *-._

    Scenario Outline: <claim>
      Given the request `GET /stock?<query>` to `https://shop.example`
      And the signer covers `"@query-param";name="<name>": <value>`
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                | claim                                                | query                      | name  | value                    | verdict |
        | escaped-plus      | An escaped plus is not a space                       | a=1%2B1+2                  | a     | 1%2B1%202                | valid   |
        | needless-escape   | A needless escape is dropped                         | a=%41%2D%2E%5F             | a     | A-._                     | valid   |
        | escape-case       | Escapes are written in uppercase                     | a=%c3%a9%f0%9f%8d%b5       | a     | %C3%A9%F0%9F%8D%B5       | valid   |
        | decoded-once      | A value is decoded once                              | a=%2541                    | a     | %2541                    | valid   |
        | delimiters        | Delimiters in a value are escaped                    | a=/b:c@d,e?f$              | a     | %2Fb%3Ac%40d%2Ce%3Ff%24  | valid   |
        | alphabet          | Letters and digits stay, and their neighbours do not | a=%2F09%3A%40AZ%5B%60az%7B | a     | %2F09%3A%40AZ%5B%60az%7B | valid   |
        | equals-sign       | Only the first equals sign ends the name             | a=b=c                      | a     | b%3Dc                    | valid   |
        | semicolon         | A semicolon does not separate parameters             | a=1;b=2                    | a     | 1%3Bb%3D2                | valid   |
        | escaped-ampersand | An escaped ampersand does not separate them          | a=1%26a=2                  | a     | 1%26a%3D2                | valid   |
        | no-value          | A name alone has the empty value                     | b=1&a                      | a     |                          | valid   |
        | encoded-name      | A name is matched after encoding it again            | %61+b=1                    | a%20b | 1                        | valid   |
        | name-case         | Names differ by letter case                          | A=1&a=2                    | a     | 2                        | valid   |
        | other-repeated    | Another name may be repeated                         | b=1&a=2&b=3                | a     | 2                        | valid   |
        | changed           | A changed value is noticed                           | a=2                        | a     | 1                        | invalid |
        | left-decoded      | The value is not left decoded                        | a=b%20c                    | a     | b c                      | invalid |
        | space-as-plus     | A space is not written as a plus                     | a=b+c                      | a     | b+c                      | invalid |

      @should
      Examples: The RFC points to the form-encoding set, yet its own example departs from form encoding
        | id          | claim                                            | query   | name | value           | verdict |
        | punctuation | Tilde, bang, apostrophe and brackets are escaped | a=~!'() | a    | %7E%21%27%28%29 | valid   |
        | asterisk    | An asterisk is not escaped                       | a=*%2A  | a    | **              | valid   |

      @should
      Examples: Form parsing defines this, though the target is not a well-formed URI
        | id             | claim                                         | query   | name | value     | verdict |
        | stray-percent  | A percent sign that starts no escape is kept  | a=%zz%4 | a    | %25zz%254 | valid   |
        | bad-utf-8      | A byte that is no UTF-8 is not passed through | a=%FF   | a    | %FF       | invalid |
        | bad-utf-8-name | Nor is one in a name                          | %FF=1   | %FF  | 1         | invalid |

    @id:several
    Scenario: Several parameters are covered in any order
      Given the request `GET /stock?a=1&b=2` to `https://shop.example`
      And the signer covers `"@query-param";name="b": 2` `"@query-param";name="a": 1`
      When the message is verified
      Then the signature is valid

  @RFC9421-2.2.8
  Rule: The name parameter is a String that names exactly one parameter of the query
    Count the parameters after decoding their names, and stop with an error unless there is exactly one.

    Scenario Outline: <claim>
      Given the request `GET /stock?<query>` to `https://shop.example`
      And the signer covers <covered>
      When the message is verified
      Then there is no signature base
      Examples:
        | id               | claim                                      | query     | covered                         |
        | absent           | An absent parameter is not an empty one    | b=1       | `"@query-param";name="a": `     |
        | repeated-first   | The first of two is not taken              | a=1&a=2   | `"@query-param";name="a": 1`    |
        | repeated-last    | The last of two is not taken               | a=1&a=2   | `"@query-param";name="a": 2`    |
        | repeated-joined  | The two are not joined                     | a=1&a=2   | `"@query-param";name="a": 1, 2` |
        | repeated-equal   | Two equal values are still two             | a=1&a=1   | `"@query-param";name="a": 1`    |
        | repeated-escaped | A repeat does not hide behind an escape    | a=1&%61=2 | `"@query-param";name="a": 1`    |
        | no-name          | The name parameter is required             | =1        | `"@query-param": 1`             |
        | empty-pair       | Nothing after an ampersand is no parameter | a=1&      | `"@query-param";name="": `      |
        | token-name       | The name is not a Token                    | a=1       | `"@query-param";name=a: 1`      |

    @id:repeated-two-lines
    Scenario: A repeated parameter does not get a line for each value, as in older drafts
      Given the request `GET /stock?a=1&a=2` to `https://shop.example`
      And the signer covers `"@query-param";name="a": 1` `"@query-param";name="a": 2`
      But the signer lists `"@query-param";name="a"`
      When the message is verified
      Then there is no signature base
