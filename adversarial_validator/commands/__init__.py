"""What each command does, with no flags and no printing. The gate needs this file to stay empty."""
