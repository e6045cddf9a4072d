// How a run ended: its verdict, and then what each kind of run has to show.

import { sideBySide } from "./diff.js";
import { h } from "./dom.js";
import { downloads } from "./downloads.js";
import { findingView } from "./findings.js";
import { counted, duration, percent, titled } from "./format.js";
import { improvementSections } from "./improvement.js";
import { banner, card, figures, prose, toneOf } from "./parts.js";
import { inPageTerms } from "./remedies.js";
import { reviewSections } from "./review.js";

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

/** `isJudged` says that a hidden test has the last word, so the verdict gets no colour. */
export function verdictView(kind, result, isJudged = false) {
  const { verdict, reason, notes } = result;
  const heading = isJudged
    ? { tone: "plain", title: `The run's own verdict: ${titled(verdict)}` }
    : { tone: toneOf(verdict), title: titled(verdict) };
  if (verdict === "fixed") heading.iconName = "wrench";
  const sentences = [reason, ...notes.filter(limitsTheVerdict)];
  return banner(
    "Verdict",
    heading,
    sentences.map((sentence) => h("p", prose(inPageTerms(kind, sentence)))),
    verdict !== "skipped" &&
      figures([...(kind === "validation" ? evidence(result) : []), ...costs(result)]),
  );
}

const limitsTheVerdict = (note) => note.startsWith("Not checked by themselves");

export function detailsView(kind, { result, files }) {
  const moves = (result.failovers ?? []).map(
    ({ failed, successor, reason }) => `Moved from ${failed} to ${successor}. ${reason}`,
  );
  const notes = [...result.notes.filter((note) => !limitsTheVerdict(note)), ...new Set(moves)];
  return [
    SECTIONS[kind]?.(result),
    downloads(files),
    notes.length > 0 &&
      card(
        "Notes",
        null,
        h(
          "ul.notes",
          notes.map((note) => h("li", prose(inPageTerms(kind, note)))),
        ),
      ),
  ];
}

function validationSections({ findings, patch, repairs }) {
  const methods = repairs.map(({ method }) => METHODS[method]).join(". Then: ");
  const questions = findings.filter(({ grade }) => grade === "question");
  const shown = [
    findings.length > 0 &&
      card(
        "Findings",
        questions.length > 1 && "The question likeliest to be a bug comes first",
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
    // Older logs did not count the tokens read.
    result.tokens_read > 0 && ["Tokens read", result.tokens_read.toLocaleString("en")],
    hasModel && [
      "Tokens written",
      result.tokens_generated.toLocaleString("en"),
      counted(calls, "model call"),
    ],
    ["Time", duration(result.seconds), hasModel ? cached : "no model"],
  ];
}

export const modelsOf = (result) =>
  [...new Set(Object.values(result.models).map(({ name }) => name))].join(", ");
