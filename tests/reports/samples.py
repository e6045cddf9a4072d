"""Records for the reports to present."""

from adversarial_validator.records import (
    Branch,
    Check,
    Expectation,
    Fault,
    Finding,
    Grade,
    Origin,
    Repair,
    RepairMethod,
    Result,
    StopReason,
    Suite,
    Verdict,
)

BUGGY = """\
def postage(grams: int) -> int:
    if grams < 0:
        raise ValueError(grams)
    return 1 if grams < 20 else 2
"""
PATCH = """\
--- a/post.py
+++ b/post.py
@@ -3,2 +3,2 @@
         raise ValueError(grams)
-    return 1 if grams < 20 else 2
+    return 1 if grams <= 20 else 2
"""
FINDING = Finding(
    Grade.CONFIRMED, Fault.WRONG_VALUE, "postage(20)", "1", "2", "Your docstring says so.", line=4
)
FIXED = Result(
    target="post.py::postage",
    verdict=Verdict.FIXED,
    reason="One bug was found and repaired.",
    stop_reason=StopReason.COVERAGE_PLATEAU,
    findings=(FINDING,),
    source=BUGGY,
    fixed_source=BUGGY.replace("< 20", "<= 20"),
    patch=PATCH,
    repairs=(Repair(RepairMethod.SMALL_EDIT, "line 4: `<` became `<=`"),),
    first_line=1,
    last_line=4,
    branch_coverage=50.0,
    branches=2,
    missed_branches=(Branch(2, 3, "line 2: `grams < 0` was never true"),),
    inputs_tried=1200,
    trusted_values=3,
    suite=Suite(
        module="post",
        imports=("from post import postage",),
        checks=(Check("postage(20)", Expectation.EQUALS, "1", Origin.USER, "exposes the bug"),),
        mutants=5,
        mutants_killed=4,
    ),
    seconds=0.5,
)
