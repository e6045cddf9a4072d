"""Errors that a user can act on. Each message names its remedy."""


class AdvvalError(Exception):
    """Base of every error that is reported without a traceback. Each argument is one line."""

    exit_code = 3

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class InputError(AdvvalError):
    """The code, a flag or a setting cannot be used as given."""

    exit_code = 2


class ModelError(AdvvalError):
    """Ollama or the model is missing or failing."""


class PromptTooLargeError(ModelError):
    """A prompt does not fit the model's context. It is refused, never truncated."""


class UnusableReplyError(ModelError):
    """The model answers, but with nothing that the run can start from."""


class SandboxError(AdvvalError):
    """The sandbox itself failed, which says nothing about the user's code."""


class LoadError(InputError):
    """The module that holds the target does not import."""


class ExampleError(InputError):
    """An example that was passed in does not evaluate, or does not fit the function."""


class OutOfTimeError(AdvvalError):
    """The time budget ran out. The loop catches this and returns its best result so far."""
