// The Writer and the Critic, round by round.

import { listing } from "./code.js";
import { sideBySide } from "./diff.js";
import { append, fill, h } from "./dom.js";
import { callRows, findingView } from "./findings.js";
import { capitalised, titled } from "./format.js";
import { icon } from "./icons.js";
import { agentHead, tokensInWords } from "./lanes.js";
import { ModelWork } from "./model_work.js";
import { badge, prose } from "./parts.js";
import { inPageTerms } from "./remedies.js";

const RUBRIC = ["correctness", "edge_cases", "security", "readability", "performance"];

export class Exchange {
  constructor() {
    this.rounds = new Map();
    this.modelWork = new ModelWork();
    this.cards = h(".stack");
    this.node = h(".stack", this.cards, this.modelWork.node);
  }

  add(step) {
    const { event, round: number, role, words } = step;
    this.modelWork.add(step);
    if (event.event === "writing_started") {
      const text = [event.description.trim(), ...event.examples].join("\n");
      append(
        this.cards,
        h(
          "section.card.brief",
          { "aria-label": "Description" },
          h("h2", "Description"),
          h("pre", text),
        ),
      );
      return;
    }
    if (!number) return; // Only a failover comes before the first round, and the notes have it.
    const round = this.round(number);
    if (event.event === "agent_started") round.showActivity(`${titled(role)}: ${words}`);
    else if (event.event === "draft_written") round.showCode(event.source, event.diff);
    else if (event.event === "critique_made") round.showCritique(event.critique);
    else if (event.event === "draft_judged") round.showJudged(event.draft);
  }

  showTokens(event) {
    this.latest?.showTokens(tokensInWords(event));
  }

  rest() {
    this.latest?.showActivity(null);
  }

  finish(result) {
    for (const draft of result?.drafts ?? [])
      this.round(draft.number).showJudged(draft, result.drafts.length > 1 && result.chosen);
    for (const round of this.rounds.values()) round.finish();
  }

  round(number) {
    if (!this.rounds.has(number)) {
      this.rest();
      this.latest = new Round(number);
      this.rounds.set(number, this.latest);
      append(this.cards, this.latest.node);
    }
    return this.rounds.get(number);
  }
}

class Round {
  constructor(number) {
    this.status = h(".aside");
    this.code = h("div", h("p.quiet.padded.pending", "The draft will appear here."));
    this.decision = h("span");
    this.rubric = h(
      "div",
      h("p.quiet.padded.pending", "Reads the draft once it has been attacked."),
    );
    this.change = h("div");
    this.checks = h("div");
    this.node = h(
      "section.card.draft",
      { "aria-label": `Round ${number}` },
      h("header.card-head", h("h2", `Round ${number}`), this.status),
      h(
        ".draft-sides",
        h("div", agentHead("writer"), this.code),
        h("div", agentHead("critic", this.decision), this.rubric),
      ),
      this.change,
      this.checks,
    );
  }

  showActivity(words) {
    if (this.isJudged) return;
    this.tokens = h("span");
    fill(this.status, words && [h("span.spinner"), h("span.activity-words", words), this.tokens]);
  }

  showTokens(words) {
    if (this.tokens) fill(this.tokens, `· ${words}`);
  }

  showCode(source, diff) {
    fill(this.code, listing(source, "The draft"));
    fill(this.change, diff && sideBySide(diff, ["The draft before", "This draft"]));
  }

  showCritique({ decision, issues }) {
    fill(this.decision, badge(decision));
    fill(
      this.rubric,
      h(
        "ul.rubric",
        RUBRIC.map((category) =>
          rubricRow(
            category,
            issues.filter((issue) => issue.category === category),
          ),
        ),
      ),
    );
  }

  showJudged(draft, chosen) {
    const doubt = draft.doubt && prose(inPageTerms("write", draft.doubt));
    this.isJudged = true;
    this.showCode(draft.source, draft.diff);
    if (draft.critique) this.showCritique(draft.critique);
    fill(
      this.status,
      chosen === draft.number && badge("best", "Best draft"),
      draft.is_approved ? badge("approved") : badge("unapproved", "Not approved"),
    );
    fill(
      this.checks,
      h(
        ".draft-checks",
        h("p", h("b", "Checks "), `${capitalised(draft.words)}. `, doubt),
        draft.repairs.map(({ description }) => h("p", h("b", "Repair "), prose(description))),
      ),
      draft.mended.map((finding) => findingView(finding, "Repaired")),
      [...draft.findings, ...draft.questions].map((finding) => findingView(finding)),
    );
  }

  finish() {
    this.showActivity(null);
    for (const pending of this.node.querySelectorAll(".pending"))
      fill(pending, "Nothing came of this round.");
  }
}

function rubricRow(category, issues) {
  const isClear = issues.every(({ dropped }) => dropped);
  const verdict = issues.length ? (isClear ? "Dropped" : "Issue") : "No issue";
  return h(
    "li",
    { "data-tone": isClear ? "good" : "warn" },
    icon(isClear ? "check" : "alert"),
    h("b", titled(category)),
    h("span.quiet", verdict),
    issues.map((issue) =>
      h(
        ".issue",
        h("p", prose(issue.problem)),
        issue.dropped ? h("p.quiet", `Dropped: ${issue.dropped}`) : issue.actual && callRows(issue),
      ),
    ),
  );
}
