// A plain text area, over a coloured copy of its text. Tab still moves the focus on.

import { painted, tokenise } from "./code.js";
import { fill, h, hasHidden } from "./dom.js";

const MOST_COLOURED = 20_000;

export function editor(attributes) {
  const area = h("textarea", {
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    ...attributes,
  });
  const numbers = h("pre.editor-numbers");
  const copy = h("pre.editor-copy");
  const warning = h(
    "p.editor-warning",
    { hidden: true },
    "This holds hidden characters, which can make code read other than it runs. A run spells them out.",
  );
  const field = h(".editor", h(".editor-under", { "aria-hidden": "true" }, copy, numbers), area);

  function repaint() {
    const lines = area.value.split("\n");
    warning.hidden = !hasHidden(area.value);
    const isPlain = !warning.hidden || area.value.length > MOST_COLOURED;
    field.classList.toggle("plain", isPlain);
    fill(numbers, lines.map((_, index) => index + 1).join("\n"));
    fill(copy, !isPlain && tokenise(lines).map((pieces) => [painted(pieces), "\n"]));
    keepInStep();
  }

  function keepInStep() {
    copy.style.translate = `${-area.scrollLeft}px ${-area.scrollTop}px`;
    numbers.style.translate = `0 ${-area.scrollTop}px`;
  }

  function keepIndent(event) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
    const line = area.value.slice(0, area.selectionStart).split("\n").at(-1);
    const indent = line.match(/^[ \t]*/)[0] + (line.trimEnd().endsWith(":") ? "    " : "");
    // Unlike setting the value, this can be undone.
    if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }

  area.addEventListener("input", repaint);
  area.addEventListener("scroll", keepInStep);
  area.addEventListener("keydown", keepIndent);
  repaint();
  return [field, warning];
}
