"""The oracles, each of which finds one kind of evidence that code is wrong."""
