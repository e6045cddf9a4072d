// A question that the run waits on.

import { post } from "./api.js";
import { inline } from "./code.js";
import { sideBySide } from "./diff.js";
import { fill, h } from "./dom.js";
import { capitalised, shortened } from "./format.js";
import { icon } from "./icons.js";
import { button, prose } from "./parts.js";

export function questionView(runId, { number, finding, choices, example_if_bug: ifBug }) {
  const problem = h("p.field-error", { role: "alert" });
  const typed = h("input.mono", {
    id: "answer",
    required: true,
    autocomplete: "off",
    spellcheck: "false",
    placeholder: "0, 'text' or raises ValueError",
  });

  async function answer(outcome, isBug = false) {
    try {
      await post(`runs/${runId}/answer`, { number, outcome, is_bug: isBug });
    } catch (error) {
      fill(problem, prose(error.message));
    }
  }

  function onsubmit(event) {
    event.preventDefault();
    answer(typed.value);
  }

  const accept = () => answer(repair.outcome);

  /** The key counts only inside the card, and never as part of a typed answer or a shortcut. */
  function onkeydown({ key, target, repeat, ctrlKey, metaKey, altKey }) {
    const isAlone = !(repeat || ctrlKey || metaKey || altKey);
    if (repair && isAlone && target !== typed && key.toLowerCase() === "y") accept();
  }

  const repair = choices.find(({ patch }) => patch);
  const steps = finding.steps.map((step) => inline(shortened(step, 200)));
  const unlessOffered = (label, text) =>
    !choices.some(({ outcome }) => outcome === text) &&
    h("p.basis", `${label}: `, h("code", shortened(text, 200)));
  return h(
    "section.card.question",
    { "aria-label": "Question", tabindex: -1, onkeydown },
    steps.slice(0, -1).map((step) => h("div", step)),
    h(
      "h2",
      icon("question"),
      h("span", "What should ", steps.at(-1), steps.length > 1 ? " do then?" : " do?"),
    ),
    h("p.basis", prose(finding.basis)),
    unlessOffered("Now", finding.actual),
    unlessOffered("Perhaps", finding.expected),
    (choices.length > 0 || ifBug) &&
      h(
        ".choices",
        choices.map(({ outcome, remark }) =>
          h(
            "button.choice",
            { type: "button", onclick: () => answer(outcome) },
            h("code", shortened(outcome, 200)),
            h("span", capitalised(remark)),
          ),
        ),
        ifBug &&
          h(
            "button.choice",
            { type: "button", onclick: () => answer(null, true) },
            h("b", "That is a bug"),
            h("span", "The property must hold for this input too"),
          ),
      ),
    repair && [
      h("p", "If so, this repairs it:"),
      sideBySide(repair.patch, ["Now", "With the suggested result"]),
      h(
        ".actions",
        h(
          "button.button.primary",
          { type: "button", onclick: accept, "aria-keyshortcuts": "Y" },
          "Accept the suggestion and its repair",
          h("kbd", { "aria-hidden": "true" }, "Y"),
        ),
      ),
    ],
    h(
      "form.own-answer",
      { onsubmit },
      h("label", { for: "answer" }, choices.length ? "Or another result" : "The right result"),
      typed,
      h("button.button", { type: "submit" }, "Answer"),
      button("Leave it open", null, () => answer(null), ".ghost"),
    ),
    problem,
  );
}
