"""The loop that keeps whichever version measures best. The Reviewer only gives advice."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from adversarial_validator.agents.reviewer import review
from adversarial_validator.agents.worker import propose
from adversarial_validator.commands.improve.goals import Goal, Judged, Scored, Speed
from adversarial_validator.commands.improve.trial import ProposalTrial
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import ModelError, OutOfTimeError, UnusableReplyError
from adversarial_validator.events import (
    BaselineMeasured,
    FeedbackGiven,
    Listener,
    RoundStarted,
    StepJudged,
)
from adversarial_validator.models.failover import ModelLists
from adversarial_validator.records import VALIDATOR_ROLES, Role
from adversarial_validator.records.improving import (
    Fate,
    HeldOut,
    ImprovementVerdict,
    ImproveResult,
    Step,
)
from adversarial_validator.records.workflows import Ending
from adversarial_validator.reports.measures import change_in_words
from adversarial_validator.sandbox import Sandbox
from adversarial_validator.settings import IMPROVING_ITERATIONS, Settings
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.patches import as_saved, make_patch
from adversarial_validator.source.targets import Target

MAX_UNUSABLE_IN_A_ROW = 3
HELD_OUT_SECONDS = 120.0
_NOTHING_USABLE = "The Worker wrote nothing usable. Try another --seed, or another --worker-model."
_ENDINGS = {Ending.NO_USABLE_REPLY: "The Worker stopped giving usable code."}


def improving_roles(goal: Goal) -> tuple[Role, ...]:
    more = {Speed: VALIDATOR_ROLES, Scored: (), Judged: (Role.JUDGE,)}[type(goal)]
    return Role.WORKER, Role.REVIEWER, *more


def run_improvement(
    target: Target,
    goal: Goal,
    settings: Settings,
    model_lists: ModelLists,
    listeners: Sequence[Listener] = (),
    *,
    iterations: int = IMPROVING_ITERATIONS,
    advise: bool = False,
    keep: Callable[[ImproveResult], None] | None = None,
) -> ImproveResult:
    """`keep` gets the result so far whenever a version is accepted, so that it can be saved."""
    run = WorkflowRun(settings, model_lists, listeners)
    loop = _ImprovingLoop(target, goal, run, advise, keep)
    return run.conduct(lambda: loop.run(iterations), loop.conclude)


class _ImprovingLoop:
    def __init__(
        self,
        target: Target,
        goal: Goal,
        run: WorkflowRun,
        advise: bool,
        keep: Callable[[ImproveResult], None] | None,
    ) -> None:
        self._target, self._goal, self._run = target, goal, run
        self._advise, self._keep, self._metric = advise, keep, goal.metric
        self._best = Outline(target.file.text, target.name)
        self._best_value = 0.0
        self._trial: ProposalTrial | None = None
        self._steps: list[Step] = []
        self._held_out: HeldOut | None = None

    def run(self, iterations: int) -> Ending:
        run, target, goal = self._run, self._target, self._goal
        scores = (goal.score, goal.held_out) if isinstance(goal, Scored) else ()
        roots = [each.import_root for each in (target, *scores) if each and each.import_root]
        python = interpreter_for(target.path, run.settings.python)
        run.emit(RoundStarted(0))
        with Sandbox(readable=roots, python=python, env=run.settings.env) as sandbox:
            self._trial = trial = ProposalTrial(run, sandbox, target, goal)
            self._best_value = trial.baseline
            run.emit(BaselineMeasured(self._metric, trial.baseline, target.file.text))
            try:
                ending = self._iterate(trial, iterations)
            except OutOfTimeError:
                ending = Ending.TIME_BUDGET
            run.budget.deadline += HELD_OUT_SECONDS
            self._held_out = trial.held_out(self._best)
        if self._steps and all(step.fate is Fate.UNUSABLE for step in self._steps):
            raise UnusableReplyError(_NOTHING_USABLE)
        return ending

    def conclude(self) -> ImproveResult:
        file, trial = self._target.file, self._trial
        is_improved = self._best.source != file.text
        improved = as_saved(file, self._best.source) if is_improved else None
        label = self._target.file_label
        return ImproveResult(
            target=self._target.label,
            verdict=ImprovementVerdict.IMPROVED if is_improved else ImprovementVerdict.UNCHANGED,
            reason=self._reason(is_improved),
            stop_reason=self._run.ending,
            metric=self._metric,
            baseline=trial.baseline if trial else None,
            best=self._best_value if trial else None,
            held_out=self._held_out,
            workloads=trial.workloads if trial else (),
            source=file.saved_text,
            improved_source=improved,
            patch=improved and make_patch(file.saved_text, improved, label, file.encoding),
            encoding=file.encoding,
            steps=tuple(self._steps),
        )

    def _iterate(self, trial: ProposalTrial, iterations: int) -> Ending:
        for number in range(1, iterations + 1):
            self._run.emit(RoundStarted(number))
            self._step(trial, number)
            fates = [step.fate for step in self._steps[-MAX_UNUSABLE_IN_A_ROW:]]
            if fates.count(Fate.UNUSABLE) == MAX_UNUSABLE_IN_A_ROW:
                return Ending.NO_USABLE_REPLY
        return Ending.MAX_ROUNDS

    def _step(self, trial: ProposalTrial, number: int) -> None:
        run, before = self._run, self._best
        value, advice = self._best_value, self._advice
        ask = partial(propose, run.asker, before, self._metric, value, number, advice)
        proposal = ask()
        if proposal is None:
            step = Step(number, Fate.UNUSABLE, "The Worker's replies held no usable function.")
        else:
            step = trial.judge(number, proposal, before, self._best_value)
        self._steps.append(step)
        if step.fate is Fate.DIFFERS and (second := ask(rejected=step)):
            retried = trial.judge(number, second, before, self._best_value)
            # A repeat says less than the first step, which has the counterexample.
            if retried.fate is not Fate.REPEATED:
                proposal, step = second, retried
                self._steps[-1] = step
        if proposal and step.measurement and step.fate is Fate.ACCEPTED:
            self._best, self._best_value = proposal, step.measurement.value
            if self._keep:
                self._keep(self.conclude())
        run.emit(StepJudged(step))
        if proposal:
            self._review(trial, before)

    def _review(self, trial: ProposalTrial, before: Outline) -> None:
        run, step = self._run, self._steps[-1]
        try:
            feedback = review(run.asker, self._metric, trial.baseline, before, self._steps)
        except ModelError as error:
            run.note(f"The Reviewer failed, and the loop went on without it. {error}")
            return
        if feedback is None:
            run.note(f"The Reviewer gave no usable feedback on step {step.number}.")
            return
        self._steps[-1] = replace(step, feedback=feedback)
        run.emit(FeedbackGiven(step.number, feedback))

    @property
    def _advice(self) -> str | None:
        given = [step.feedback.fix_suggestion for step in self._steps if step.feedback]
        return given[-1] if self._advise and given else None

    def _reason(self, is_improved: bool) -> str:
        trial, ending = self._trial, self._run.ending_in_words(_ENDINGS)
        if trial is None:
            return ending
        if not is_improved:
            return f"No proposal beat the original. {ending}".strip()
        change = change_in_words(self._metric, trial.baseline, self._best_value)
        if isinstance(self._goal, Speed):
            change += ", with the same behaviour on every input tried"
        return f"{change}. {ending}".strip()
