// An improvement: its metric by step, and each step's fate.

import { chart, ticksFor } from "./chart.js";
import { sideBySide } from "./diff.js";
import { h } from "./dom.js";
import { callRows } from "./findings.js";
import { badge, card, figures, prose } from "./parts.js";

const LOG_FROM_RATIO = 20;
const UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "us"],
  [1e-9, "ns"],
];

export function improvementSections(result) {
  const { metric, steps, patch, value_words: words } = result;
  const direction = `${metric.name}, ${metric.lower_is_better ? "lower" : "higher"} is better`;
  return [
    result.baseline != null &&
      card(
        "Metric by step",
        direction,
        h(
          ".metric",
          plot(result),
          h(
            "div",
            figures([
              ["Original", words.baseline],
              words.best && ["Best", words.best],
              words.held_out && [
                "Held out",
                words.held_out.map((each) => each ?? "none").join(" → "),
              ],
            ]),
            h("p.quiet", prose(metric.description)),
            result.workloads.map((workload) => h("p.quiet", `Timed on ${workload}`)),
          ),
        ),
      ),
    patch && card("Patch", null, sideBySide(patch)),
    steps.length > 0 &&
      card(
        "Steps",
        null,
        steps.map((step, index) => stepView(step, words.steps[index])),
      ),
  ];
}

function stepView({ number, fate, reason, diff, counterexample, feedback }, value) {
  return h(
    "details.step",
    h(
      "summary",
      h("b", `Step ${number}`),
      badge(fate),
      h("span.step-reason", prose(reason)),
      value && h("code", value),
    ),
    counterexample && h(".padded", callRows(counterexample)),
    feedback &&
      h(
        "p.padded",
        h("b", "Reviewer "),
        h("span.quiet", `(${feedback.issue_type}, ${feedback.severity}) `),
        prose(feedback.fix_suggestion),
      ),
    diff ? sideBySide(diff) : h("p.quiet.padded", "There is no change to show."),
  );
}

function plot({ baseline, steps, metric }) {
  const pointsOf = (wanted) =>
    steps
      .filter((step) => step.measurement && wanted(step.fate))
      .map((step) => [step.number, step.measurement.value, step.reason]);
  const kept = [[0, baseline, "The original."], ...pointsOf((fate) => fate === "accepted")];
  const others = pointsOf((fate) => fate !== "accepted");
  const last = Math.max(steps.length, 1);
  const y = valueAxis(
    [...kept, ...others].map(([, value]) => value),
    metric.kind === "speed",
  );
  const unmeasured = steps
    .filter((step) => !step.measurement)
    .map(({ number, reason }) => [
      number,
      kept.findLast(([earlier]) => earlier < number)[1],
      reason,
    ]);
  return chart(`${metric.name} by step`, { ticks: ticksFor(0, last, 1), title: "Step" }, y, [
    { colour: "good", line: "steps", points: [...kept, [last, kept.at(-1)[1]]] },
    { colour: "good", shape: "dot", points: kept, label: "Original, or accepted" },
    { colour: "plain", shape: "ring", points: others, label: others.length > 0 && "Not accepted" },
    {
      colour: "bad",
      shape: "cross",
      points: unmeasured,
      label: unmeasured.length > 0 && "Rejected with no value",
    },
  ]);
}

function valueAxis(values, isTime) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const words = isTime
    ? seconds
    : (value) => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  if (!(isTime && low > 0 && high > LOG_FROM_RATIO * low))
    return { ticks: ticksFor(Math.min(low, 0), high), words };
  const powers = ticksFor(Math.log10(low), Math.log10(high), 1);
  return { ticks: powers.map((power) => Number(`1e${power}`)), words, scale: Math.log10 };
}

function seconds(value) {
  const [size, unit] = UNITS.find(([each]) => value >= each) ?? UNITS.at(-1);
  return value ? `${Number((value / size).toPrecision(3))} ${unit}` : "0";
}
