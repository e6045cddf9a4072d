"""The one meaning of "behaves the same".

Two versions behave the same if no caller can tell them apart: by a result, an exception, the
state left in an object, the arguments, the output or the calls made to collaborators.
`--against`, `--reference`, the model's references, `improve` and the trial of a repair each
build a `Pair`, and ask `changes.all_changes` about it.
"""
