import {
  NO_MODEL,
  compose,
  examplesField,
  field,
  modelChooser,
  numberField,
  sampleCards,
  submitButton,
} from "./compose.js";
import { fill, h } from "./dom.js";
import { editor } from "./editor.js";
import { button, notice, pageHead } from "./parts.js";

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

  const { set, draft, values } = compose("validation", form, {
    defaults: setup.defaults,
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
  if (draft.name) offer([draft.name], button("Choose another", null, () => fill(choice)));
  models.refresh(draft.model);

  function offer(functions, more) {
    const select = h(
      "select",
      { name: "name" },
      functions.map((name) => h("option", name)),
    );
    fill(choice, field("Function", select), more);
    return select;
  }

  let typed;
  function pick({ code }) {
    const now = values();
    const isSample = setup.samples.validation.some((sample) => sample.code === now.code);
    if (now.code.trim() && !isSample) typed = now;
    set({ code, spec: "", examples: "", properties: "" });
    const restore = button("Bring my code back", null, () => set(typed));
    fill(problem, typed && notice("info", "", "The sample took the place of your code.", restore));
    form.elements.code.setSelectionRange(0, 0);
    form.elements.code.focus();
  }

  return [
    pageHead(
      "Validate a function",
      "Three agents look for an input that breaks it, repair it, and write its tests.",
    ),
    models.status,
    form,
    sampleCards(setup.samples.validation, pick),
  ];
}
