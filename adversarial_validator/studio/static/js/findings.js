import { inline } from "./code.js";
import { sideBySide } from "./diff.js";
import { h } from "./dom.js";
import { shortened } from "./format.js";
import { badge, prose } from "./parts.js";

const LONGEST_VALUE = 2000;

export function callRows({ call, steps = [call], expected, actual, grade }) {
  const isOpen = grade === "question";
  const cell = (label, value, tone) =>
    value && h("div", { "data-tone": tone }, h("dt", label), h("dd", value));
  const plain = (text) => text && h("code.value", shortened(text, LONGEST_VALUE));
  return h(
    "dl.call",
    cell(
      steps.length > 1 ? "Calls" : "Call",
      call && steps.map((step) => h("div", inline(shortened(step, LONGEST_VALUE)))),
    ),
    cell(isOpen ? "Perhaps" : "Expected", plain(expected), !isOpen && "good"),
    cell("Actual", plain(actual), !isOpen && "bad"),
  );
}

export function findingView(finding, remark) {
  const { grade, line, basis, patch } = finding;
  return h(
    "article.finding",
    h(
      "header",
      badge(grade, { confirmed: "Confirmed bug", likely: "Likely bug" }[grade]),
      remark && badge("accepted", remark),
      line && h("span.quiet", `Line ${line}`),
    ),
    callRows(finding),
    h("p.basis", prose(basis)),
    patch && [h("p", "If so, this repairs it:"), sideBySide(patch, ["Now", "Repaired"])],
  );
}
