// The lines of the Runs page: a log, a run that is going, and a sweep.

import { runAddress } from "./compose.js";
import { h } from "./dom.js";
import { counted, duration, moment, partsOf } from "./format.js";
import { OUTCOMES } from "./hidden_test.js";
import { icon } from "./icons.js";
import { badge, card, prose } from "./parts.js";

export const KINDS = {
  validation: "Validation",
  write: "Write",
  improve: "Improvement",
  review: "Review",
};

/** In a sweep, the hidden test says whether the verdict was right. */
function outcomeBadge({ verdict, outcome }) {
  if (!outcome) return badge(verdict);
  const [title, tone] = OUTCOMES[outcome];
  return badge(outcome, title, tone);
}

export function entryRow(entry) {
  const { name } = partsOf(entry.target);
  return h(
    "li",
    h(
      "a.row",
      { href: `#/runs/${encodeURIComponent(entry.name)}` },
      h(".row-verdict", outcomeBadge(entry)),
      h(
        ".row-main",
        h(
          "p.row-title",
          h("b", name || entry.name),
          entry.condition && h("span.quiet", entry.condition),
        ),
        h("p.quiet", prose(entry.detail)),
      ),
      h(
        ".row-kind",
        h("p", KINDS[entry.kind]),
        h("p.quiet", { title: entry.model }, entry.model.split("/").at(-1)),
      ),
      h(
        ".row-time",
        h("p", moment(entry.started * 1000)),
        h("p.quiet", entry.seconds != null && duration(entry.seconds)),
      ),
    ),
  );
}

export function activeRuns(runs) {
  return (
    runs.length > 0 &&
    card(
      "Going now",
      null,
      h(
        "ol.rows",
        runs.map((run) =>
          h(
            "li",
            h(
              "a.row",
              { href: runAddress(run) },
              h(".row-verdict", badge(run.state)),
              h(".row-main", h("p", h("b", partsOf(run.target).name))),
              h(".row-kind", KINDS[run.kind]),
            ),
          ),
        ),
      ),
    )
  );
}

export const sweepAddress = ({ kind, suite }) => `#/sweep?${new URLSearchParams({ kind, suite })}`;

export function sweepLink({ kind, suite, runs }) {
  return h(
    "a.card.sweep-link",
    { href: sweepAddress({ kind, suite }) },
    h("span.file-icon", icon("chart")),
    h("span", h("b", `Sweep: ${suite}`), h("span.quiet", `Scorecards of ${counted(runs, "run")}`)),
    icon("forward"),
  );
}
