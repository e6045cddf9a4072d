"""Changed signatures, and the callers that no longer fit."""

from adversarial_validator.commands.review.proof.interfaces.callers import caller_concerns
from adversarial_validator.commands.review.proof.interfaces.inference import Inference
from adversarial_validator.commands.review.proof.interfaces.promises import promise_concerns
from adversarial_validator.commands.review.proof.interfaces.syntax import syntax_concerns
from adversarial_validator.commands.review.proof.interfaces.versions import Version
from adversarial_validator.git.versions import Versions
from adversarial_validator.records.reviewing import Concern


def interface_concerns(versions: Versions) -> list[Concern]:
    renamed = {file.path: file.old_path for file in versions.files if file.old_path}
    old, new = Inference(Version(versions.before), renamed), Inference(Version(versions.after), {})
    concerns = [
        *syntax_concerns(versions),
        *caller_concerns(versions, old, new),
        *promise_concerns(versions, old, new),
    ]
    return [concern for concern in dict.fromkeys(concerns) if concern.file not in versions.ignored]
