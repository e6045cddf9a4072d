// The small pieces that every page is built from.

import { h } from "./dom.js";
import { partsOf, titled } from "./format.js";
import { icon } from "./icons.js";

const TONES = {
  good: ["passed", "approved", "improved", "push_ready", "accepted", "met", "approve"],
  warn: ["fixed", "unapproved", "partial", "revise", "medium", "verify", "unusable"],
  bad: [
    "bug",
    "damaged",
    "failed",
    "not_push_ready",
    "confirmed",
    "likely",
    "high",
    "blocks",
    "differs",
    "refused",
    "unmet",
  ],
  info: ["inconclusive", "question", "asking"],
  accent: ["running", "stopping"],
};
const BANNER_ICONS = {
  good: "check",
  warn: "alert",
  bad: "close",
  info: "question",
  plain: "info",
};
const NOTICE_ICONS = { bad: "alert", warn: "alert", good: "check" };

export function toneOf(word) {
  return Object.keys(TONES).find((tone) => TONES[tone].includes(word.toLowerCase())) ?? "plain";
}

export function badge(word, label = titled(word.toLowerCase()), tone = toneOf(word)) {
  return h("span.badge", { "data-tone": tone }, label);
}

/** Make the large card that says how a run ended. */
export function banner(label, { tone, title, iconName = BANNER_ICONS[tone] }, words, aside) {
  return h(
    "section.card.verdict",
    { "data-tone": tone, "aria-label": label },
    h(".verdict-words", h("span.verdict-icon", icon(iconName)), h("div", h("h2", title), words)),
    aside,
  );
}

/** Show a sentence, with what is between backticks set as code. */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? h("code", piece) : piece));
}

export function button(label, iconName, onclick, classes = "") {
  return h(
    `button.button${classes}`,
    { type: "button", onclick },
    iconName && icon(iconName),
    label,
  );
}

export function iconButton(label, iconName, onclick) {
  const attributes = { type: "button", onclick, "aria-label": label, title: label };
  return h("button.button.square", attributes, icon(iconName));
}

export function link(label, iconName, href, classes = "") {
  return h(`a.button${classes}`, { href }, iconName && icon(iconName), label);
}

export function notice(tone, title, words, ...actions) {
  return h(
    ".notice",
    { "data-tone": tone },
    icon(NOTICE_ICONS[tone] ?? "info"),
    h(".notice-words", title && h("strong", title), words && h("p", prose(words))),
    actions.some(Boolean) && h(".actions", actions),
  );
}

export function card(title, aside, ...children) {
  return h(
    "section.card",
    { "aria-label": title },
    h("header.card-head", h("h2", title), aside && h(".aside", aside)),
    children,
  );
}

export function empty(iconName, title, words, ...actions) {
  return h(
    ".empty",
    h("span.empty-icon", icon(iconName)),
    h("h2", title),
    h("p", prose(words)),
    actions.length > 0 && h(".actions", actions),
  );
}

export const loading = (words) => h(".loading", h("span.spinner"), words);

export function pageHead(title, words) {
  return h("header.page-head", h("h1", title), h("p", prose(words)));
}

export function runHead(target, back, meta, ...actions) {
  const { file, name } = partsOf(target);
  return h(
    "header.run-head",
    h(
      "a.button.square",
      { href: back.href, "aria-label": back.label, title: back.label },
      icon("back"),
    ),
    h(".run-title", h("h1", name || "A run"), h("p.meta", file && h("span", file), meta)),
    h(".actions", actions),
  );
}

/** Each item is a label, a figure and a remark. */
export function figures(items) {
  return h(
    "dl.figures",
    items
      .filter(Boolean)
      .map(([label, value, remark]) =>
        h("div", h("dt", label), h("dd", h("b", value), remark && h("span", remark))),
      ),
  );
}

export function table(label, header, rows) {
  return h(
    ".table-scroll",
    { tabindex: 0, role: "group", "aria-label": label },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          header.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      h(
        "tbody",
        rows.map((cells) =>
          h(
            "tr",
            cells.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );
}

export function openDialog(title, ...children) {
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "header.card-head",
      h("h2", title),
      iconButton("Close", "close", () => dialog.close()),
    ),
    h(".dialog-body", { tabindex: 0 }, children),
  );
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  document.getElementById("main").append(dialog);
  dialog.showModal();
}
