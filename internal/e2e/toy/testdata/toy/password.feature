Feature: Passwords

  @TOY-1
  Rule: Only the password is admitted

    @id:right
    Scenario: The password passes
      Then the request passes

    @id:longer
    Scenario: A longer text is refused
      Given the password is followed by `x`
      Then the request is refused
