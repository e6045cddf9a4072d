// A sweep's scorecards and plots.

import { get } from "./api.js";
import { chart, ticksFor } from "./chart.js";
import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";
import { card, empty, link, loading, notice, prose, runHead, table } from "./parts.js";
import { lastList } from "./runs_page.js";

const COLOURS = 5;
const PERCENT = { ticks: [0, 25, 50, 75, 100], words: (tick) => `${tick}%` };
// The outcomes that each column counts.
const COUNTED = {
  found: "found,fixed,wrong",
  fixed: "fixed",
  wrong: "wrong",
  "false alarms": "alarm,broken",
  broken: "broken",
};

const runsLink = (filters, words) =>
  h("a", { href: `#/runs?${new URLSearchParams(filters)}` }, words);

export function sweepPage({ query, signal }) {
  const node = h(".stack", loading("Working out the figures…"));
  get(`sweep?${query}`, signal).then(
    (sweep) => fill(node, view(query.get("suite"), sweep)),
    (error) =>
      fill(
        node,
        empty(
          "chart",
          "This sweep cannot be shown",
          error.message,
          link(lastList.label, "back", lastList.href),
        ),
      ),
  );
  return node;
}

function view(suite, { description, answers, notes, scorecards, details, arms }) {
  const tableOf = ({ title, header, lines, note, runs }) => [
    h(
      ".scorecard",
      table(
        title,
        header.map((name) => (name === "p" ? name : capitalised(name))),
        lines.map((cells, line) =>
          cells.map((cell, column) => {
            const outcome = COUNTED[header[column]];
            return outcome && runs[line] && cell !== "-"
              ? runsLink({ ...runs[line], outcome }, cell)
              : cell;
          }),
        ),
      ),
    ),
    note && h("p.table-note", note),
  ];
  const cards = scorecards.map((each) => card(each.title, null, tableOf(each)));
  return [
    runHead(`Sweep: ${suite}`, lastList, h("span", prose(description))),
    answers.length > 0 &&
      card(
        "Did guidance help?",
        null,
        h(
          "ul.notes",
          answers.map((answer) => h("li", answer)),
        ),
      ),
    notes.map((note) => notice("info", "", note)),
    cards[0],
    fixGrid(arms.filter(({ cases }) => cases.length)),
    h(".pair", coveragePlot(arms), tokensPlot(arms)),
    cards.slice(1),
    details.length > 0 &&
      card(
        "In detail",
        null,
        details.map((each) => h("details.step", h("summary", each.title), tableOf(each))),
      ),
  ];
}

const lookOf = ({ label, setup, guided }) => ({
  label,
  colour: setup % COLOURS,
  shape: guided ? "ring" : "cross",
});

function fixGrid(arms) {
  const names = [...new Set(arms.flatMap(({ cases }) => cases.map((each) => each.case)))];
  const cell = (found, arm) => {
    if (!found) return "";
    const node = h("span.heat", `${found.fixed}/${found.runs}`);
    node.style.setProperty("--share", found.fixed / found.runs);
    return runsLink({ arm, case: found.case, outcome: "fixed" }, node);
  };
  const rows = names.map((name) => [
    runsLink({ case: name }, name),
    ...arms.map(({ cases, id }) =>
      cell(
        cases.find((each) => each.case === name),
        id,
      ),
    ),
  ]);
  return (
    names.length > 0 &&
    card(
      "Runs that fixed the bug",
      "By function and condition",
      h(
        ".heat-grid",
        table("Runs that fixed the bug", ["Function", ...arms.map(({ label }) => label)], rows),
      ),
    )
  );
}

function coveragePlot(arms) {
  const series = arms
    .filter((arm) => arm.coverage_by_round.length)
    .map((arm) => ({
      ...lookOf(arm),
      line: arm.guided ? "solid" : "dashed",
      points: arm.coverage_by_round.map((value, round) => [
        round,
        value,
        `${arm.label}: ${value.toFixed(1)}%`,
      ]),
    }));
  if (!series.length) return null;
  const x = {
    ticks: ticksFor(0, Math.max(...series.map(({ points }) => points.length - 1)), 1),
    title: "Round (0 is the baseline)",
  };
  return card(
    "Branch coverage by round",
    "Mean",
    chart("Mean branch coverage by round", x, PERCENT, series),
  );
}

function tokensPlot(arms) {
  const series = arms
    .filter((arm) => arm.tokens_and_fixes)
    .map((arm) => {
      const [tokens, fixed] = arm.tokens_and_fixes;
      return {
        ...lookOf(arm),
        points: [[tokens, fixed, `${arm.label}: ${fixed.toFixed(0)}% fixed, ${tokens} tokens`]],
      };
    });
  if (!series.length) return null;
  const x = {
    ticks: ticksFor(0, Math.max(...series.map(({ points }) => points[0][0])), 1),
    title: "Median tokens on a buggy function",
  };
  return card(
    "Fixes against tokens",
    "Share fixed",
    chart("Fixes against tokens", x, PERCENT, series),
  );
}
