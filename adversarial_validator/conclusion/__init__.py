"""The verdict, and the choice of tests."""
