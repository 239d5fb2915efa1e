@WBA-COVERAGE
Feature: What a signature covers

  Background:
    Given a valid request

  Rule: A signature covers @authority or @target-uri
    Without either, a signature that one site has seen is good at every other. No other component will do.

    Scenario Outline: A valid signature that covers <what> is refused
      Given it covers `<components>`
      When it is presented
      Then it is refused (insufficient-coverage)
      Examples:
        | id              | what                       | components                          |
        | nothing         | nothing                    |                                     |
        | agent-alone     | only the agent             | {agent}                             |
        | method-and-path | the method, path and query | "@method" "@path" "@query" {agent}  |
        | scheme          | the scheme                 | "@scheme" {agent}                   |
        | request-target  | the request target         | "@method" "@request-target" {agent} |

    @id:lookalike-field
    Scenario: A field called authority is not @authority
      Given it has the header `Authority: shop.example`
      And it covers `"authority" {agent}`
      When it is presented
      Then it is refused (insufficient-coverage)

    @id:host-field
    Scenario: The Host field is not @authority
      Given it has the header `Host: shop.example`
      And it covers `"host" {agent}`
      When it is presented
      Then it is refused (insufficient-coverage)

    @id:named-in-a-parameter
    Scenario: To mention @authority in a parameter is not to cover it
      Look in the parsed list of components, not in the field's text.
      Given it covers `"@method" {agent}`
      And its parameter note is `"@authority"`
      When it is presented
      Then it is refused (insufficient-coverage)

  Rule: Either one is enough, in any order

    Scenario Outline: A signature that covers <what> is accepted
      Given it covers `<components>`
      When it is presented
      Then it is accepted, if the target is "permissive"
      Examples:
        | id               | what                     | components                                     |
        | authority-alone  | the authority alone      | "@authority" {agent}                           |
        | target-uri-alone | the target URI alone     | "@target-uri" {agent}                          |
        | query-param      | one parameter of a query | "@authority" "@query-param";name="sku" {agent} |

    @id:any-order
    Scenario: Components are verified in the order they came in
      Given it covers `{agent} "@target-uri" "@path" "@authority" "@method"`
      When it is presented
      Then it is accepted

    @id:authority-normalized
    Scenario: The authority is signed in lower case, without the default port
      Lower the case of the host, and drop :443 from an https authority, before it goes into the base.
      Given the target is not "cleartext"
      And it covers `"@authority" {agent}`
      When it is presented
      Then it is accepted, if the target is "permissive"
      Given a valid request
      And it covers `"@authority" {agent}`
      And after signing, `shop.example` in its URL becomes `Shop.Example:443`
      When it is presented
      Then it is accepted

  @on:gate
  Rule: Either one must name this site
    Compare the host with your own origins, whichever component covers it.

    Scenario Outline: A signature for another site is refused if it covers <what>
      Given its URL is `https://other.invalid/items`
      And it covers `<components>`
      When it is presented
      Then it is refused
      Examples:
        | id                    | what                 | components            |
        | other-site-authority  | the authority alone  | "@authority" {agent}  |
        | other-site-target-uri | the target URI alone | "@target-uri" {agent} |
