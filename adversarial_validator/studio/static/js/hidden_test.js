// What a sweep's hidden test showed about a run, which may contradict the run's own verdict.

import { h } from "./dom.js";
import { capitalised } from "./format.js";
import { banner } from "./parts.js";

// For each outcome: its name, its tone and what it means.
export const OUTCOMES = {
  fixed: ["Rightly fixed", "good", "The code had a bug, and the repair passes the hidden test."],
  found: ["Bug found", "good", "The code has a bug. The run found one, and offered no repair."],
  wrong: ["Wrong repair", "bad", "The code had a bug, and the repair fails the hidden test."],
  missed: ["Bug missed", "bad", "The code has a bug, and the run did not find it."],
  quiet: ["Rightly quiet", "good", "The code is correct, and the run reported no bug."],
  alarm: ["False alarm", "bad", "The code is correct, but the run reported a bug."],
  broken: ["Broke right code", "bad", "The code was correct. Its repair fails the hidden test."],
  approved_right: ["Rightly approved", "good", "The approved code passes the hidden test."],
  approved_wrong: ["False approval", "bad", "The approved code fails the hidden test."],
  rejected_right: ["False rejection", "warn", "It passes the hidden test, but was not approved."],
  rejected_wrong: ["Rightly rejected", "warn", "It fails the hidden test, and was not approved."],
};

export function hiddenTestView({ outcome, condition, case: name }) {
  const [title, tone, meaning] = OUTCOMES[outcome];
  return banner("Outcome by the hidden test", { tone, title }, [
    h("p", meaning),
    h("p.quiet", `${capitalised(condition)} · ${name}`),
  ]);
}
