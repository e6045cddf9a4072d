// What the Validate and Write forms share: the model, samples, a kept draft, and sending.

import { post } from "./api.js";
import { fill, h } from "./dom.js";
import { keep, kept, replacedTexts, saveText, takeText, textOf } from "./drafts.js";
import { icon } from "./icons.js";
import { button, notice } from "./parts.js";
import { inPageTerms } from "./remedies.js";

export const NO_MODEL = "/none";
const PAGES = { validation: "validate", write: "write" };
const SHORTCUT = navigator.platform.startsWith("Mac") ? "⌘ Enter" : "Ctrl Enter";

export const formAddress = (kind) => `#/${PAGES[kind]}`;
export const runAddress = ({ kind, id }) => `${formAddress(kind)}/${id}`;

export async function start(form) {
  location.hash = runAddress(await post("runs", form));
}

export function field(label, control, hint) {
  const id = `field-${control.name}`;
  control.id = id;
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h(
    ".field",
    h("label", { for: id }, label),
    control,
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

export const numberField = (label, name, min, max) =>
  field(label, h("input", { name, type: "number", min, max, required: true }));

export const examplesField = (placeholder) =>
  field(
    "Examples",
    h("textarea.mono", { name: "examples", rows: 2, spellcheck: "false", placeholder }),
    "Optional. One on each line, taken as true.",
  );

export function submitButton(label) {
  return h(
    "button.button.primary.large",
    { type: "submit", "aria-keyshortcuts": "Control+Enter" },
    icon("play"),
    label,
    h("kbd", { "aria-hidden": "true" }, SHORTCUT),
  );
}

function sampleCards(samples, onPick) {
  return h(
    "section.samples",
    { "aria-label": "Samples" },
    h("h2", "Or start from a sample"),
    h(
      ".sample-list",
      samples.map((sample) =>
        h(
          "button.sample",
          { type: "button", onclick: () => onPick(sample) },
          h("b", sample.title),
          h("span", sample.about),
        ),
      ),
    ),
  );
}

/**
 * Wire up a form, and return its kept draft and its sample cards. `request` turns the form's values
 * into a request, and `onError` is told of a refusal.
 */
export function compose(kind, form, { setup, request, problem, onError }) {
  const samples = setup.samples[kind];
  const replaced = h(".problem");
  problem.after(replaced);
  const controls = () => [...form.elements].filter(({ name }) => name);
  const property = (control) => (control.type === "checkbox" ? "checked" : "value");
  const values = () =>
    Object.fromEntries(controls().map((each) => [each.name, each[property(each)]]));

  function set(given) {
    for (const control of controls().filter(({ name }) => given[name] != null)) {
      control[property(control)] = given[control.name];
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
    fill(problem);
    const noun = kind === "write" ? "description" : "code";
    const restore = button(`Bring my ${noun} back`, null, () => replace(takeText(kind, samples)));
    const words = `Other text has taken the place of your ${noun}.`;
    fill(replaced, replacedTexts(kind).length > 0 && notice("info", "", words, restore));
  }

  function replace(text) {
    set(textOf(kind, text));
    const area = form.querySelector("textarea");
    area.setSelectionRange(0, 0);
    area.focus();
  }

  function pick(sample) {
    saveText(kind, samples);
    replace(sample);
  }

  let isSending = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    try {
      await start({ kind, ...request(values()) });
    } catch (error) {
      fill(problem, notice("bad", "", inPageTerms(kind, error.message)));
      problem.scrollIntoView({ block: "nearest" });
      onError(error);
    }
    isSending = false;
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  const draft = kept(kind) ?? {};
  set({ ...setup.defaults, ...draft, model: null });
  form.addEventListener("input", () => keep(kind, values()));
  return { draft, samples: sampleCards(samples, pick) };
}

/** Make the list of models, and a notice for when the one that the flags choose is not ready. */
export function modelChooser({ isNeeded }) {
  const select = h("select", { name: "model" }, h("option", { value: "" }, "Looking for Ollama…"));
  const status = h(".model-status", { role: "status" });

  async function refresh(preferred) {
    const offer = await post("models").catch((error) => ({ others: [], problem: error.message }));
    const options = [
      ...(offer.configured ? [["", offer.configured]] : []),
      ...offer.others.map((name) => [name, name]),
      ...(isNeeded ? [] : [[NO_MODEL, "No model"]]),
    ];
    const chosen = select.value || preferred;
    fill(
      select,
      (options.length ? options : [["", "None available"]]).map(([value, name]) =>
        h("option", { value, selected: value === chosen }, name),
      ),
    );
    const isExpected = offer.is_off && !isNeeded;
    fill(status, offer.problem && !isExpected && explanation(offer));
  }

  function explanation(offer) {
    const retry =
      !offer.is_off &&
      button("Check again", null, () => {
        select.value = "";
        refresh();
      });
    const problem = inPageTerms("validation", offer.problem);
    if (offer.others.length) return notice("info", "The usual model is not ready", problem, retry);
    const title = isNeeded ? "Writing needs a model" : "No model is ready";
    const meanwhile = isNeeded ? "" : " Until then, you can validate with no model.";
    return notice("warn", title, problem + meanwhile, retry);
  }

  return { field: field("Model", select), status, refresh };
}
