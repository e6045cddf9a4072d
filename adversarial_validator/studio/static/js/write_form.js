import { compose, examplesField, modelChooser, numberField, submitButton } from "./compose.js";
import { h } from "./dom.js";
import { pageHead } from "./parts.js";

const PLACEHOLDER = `def area(width: int, height: int) -> int
Say in words what it must do. A signature and a few examples help most.
area(2, 3) == 6`;

export function writeForm({ setup }) {
  const models = modelChooser({ isNeeded: true });
  const problem = h(".problem", { role: "alert" });
  const form = h(
    "form.compose",
    h(
      ".card.compose-main",
      h(".card-head", h("label", { for: "description" }, "Description")),
      h("textarea.description", {
        id: "description",
        name: "description",
        placeholder: PLACEHOLDER,
        required: true,
        spellcheck: "false",
      }),
      problem,
    ),
    h(
      ".card.compose-side",
      models.field,
      h(
        ".field-row",
        numberField("Most drafts", "rounds", 1, 10),
        numberField("Seed", "seed", 0, 2 ** 31 - 1),
      ),
      examplesField("area(0, 5) == 0"),
      submitButton("Write"),
    ),
  );

  const { draft, samples } = compose("write", form, {
    setup,
    problem,
    request: ({ seed, rounds, ...rest }) => ({
      ...rest,
      seed: Number(seed),
      rounds: Number(rounds),
    }),
    onError: (error) => error.model_failed && models.refresh(),
  });
  models.refresh(draft.model);

  return [
    pageHead(
      "Write a function",
      "A Writer drafts it, the validator attacks each draft, and a Critic reviews it.",
    ),
    models.status,
    form,
    samples,
  ];
}
