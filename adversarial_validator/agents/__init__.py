"""The agents: every role that talks to a model.

`check` uses the Generator, the Adversary and the Refiner. `write` adds the Writer and the Critic;
`improve` the Worker, the Reviewer and the Judge; `review` the specialists and the auditor. The
other modules build prompts and parse replies.
"""
