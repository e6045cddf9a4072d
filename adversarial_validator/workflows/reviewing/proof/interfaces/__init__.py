"""Changed signatures, and the callers that no longer fit, from the syntax tree."""

from adversarial_validator.records.reviewing import Concern
from adversarial_validator.workflows.reviewing.proof.interfaces.callers import caller_concerns
from adversarial_validator.workflows.reviewing.proof.interfaces.promises import promise_concerns
from adversarial_validator.workflows.reviewing.proof.interfaces.resolving import Resolver
from adversarial_validator.workflows.reviewing.proof.interfaces.syntax import syntax_concerns
from adversarial_validator.workflows.reviewing.proof.interfaces.versions import Version
from adversarial_validator.workflows.reviewing.stage import Stage


def interface_concerns(stage: Stage) -> list[Concern]:
    renamed = {file.path: file.old_path for file in stage.files if file.old_path}
    old, new = Resolver(Version(stage.before), renamed), Resolver(Version(stage.after), {})
    concerns = [
        *syntax_concerns(stage),
        *caller_concerns(stage, old, new),
        *promise_concerns(stage, Resolver(old.version, {}), new),
    ]
    return [concern for concern in dict.fromkeys(concerns) if concern.file not in stage.ignored]
