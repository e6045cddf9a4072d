// Python as coloured text, and the source with its branches.

import { h } from "./dom.js";
import { linesOf } from "./format.js";

const KEYWORDS =
  "and as assert async await break class continue def del elif else except finally " +
  "for from global if import in is lambda nonlocal not or pass raise return try while with yield";
const PATTERNS = {
  comment: /#.*/,
  string: /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/,
  name: /(?<=\b(?:def|class) )\w+/,
  keyword: new RegExp(`\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b`),
  constant: /\b(?:\d[\w.]*|True|False|None)\b/,
};
const TOKEN = new RegExp(
  Object.values(PATTERNS)
    .map(({ source }) => `(${source})`)
    .join("|"),
  "g",
);
const KINDS = Object.keys(PATTERNS);
const MOST_LINES = 400;
const DEEPEST_HANG = 12;

/** Split each line into pieces of the form `[text, kind]`. */
export function tokenise(lines) {
  const source = lines.join("\n");
  const coloured = [[]];
  const add = (text, kind) =>
    text.split("\n").forEach((piece, index) => {
      if (index) coloured.push([]);
      if (piece) coloured.at(-1).push([piece, kind]);
    });
  let done = 0;
  for (const match of source.matchAll(TOKEN)) {
    add(source.slice(done, match.index));
    add(match[0], KINDS[match.slice(1).findIndex((group) => group !== undefined)]);
    done = match.index + match[0].length;
  }
  add(source.slice(done));
  return coloured;
}

export const painted = (pieces) =>
  pieces.map(([text, kind]) => (kind ? h(`span.${kind}`, text) : text));

export const inline = (text) =>
  h(
    "code.value",
    painted(tokenise([text]).flatMap((pieces, index) => (index ? [["\n"], ...pieces] : pieces))),
  );

/** `flagged` holds the numbers of lines with a bug. A long file is cut `around` a line. */
export function listing(source, label, { branches = [], flagged = [], around = 1 } = {}) {
  const lines = linesOf(source);
  // A paste starts with blank lines where it had prose or a fence.
  const blank = Math.max(lines.findIndex(Boolean), 0);
  const first = Math.max(lines.length > MOST_LINES ? around - 5 : 1, blank + 1);
  const shown = tokenise(lines).slice(first - 1, first - 1 + MOST_LINES);
  const left = lines.length - blank - shown.length;
  const rows = shown.map((pieces, index) => {
    const number = first + index;
    return row(
      number,
      pieces,
      branches.filter(({ line }) => line === number),
      flagged.includes(number),
    );
  });
  return h(
    ".listing",
    { tabindex: 0, role: "group", "aria-label": label },
    rows,
    left > 0 && h("p.quiet.padded", `${left.toLocaleString("en")} more lines are not shown.`),
  );
}

/** Make a line that wraps go on to the right of its own indentation. */
export function hanging(line) {
  const indent = Math.min(line.textContent.search(/[^ ]|$/), DEEPEST_HANG) + 2;
  Object.assign(line.style, { paddingLeft: `${indent}ch`, textIndent: `-${indent}ch` });
  return line;
}

function row(number, pieces, branches, isFlagged) {
  const missed = branches.filter(({ isReached }) => !isReached);
  const state = branches.length > 0 && (missed.length ? "missed" : "reached");
  const words =
    missed.map(({ description }) => description).join("; ") ||
    `line ${number}: every branch reached`;
  const dots = branches.map(({ isReached, isNew }) =>
    h("i", { "data-reached": isReached, "data-new": isNew }),
  );
  return h(
    ".line",
    { "data-line": number, "data-branch": state, "data-flagged": isFlagged },
    h("span.number", { "aria-hidden": "true" }, number),
    h("span.dots", state ? { role: "img", "aria-label": words, title: words } : {}, dots),
    hanging(h("span.text", painted(pieces))),
  );
}
