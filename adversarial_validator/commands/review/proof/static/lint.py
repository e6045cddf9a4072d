"""What ruff finds in the new version, and did not find in the old one."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from adversarial_validator.commands.review.proof.static.tools import Hit, new_hits, run_ruff
from adversarial_validator.commands.review.proof.texts import is_code
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty
from adversarial_validator.source.trees import is_test_code


class _Rating(NamedTuple):
    topic: Specialty
    severity: Level
    confidence: int


_CRASH = _Rating(Specialty.CORRECTNESS, Level.HIGH, 9)
_MISTAKE = _Rating(Specialty.CORRECTNESS, Level.MEDIUM, 7)
# Ruff cannot tell whether outside input gets there, so this does not block by itself.
_INJECTION = _Rating(Specialty.SECURITY, Level.HIGH, 6)
_WEAKNESS = _Rating(Specialty.SECURITY, Level.MEDIUM, 7)
_POSSIBLE_WEAKNESS = _Rating(Specialty.SECURITY, Level.MEDIUM, 5)
_HINT = _Rating(Specialty.SECURITY, Level.LOW, 4)
_FRAGILE = _Rating(Specialty.OPERATIONAL, Level.MEDIUM, 7)
_BLOCKS_THE_LOOP = _Rating(Specialty.PERFORMANCE, Level.MEDIUM, 8)
_CODES = {
    _CRASH: "F821 F822 F823 F501 F502 F503 F505 F506 F507 F508 F509 F521 F524 F525 "
    "F701 F702 F706 F707 F901 B016 PLE0117 PLE0118 PLE1700",
    _MISTAKE: "B006 B012 F601 F631 F632 F634 PLE1142 PLE1205 PLE1206",
    _INJECTION: "S102 S202 S301 S302 S307 S506 S602 S605 S608 S610 S611",
    _WEAKNESS: "S103 S201 S304 S305 S306 S323 S501 S502 S503 S504 S505 S507",
    _POSSIBLE_WEAKNESS: "S105 S106 S107 S303 S308 S312 S321 S324 S701 S704",
    _HINT: "S104 S108 S311 S313 S314 S315 S316 S317 S318 S319 S601 S604",
    _FRAGILE: "S110 S112 S113 SIM115 RUF006",
    _BLOCKS_THE_LOOP: "ASYNC210 ASYNC221 ASYNC222 ASYNC251",
}
_RATINGS = {code: rating for rating, codes in _CODES.items() for code in codes.split()}
# These are prefixes, as a later ruff may drop one of its rules and then refuse its code.
_SELECTED = ("ASYNC", "B", "F", "PLE", "RUF", "S", "SIM")


def lint_findings(versions: Versions) -> Iterator[ReviewFinding]:
    files = [file for file in versions.files if is_code(file)]
    after = _rated_hits({file.path: file.new_text for file in files})
    before = _rated_hits({file.path_before: file.old_text for file in files}) if after else []
    # A name that the file already lacked is supplied in some way that ruff cannot see.
    lacked = {(hit.file, hit.message) for hit in before if hit.code == "F821"}
    for hit in new_hits(versions, before, after):
        if (rating := _rating_of(hit)) and (hit.file, hit.message) not in lacked:
            yield ReviewFinding(
                **rating._asdict(),
                file=hit.file,
                line=hit.line,
                problem=f"{hit.message}.",
                fix=f"See `ruff rule {hit.code}`.",
                proof=Proof.RUFF,
                evidence=f"Ruff's {hit.code} flags this line, and did not before the change.",
                rule=hit.code,
                function=hit.function,
            )


def _rated_hits(texts: Mapping[str, str]) -> list[Hit]:
    return list(filter(_rating_of, run_ruff(texts, _SELECTED)))


def _rating_of(hit: Hit) -> _Rating | None:
    rating = _RATINGS.get(hit.code)
    if rating is _CRASH:
        return _MISTAKE._replace(confidence=5) if hit.may_not_fail else rating
    if is_test_code(hit.file):
        return None
    # Ruff gives the same code to a shell command that is a literal, and says so.
    return _HINT if "seems safe" in hit.message else rating
