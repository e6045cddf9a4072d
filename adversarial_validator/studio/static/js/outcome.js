// How a run ended: its verdict, and then what each kind of run has to show.

import { sideBySide } from "./diff.js";
import { h } from "./dom.js";
import { downloads } from "./downloads.js";
import { findingView } from "./findings.js";
import { counted, duration, percent, titled } from "./format.js";
import { icon } from "./icons.js";
import { improvementSections } from "./improvement.js";
import { card, figures, prose, toneOf } from "./parts.js";
import { reviewSections } from "./review.js";

const ICONS = { good: "check", warn: "alert", bad: "close", info: "question", plain: "info" };
const METHODS = {
  small_edit: "A small edit",
  adapted: "The lines of a reference that make the difference",
  model: "A fix by the model",
  rewrite: "A whole rewrite, so read it with care",
};
const SECTIONS = {
  validation: validationSections,
  improve: improvementSections,
  review: reviewSections,
};

// A remedy names a flag. Where the form has a field for it, name that.
const FIELDS = {
  validation: [
    [/pass --example( or --reference)?/, "fill in Examples"],
    ["with --property", "under Properties"],
  ],
  write: [
    ["--max-rounds", "Most drafts"],
    ["--seed", "seed"],
  ],
};
const inFormTerms = (kind, reason) =>
  (FIELDS[kind] ?? []).reduce((words, [flag, field]) => words.replace(flag, field), reason);

export function verdictView(kind, result) {
  const tone = toneOf(result.verdict);
  return h(
    "section.card.verdict",
    { "data-tone": tone, "aria-label": "Verdict" },
    h(
      ".verdict-words",
      h("span.verdict-icon", icon(result.verdict === "fixed" ? "wrench" : ICONS[tone])),
      h("div", h("h2", titled(result.verdict)), h("p", prose(inFormTerms(kind, result.reason)))),
    ),
    result.verdict !== "skipped" &&
      figures([...(kind === "validation" ? evidence(result) : []), ...costs(result)]),
  );
}

export function detailsView(kind, { result, files }) {
  const moves = (result.failovers ?? []).map(
    ({ failed, successor, reason }) => `Moved from ${failed} to ${successor}. ${reason}`,
  );
  const notes = [...result.notes, ...new Set(moves)];
  return [
    SECTIONS[kind]?.(result),
    downloads(files),
    notes.length > 0 &&
      card(
        "Notes",
        null,
        h(
          "ul.notes",
          notes.map((note) => h("li", prose(note))),
        ),
      ),
  ];
}

function validationSections({ findings, patch, repairs }) {
  const methods = repairs.map(({ method }) => METHODS[method]).join(". Then: ");
  const shown = [
    findings.length > 0 &&
      card(
        "Findings",
        null,
        findings.map((finding) => findingView(finding)),
      ),
    patch && card("Repair", methods, sideBySide(patch)),
  ];
  return shown.some(Boolean) && h(".pair", shown);
}

function evidence(result) {
  const { suite } = result;
  return [
    [
      "Inputs",
      result.inputs_tried.toLocaleString("en"),
      counted(result.trusted_values, "trusted value"),
    ],
    ["Coverage", percent(result.branch_coverage), result.guided ? "guided" : "unguided"],
    [
      "Tests",
      suite.checks.length + suite.properties.length,
      suite.mutants > 0 && `kill ${suite.mutants_killed} of ${counted(suite.mutants, "mutant")}`,
    ],
  ];
}

function costs(result) {
  const calls = Object.values(result.model_calls).reduce((sum, each) => sum + each, 0);
  const hasModel = Object.keys(result.models).length > 0;
  const cached =
    result.cached_calls > 0 && `${counted(result.cached_calls, "reply", "replies")} cached`;
  return [
    hasModel && [
      "Tokens",
      result.tokens_generated.toLocaleString("en"),
      counted(calls, "model call"),
    ],
    ["Time", duration(result.seconds), hasModel ? cached : "no model"],
  ];
}

export const modelsOf = (result) =>
  [...new Set(Object.values(result.models).map(({ name }) => name))].join(", ");
