@on:mcp @observed @should
Feature: A refusal reaches the agent
  A client that throws on a refusal hides it, so the agent cannot learn what to bring.

  Background:
    Given a valid call of "pay"
    And it carries no receipt

  @EP-72
  Rule: In MCP 2026-07-28 a refusal has a resultType
    Give the refusal "resultType": "complete". An SDK may add that only to what a tool returns, and @modelcontextprotocol/client throws without it.

    @id:result-type
    Scenario: A refusal has a resultType
      When the call is presented
      Then it is refused
      And the answer has:
        | lacks resultType | false |

  @EP-72
  Rule: A refusal does not break the tool's outputSchema
    If the tool has an outputSchema, set isError and put the refusal in a text block only. @modelcontextprotocol/sdk throws on structuredContent that does not fit it.

    @id:output-schema
    Scenario: A refusal has no structuredContent that the tool's outputSchema forbids
      When the call is presented
      Then it is refused
      And the answer has:
        | breaks outputSchema | false |
