"""Deciding on one proposal, by measurement alone."""

import ast
from dataclasses import replace

from adversarial_validator.commands.improve.behaviour import Behaviour
from adversarial_validator.commands.improve.gauges import Gauge, JudgeGauge, ScoreGauge, SpeedGauge
from adversarial_validator.commands.improve.goals import Goal, Judged, Scored, Speed
from adversarial_validator.commands.improve.tampering import overreach
from adversarial_validator.commands.improve.workloads import given_workloads, grown_workloads
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.run.harness import Harness, MeasurementError
from adversarial_validator.engine.run.programs import program_of
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.errors import InputError, ModelError
from adversarial_validator.records import Finding, Role
from adversarial_validator.records.improving import Fate, HeldOut, Step
from adversarial_validator.reports.measures import change_in_words
from adversarial_validator.reports.text import shortened
from adversarial_validator.sandbox import Sandbox
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.patches import make_patch
from adversarial_validator.source.targets import Target

_LONGEST_VALUE = 120


class ProposalTrial:
    """Measures the original when it is created, and then judges one proposal at a time."""

    def __init__(self, run: WorkflowRun, sandbox: Sandbox, target: Target, goal: Goal) -> None:
        self._run, self._target, self._goal = run, target, goal
        self._original = Outline(target.file.text, target.name)
        self._harness = Harness(sandbox, program_of(target), run.budget)
        self._seen = {ast.dump(self._original.function): "the original"}
        self._behaviour: Behaviour | None = None
        self.workloads: tuple[str, ...] = ()
        self._harness.run(target.file.text, [], 1.0)
        self._gauge: Gauge
        try:
            match goal:
                case Speed():
                    self.baseline = self._prepare_speed(sandbox, goal)
                case Scored():
                    self._gauge = self._scoring(goal.score)
                    self.baseline = self._gauge.baseline()
                case Judged():
                    self._gauge = JudgeGauge(self._harness, run.asker, goal)
                    self.baseline = self._gauge.baseline()
        except MeasurementError as error:
            failure = f"The original cannot be measured. {error}"
            if isinstance(goal, Judged):
                raise ModelError(f"{failure} Try another --judge-model.") from error
            remedy = "Mend the metric." if isinstance(goal, Scored) else "Try another --workload."
            raise InputError(f"{failure} {remedy}") from error

    def judge(self, number: int, proposal: Outline, best: Outline, best_value: float) -> Step:
        diff = make_patch(best.source, proposal.source, self._target.file_label)
        step = Step(number, Fate.FAILED, "", proposal.source, diff)
        # Measuring the same code again would only give luck another chance.
        if earlier := self._seen.get(key := ast.dump(proposal.function)):
            return replace(step, fate=Fate.REPEATED, reason=f"It is the same code as {earlier}.")
        self._seen[key] = f"step {number}"
        if reach := overreach(self._original, proposal):
            reason = f"It {reach}, with which it could rig the measurement."
            return replace(step, fate=Fate.REFUSED, reason=reason)
        try:
            return self._measured(step, proposal, best, best_value)
        except MeasurementError as error:
            return replace(step, reason=str(error))

    def held_out(self, best: Outline) -> HeldOut | None:
        if not isinstance(self._goal, Scored) or self._goal.held_out is None:
            return None
        gauge, values = self._scoring(self._goal.held_out), list[float | None]()
        for code in (self._original, best):
            try:
                values.append(gauge.sample(code.source))
            except MeasurementError as error:
                self._run.note(f"A held-out score is missing. {error}")
                values.append(None)
        return HeldOut(*values)

    def _measured(self, step: Step, proposal: Outline, best: Outline, best_value: float) -> Step:
        behaviour, metric = self._behaviour, self._goal.metric
        if behaviour:
            self._run.asker.announce(Role.ADVERSARY, "comparing it with the original")
            finding = behaviour.on_small_inputs(proposal) or behaviour.on_workloads(proposal.source)
            if finding:
                return _differing(step, finding)
        self._run.asker.announce(Role.WORKER, "being measured")
        measurement = self._gauge.measure(proposal.source, best.source, best_value)
        step = replace(step, measurement=measurement)
        gain = (measurement.value - best_value) * (-1 if metric.lower_is_better else 1)
        change = change_in_words(metric, best_value, measurement.value)
        if gain <= measurement.noise:
            why = "which is within the noise" if gain > 0 else "which is no better"
            return replace(step, fate=Fate.NO_GAIN, reason=f"{change}, {why}.")
        if behaviour and (finding := behaviour.under_attack(proposal)):
            return _differing(step, finding)
        return replace(step, fate=Fate.ACCEPTED, reason=f"{change}.")

    def _prepare_speed(self, sandbox: Sandbox, goal: Speed) -> float:
        run, harness = self._run, self._harness
        run.asker.announce(Role.ADVERSARY, "making inputs, and timing the original")
        runner = Runner(sandbox, harness.original, run.budget)
        self._behaviour = behaviour = Behaviour(run, harness, runner, self._target)
        if goal.workloads:
            workloads = given_workloads(harness, goal.workloads)
        else:
            domain, small = behaviour.original.domain, behaviour.small_outcomes
            workloads = grown_workloads(harness, domain, small, run.settings.seed)
        self.workloads = tuple(workloads.labels)
        self._gauge = gauge = SpeedGauge(harness, workloads)
        seconds = gauge.baseline()
        behaviour.pin(workloads.compared, gauge.limit)
        return seconds

    def _scoring(self, score: Target) -> ScoreGauge:
        return ScoreGauge(self._harness, score, lower_is_better=self._goal.metric.lower_is_better)


def _differing(step: Step, finding: Finding) -> Step:
    call, expected, actual = (
        shortened(text, _LONGEST_VALUE) for text in (finding.call, finding.expected, finding.actual)
    )
    reason = f"Wrong on {call}: expected {expected}, got {actual}."
    return replace(step, fate=Fate.DIFFERS, reason=reason, counterexample=finding)
