"""What a user's project tells us: its stated examples, its tests and its history."""
