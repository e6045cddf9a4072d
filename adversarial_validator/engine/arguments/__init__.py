"""What a function may be given, and how sure we are that its author meant it to take an input."""
