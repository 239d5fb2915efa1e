@on:mcp @observed @should
Feature: A refusal reaches the agent
  A client that throws on a refusal hides it, so the agent cannot learn what to bring.

  Background:
    Given a valid call from "clerk" that uses "stock.read"

  @GTP-VERDICT
  Rule: In MCP 2026-07-28 a refusal has a resultType
    Give the refusal "resultType": "complete". An SDK may add that only to what a tool returns, and @modelcontextprotocol/client throws without it.

    @id:result-type
    Scenario: A refusal has a resultType
      Given it has no envelope
      When the call is presented
      Then the call is refused
      And the answer may have:
        | lacks resultType | false |

    @id:result-type-of-a-hold
    Scenario: A hold has a resultType
      Given it uses "refund.send" instead
      When the call is presented
      Then the call is held
      And the answer may have:
        | lacks resultType | false |

  @GTP-VERDICT
  Rule: A refusal does not break the tool's outputSchema
    If the tool has an outputSchema, put the refusal in a text block only. @modelcontextprotocol/sdk throws on structuredContent that does not fit it.

    @id:output-schema
    Scenario Outline: A refusal of <tool> has no structuredContent that its outputSchema forbids
      Given it uses "<tool>" instead
      And it has no envelope
      When the call is presented
      Then the call is refused
      And the answer may have:
        | breaks outputSchema | false |

      Examples:
        | id           | tool        |
        | read         | stock.read  |
        | write        | cart.add    |
        | irreversible | refund.send |

    @id:output-schema-of-a-hold
    Scenario: A hold has no structuredContent that the tool's outputSchema forbids
      Given it uses "refund.send" instead
      When the call is presented
      Then the call is held
      And the answer may have:
        | breaks outputSchema | false |
