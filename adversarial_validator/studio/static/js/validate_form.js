import {
  NO_MODEL,
  compose,
  examplesField,
  field,
  modelChooser,
  numberField,
  submitButton,
} from "./compose.js";
import { fill, h } from "./dom.js";
import { keep, kept } from "./drafts.js";
import { editor } from "./editor.js";
import { pageHead } from "./parts.js";

const PLACEHOLDER = `def area(width: int, height: int) -> int:
    """Paste a function here, with any helpers that it needs.

    A docstring or an example tells the agents what is right.
    """`;

export function validateForm({ setup }) {
  const models = modelChooser({ isNeeded: false });
  const problem = h(".problem", { role: "alert" });
  const choice = h(".function-choice");
  const form = h(
    "form.compose",
    h(
      ".card.compose-main",
      h(".card-head", h("label", { for: "code" }, "Python code"), h(".aside", "Runs in a sandbox")),
      editor({
        id: "code",
        name: "code",
        placeholder: PLACEHOLDER,
        required: true,
        oninput: () => fill(choice),
      }),
      problem,
    ),
    h(
      ".card.compose-side",
      choice,
      models.field,
      h(
        ".field-row",
        h(
          "label.switch",
          h("span", "Coverage guidance"),
          h("input", { type: "checkbox", role: "switch", name: "guided" }),
        ),
        numberField("Seed", "seed", 0, 2 ** 31 - 1),
      ),
      field(
        "What it should do",
        h("textarea", { name: "spec", rows: 2 }),
        "Optional. Adds to the docstring.",
      ),
      examplesField("area(2, 3) == 6"),
      field(
        "Properties",
        h("textarea.mono", {
          name: "properties",
          rows: 2,
          spellcheck: "false",
          placeholder: "result >= 0",
        }),
        "Optional. One on each line, true of every call.",
      ),
      submitButton("Validate"),
    ),
  );

  const { draft, samples } = compose("validation", form, {
    setup,
    problem,
    request: ({ model, seed, ...rest }) => ({
      ...rest,
      seed: Number(seed),
      ...(model === NO_MODEL ? { use_model: false } : { model }),
    }),
    onError(error) {
      if (error.model_failed) models.refresh();
      if (error.functions) offer(error.functions).focus();
    },
  });
  if (draft.name) offer(kept("functions") ?? [draft.name], draft.name);
  models.refresh(draft.model);

  function offer(functions, chosen) {
    keep("functions", functions);
    const select = h(
      "select",
      { name: "name" },
      functions.map((name) => h("option", { selected: name === chosen }, name)),
    );
    fill(choice, field("Function", select));
    return select;
  }

  return [
    pageHead(
      "Validate a function",
      "Three agents look for an input that breaks it, repair it, and write its tests.",
    ),
    models.status,
    form,
    samples,
  ];
}
