// A validation as it unfolds: the source with its branches, beside the three agents.

import { listing } from "./code.js";
import { fill, h } from "./dom.js";
import { counted, percent } from "./format.js";
import { Lanes } from "./lanes.js";
import { ModelWork } from "./model_work.js";
import { prose } from "./parts.js";

const MISSED_NAMED = 3;
const keyOf = (branch) => `${branch.line}>${branch.to_line}`;

export class Board {
  constructor(source, firstLine = 1) {
    this.original = this.source = source;
    this.firstLine = firstLine;
    this.coverages = new Map();
    this.flagged = [];
    this.lit = new Set();
    this.lanes = new Lanes(["generator", "adversary", "refiner"]);
    this.pane = h("section.card.source", { "aria-label": "Source" });
    this.modelWork = new ModelWork();
    this.node = h(".stack", h(".board", this.pane, this.lanes.node), this.modelWork.node);
    this.paint();
  }

  add(step) {
    const { event } = step;
    this.lanes.add(step);
    this.modelWork.add(step);
    if (event.event === "inputs_tried") this.cover(event.coverage);
    else if (event.event === "finding_made" && event.finding.grade !== "question")
      this.flagged.push(event.finding.line);
    else if (event.event === "repair_made" && event.source) this.show(event.source);
    else return;
    this.paint();
  }

  showTokens(event) {
    this.lanes.showTokens(event);
  }

  rest() {
    this.lanes.rest();
  }

  finish(result) {
    this.lanes.finish();
    if (!result) return;
    // Half a repair is not offered.
    if (!result.fixed_source && this.source !== this.original) this.show(this.original);
    this.cover({
      percent: result.branch_coverage,
      branches: result.branches,
      missed: result.missed_branches,
      reached: [],
    });
    this.paint();
  }

  /** Record coverage. Results and older logs name only misses, so other branches count as reached. */
  cover(coverage) {
    const earlier = this.coverages.get(this.source) ?? { reached: [], missed: [] };
    const known = new Map(
      [...earlier.reached, ...earlier.missed, ...coverage.reached].map((each) => [
        keyOf(each),
        each,
      ]),
    );
    for (const branch of coverage.missed) known.delete(keyOf(branch));
    this.coverages.set(this.source, { ...coverage, reached: [...known.values()] });
  }

  show(source) {
    [this.source, this.flagged] = [source, []];
    this.lit.clear();
  }

  paint() {
    const coverage = this.coverages.get(this.source);
    const reached = (coverage?.reached ?? []).map((each) => ({
      ...each,
      isReached: true,
      isNew: !this.lit.has(keyOf(each)),
    }));
    this.lit = new Set(reached.map(keyOf));
    const title = this.source === this.original ? "Source" : "Repaired source";
    const marks = {
      branches: [...reached, ...(coverage?.missed ?? [])],
      flagged: this.flagged,
      around: this.firstLine,
    };
    const before = this.pane.querySelector(".listing");
    const [scrolled, hadFocus] = [before?.scrollTop, before === document.activeElement];
    const code = this.source
      ? listing(this.source, title, marks)
      : h("p.quiet.padded", "This log does not hold the source.");
    fill(
      this.pane,
      h("header.card-head", h("h2", title), meter(coverage)),
      code,
      missedNote(coverage),
    );
    if (hadFocus) code.focus({ preventScroll: true });
    const start = code.querySelector(`[data-line="${this.firstLine}"]`);
    queueMicrotask(() => {
      code.scrollTop = scrolled || (this.firstLine > 1 && start?.offsetTop) || 0;
    });
  }
}

function meter(coverage) {
  if (!coverage) return null;
  if (!coverage.branches) return h(".aside", coverage.percent ? "No branches" : "");
  const taken = coverage.branches - coverage.missed.length;
  return h(
    ".aside",
    `${taken} of ${counted(coverage.branches, "branch", "branches")}`,
    h("progress", { max: 100, value: coverage.percent, "aria-label": "Branch coverage" }),
    h("b", percent(coverage.percent)),
  );
}

function missedNote(coverage) {
  const missed = coverage?.missed ?? [];
  return (
    missed.length > 0 &&
    h(
      "ul.missed",
      { "aria-label": "Branches not reached" },
      missed.slice(0, MISSED_NAMED).map(({ description }) => h("li", prose(description))),
      missed.length > MISSED_NAMED && h("li", `and ${missed.length - MISSED_NAMED} more`),
    )
  );
}
