"""A hill-climbing search for inputs that take missed branches, guided by their conditions.

`instrumenting` makes each condition report its operands to `tracing`. `trials` runs inputs and
keeps those that make progress. `search` chooses what to try next: `solving` changes an input to
flip one condition, and `mutating` changes it at random.
"""
