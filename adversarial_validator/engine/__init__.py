"""What the agents work with: inputs, ways to run and judge them, and repairs to try."""
