"""The sources of scenarios, and shrinking and growing them."""
