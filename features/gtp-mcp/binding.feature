@provisional
Feature: The MCP binding
  The envelope of a tools/call is at _meta["io.xshieldai/gtp"], and the call's arguments are its body.

  Background:
    Given a valid call from "clerk" that uses "stock.read"

  @GTP-013 @promised
  Rule: A call gets the verdict that its envelope would get anywhere

    @id:plainest
    Scenario: The plainest valid call passes
      Given its signature happens to hold both "+" and "/"
      When the call is presented
      Then the call passes
