Feature: Keys and algorithms
  Each key is configured with one algorithm, and is named after it here.

  Background:
    Given the request `GET /stock` to `https://shop.example`

  @RFC9421-3.3
  Rule: A signature is made exactly as its registered algorithm says
    RSA-PSS has a 64-byte salt, when verifying too. ECDSA is r and s at fixed width. All of an HMAC is compared.

    Scenario Outline: A signature by <algorithm> that names it is valid
      Given the signer holds the <algorithm> key
      And the signer's parameters are `;created={now};keyid="{keyid}";alg="<algorithm>"`
      When the message is verified
      Then the signature is valid
      Examples:
        | id       | algorithm         |
        | rsa-pss  | rsa-pss-sha512    |
        | rsa-v1-5 | rsa-v1_5-sha256   |
        | hmac     | hmac-sha256       |
        | p256     | ecdsa-p256-sha256 |
        | p384     | ecdsa-p384-sha384 |

    Scenario Outline: With <algorithm>, a signature is <verdict> if the signer <manner>
      Given the signer holds the <algorithm> key
      But the signer <manner>
      When the message is verified
      Then the signature is <verdict>
      Examples:
        | id                | algorithm         | manner                                 | verdict |
        | rsa-pss-forged    | rsa-pss-sha512    | signs other bytes                      | invalid |
        | rsa-pss-salt-32   | rsa-pss-sha512    | uses a 32-byte salt                    | invalid |
        | rsa-pss-salt-190  | rsa-pss-sha512    | uses the longest salt                  | invalid |
        | rsa-pss-sha256    | rsa-pss-sha512    | hashes with SHA-256                    | invalid |
        | rsa-pss-as-v1-5   | rsa-pss-sha512    | uses the other RSA algorithm           | invalid |
        | rsa-v1-5-forged   | rsa-v1_5-sha256   | signs other bytes                      | invalid |
        | rsa-v1-5-sha512   | rsa-v1_5-sha256   | hashes with SHA-512                    | invalid |
        | rsa-v1-5-as-pss   | rsa-v1_5-sha256   | uses the other RSA algorithm           | invalid |
        | hmac-last-bit     | hmac-sha256       | flips the last bit                     | invalid |
        | hmac-truncated    | hmac-sha256       | sends the first half                   | invalid |
        | hmac-empty        | hmac-sha256       | sends no bytes                         | invalid |
        | hmac-extended     | hmac-sha256       | appends a zero byte                    | invalid |
        | p256-forged       | ecdsa-p256-sha256 | signs other bytes                      | invalid |
        | p256-der          | ecdsa-p256-sha256 | encodes in DER                         | invalid |
        | p256-zeros        | ecdsa-p256-sha256 | sends only zeros                       | invalid |
        | p256-extended     | ecdsa-p256-sha256 | appends a zero byte                    | invalid |
        | p256-overpadded   | ecdsa-p256-sha256 | pads r and s with one more zero        | invalid |
        | p256-overpadded-s | ecdsa-p256-sha256 | puts a zero between r and s            | invalid |
        | p256-high-s       | ecdsa-p256-sha256 | picks the higher s                     | valid   |
        | p256-short-r      | ecdsa-p256-sha256 | gets an r that starts with a zero byte | valid   |
        | p384-forged       | ecdsa-p384-sha384 | signs other bytes                      | invalid |
        | p384-der          | ecdsa-p384-sha384 | encodes in DER                         | invalid |
        | p384-sha256       | ecdsa-p384-sha384 | hashes with SHA-256                    | invalid |
        | ed25519-last-bit  | ed25519           | flips the last bit                     | invalid |
        | ed25519-prehashed | ed25519           | hashes with SHA-512                    | invalid |
        | ed25519-empty     | ed25519           | sends no bytes                         | invalid |
        | ed25519-extended  | ed25519           | appends a zero byte                    | invalid |
        | ed25519-unreduced | ed25519           | adds the group order to S              | invalid |
        | jws-encoded       | ed25519           | encodes the base as JWS does a payload | invalid |

  @RFC9421-3.2
  Rule: The alg parameter must agree with the algorithm that the key is configured for
    Take the algorithm from the key, and refuse a signature whose alg says anything else.

    Scenario Outline: <claim>
      Given the signer's parameters are `;created={now};keyid="{keyid}";alg="<alg>"`
      When the message is verified
      Then the signature is invalid
      Examples:
        | id               | claim                                  | alg            |
        | alg-other        | Another registered name is not ignored | rsa-pss-sha512 |
        | alg-unregistered | An unregistered name is not ignored    | unheard-of     |
        | alg-empty        | An empty name is not an absent one     |                |
        | alg-uppercase    | A name is case-sensitive               | ED25519        |
        | alg-jose         | A JOSE name is not a registered name   | EdDSA          |

    Scenario Outline: A message cannot choose <alg> for a key of <algorithm> when the signer <manner>
      Given the signer holds the <algorithm> key
      And the signer's parameters are `;created={now};keyid="{keyid}";alg="<alg>"`
      But the signer <manner>
      When the message is verified
      Then the signature is invalid
      Examples:
        | id            | algorithm       | alg             | manner                                        |
        | alg-none      | ed25519         | none            | sends no bytes                                |
        | alg-downgrade | rsa-pss-sha512  | rsa-v1_5-sha256 | uses the other RSA algorithm                  |
        | alg-sha1      | rsa-v1_5-sha256 | rsa-v1_5-sha1   | hashes with SHA-1                             |
        | alg-hmac-pem  | rsa-pss-sha512  | hmac-sha256     | uses the public key's PEM as an HMAC secret   |
        | alg-hmac-raw  | ed25519         | hmac-sha256     | uses the public key's bytes as an HMAC secret |

  @RFC9421-3.2
  Rule: A signature counts only under the trusted key that it names
    @id:key-unknown
    Scenario: An unknown keyid does not fall back to a trusted key
      Given the signer's parameters are `;created={now};keyid="unheard-of"`
      When the message is verified
      Then the signature is invalid

    @id:key-of-another
    Scenario: One trusted signer cannot sign as another
      Given the verifier also trusts a second signer
      And the signer's parameters are `;created={now};keyid="{second-keyid}"`
      When the message is verified
      Then the signature is invalid
