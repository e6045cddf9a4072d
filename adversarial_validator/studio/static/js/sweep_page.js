// A sweep's scorecards and plots.

import { get } from "./api.js";
import { chart, ticksFor } from "./chart.js";
import { fill, h } from "./dom.js";
import { capitalised } from "./format.js";
import { card, empty, link, loading, notice, prose, runHead, table } from "./parts.js";

const COLOURS = 5;
const PERCENT = { ticks: [0, 25, 50, 75, 100], words: (tick) => `${tick}%` };
const BACK = { href: "#/runs", label: "Back to Runs" };
// For each sweep that was left: how far down the reader was, and which sections were open.
const places = new Map();

export function sweepPage({ query, signal }) {
  const node = h(".stack", loading("Working out the figures…"));
  const [kind, suite] = [query.get("kind"), query.get("suite")];
  const runsLink = (filters, words) =>
    h("a", { href: `#/runs?${new URLSearchParams({ kind, suite, ...filters })}` }, words);

  function show(sweep) {
    fill(node, view(suite, sweep, runsLink));
    const key = `${kind}/${suite}`;
    const sections = [...node.querySelectorAll("details")];
    const { top = 0, open = [] } = places.get(key) ?? {};
    sections.forEach((section, index) => section.toggleAttribute("open", Boolean(open[index])));
    scrollTo(0, top);
    signal.addEventListener("abort", () =>
      places.set(key, { top: scrollY, open: sections.map((section) => section.open) }),
    );
  }

  function explain({ message }) {
    const back = link(BACK.label, "back", BACK.href);
    fill(node, empty("chart", "This sweep cannot be shown", message, back));
  }

  get(`sweep?${query}`, signal).then(show, explain);
  return node;
}

function view(suite, sweep, runsLink) {
  const { description, answers, notes, outcomes, scorecards, details, arms } = sweep;
  const tableOf = ({ title, header, lines, note, links }) => [
    h(
      ".scorecard",
      table(
        title,
        header.map((name) => (name === "p" ? name : capitalised(name))),
        lines.map((cells, line) =>
          cells.map((cell, column) => {
            const filters = links[line]?.[header[column]];
            return filters && cell !== "-" ? runsLink(filters, cell) : cell;
          }),
        ),
      ),
    ),
    note && h("p.table-note", note),
  ];
  const cards = scorecards.map((each) => card(each.title, null, tableOf(each)));
  return [
    runHead(`Sweep: ${suite}`, BACK, h("span", prose(description))),
    answers.length > 0 &&
      card(
        "Did guidance help?",
        null,
        h(
          "ul.notes",
          answers.map((answer) => h("li", answer)),
        ),
      ),
    notes.map((note) => notice("warn", "", note)),
    cards[0],
    outcomes && card(outcomes.title, null, tableOf(outcomes)),
    fixGrid(
      arms.filter(({ cases }) => cases.length),
      runsLink,
    ),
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

const styleOf = ({ label, setup, guided }) => ({
  label,
  colour: setup % COLOURS,
  shape: guided ? "ring" : "cross",
});

function fixGrid(arms, runsLink) {
  const names = [...new Set(arms.flatMap(({ cases }) => cases.map((each) => each.case)))];
  const cell = (found, filters) => {
    if (!found) return "";
    const node = h("span.heat", `${found.fixed}/${found.runs}`);
    node.style.setProperty("--share", found.fixed / found.runs);
    const title = `${filters.title} of ${found.case}`;
    return runsLink({ ...filters, case: found.case, title }, node);
  };
  const rows = names.map((name) => [
    runsLink({ case: name, title: name }, name),
    ...arms.map(({ cases, runs }) =>
      cell(
        cases.find((each) => each.case === name),
        runs,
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
      ...styleOf(arm),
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
        ...styleOf(arm),
        points: [[tokens, fixed, `${arm.label}: ${fixed.toFixed(0)}% fixed, ${tokens} tokens`]],
      };
    });
  if (!series.length) return null;
  const x = {
    ticks: ticksFor(0, Math.max(...series.map(({ points }) => points[0][0])), 1),
    title: "Median tokens written on a buggy function",
  };
  return card(
    "Fixes against tokens",
    "Share fixed",
    chart("Fixes against tokens", x, PERCENT, series),
  );
}
