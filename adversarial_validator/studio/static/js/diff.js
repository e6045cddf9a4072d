// A unified diff, set side by side.

import { hanging, painted, tokenise } from "./code.js";
import { h } from "./dom.js";
import { linesOf } from "./format.js";

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

export function sideBySide(patch, titles = ["Before", "After"]) {
  const rows = hunksOf(patch).flatMap((pairs, index) => [
    index > 0 && h(".diff-gap", "⋯"),
    pairs.map(([before, after]) =>
      h(
        ".diff-row",
        { "data-same": before?.isKept },
        side(before, after, "del"),
        side(after, before, "ins"),
      ),
    ),
  ]);
  return h(
    ".diff-frame",
    h(
      ".diff",
      h(
        ".diff-row.diff-titles",
        titles.map((title) => h("span", title)),
      ),
      rows,
    ),
  );
}

/** Return each hunk as pairs of lines. A line with no partner is paired with undefined. */
function hunksOf(patch) {
  const hunks = [];
  let [oldNumber, newNumber, removed, added] = [0, 0, [], []];
  const pairChanges = () => {
    while (removed.length || added.length) hunks.at(-1).push([removed.shift(), added.shift()]);
  };
  for (const line of linesOf(patch)) {
    const [header, text] = [HUNK.exec(line), line.slice(1)];
    if (header) {
      pairChanges();
      hunks.push([]);
      [oldNumber, newNumber] = [Number(header[1]), Number(header[2])];
    } else if (!hunks.length || line.startsWith("\\")) continue;
    else if (line.startsWith("-")) removed.push({ number: oldNumber++, text });
    else if (line.startsWith("+")) added.push({ number: newNumber++, text });
    else {
      pairChanges();
      hunks
        .at(-1)
        .push([oldNumber++, newNumber++].map((number) => ({ number, text, isKept: true })));
    }
  }
  pairChanges();
  return hunks;
}

function side(line, partner, tag) {
  if (!line) return h(".diff-side.blank");
  const number = h("span.number", { "aria-hidden": "true" }, line.number);
  if (line.isKept)
    return h(".diff-side", number, h("span.sign"), hanging(h("span.text", line.text)));
  const sign = h("span.sign", tag === "del" ? "−" : "+");
  return h(
    `.diff-side.${tag}`,
    number,
    sign,
    hanging(h(`${tag}.text`, changedWords(line.text, partner?.text))),
  );
}

/** Mark what lies between the words with which both lines start and end. */
function changedWords(text, other) {
  if (other === undefined) return painted(tokenise([text])[0]);
  const [own, theirs] = [text, other].map((line) => line.match(/\w+|[<>=!]+|\s+|[^]/gu) ?? []);
  const most = Math.min(own.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && own[head] === theirs[head]) head++;
  while (head + tail < most && own.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const cut = own.length - tail;
  const [start, middle, end] = [own.slice(0, head), own.slice(head, cut), own.slice(cut)].map(
    (words) => words.join(""),
  );
  return [start, middle && h("mark", middle), end];
}
