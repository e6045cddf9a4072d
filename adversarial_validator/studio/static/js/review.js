// A review: what blocks, the findings by file, the criteria and the reviewers.

import { sideBySide } from "./diff.js";
import { h } from "./dom.js";
import { callRows } from "./findings.js";
import { counted, titled } from "./format.js";
import { badge, card, prose, table } from "./parts.js";

export function reviewSections(result) {
  const { criteria, reviewers, functions, repairs } = result;
  return [
    blockers(result),
    byFile(result),
    criteria.length > 0 &&
      card(
        "Criteria",
        `${criteria.filter((each) => each.is_met).length} of ${criteria.length} met`,
        table(
          "Criteria",
          ["State", "Criterion", "Test"],
          criteria.map((each) => [
            badge(each.is_met ? "met" : "unmet"),
            [prose(each.text), each.reason && h("p.quiet", prose(each.reason))],
            each.test && h("code", each.test),
          ]),
        ),
      ),
    h(
      ".pair",
      reviewers.length > 0 &&
        card(
          "Reviewers",
          `Profile: ${result.profile}`,
          table(
            "Reviewers",
            ["Reviewer", "Reported"],
            reviewers.map(({ seat: specialty, findings, failure }) => [
              titled(specialty),
              failure ? [badge("failed", "No answer"), " ", failure] : counted(findings, "finding"),
            ]),
          ),
        ),
      functions.length > 0 &&
        card(
          "Functions attacked",
          null,
          table(
            "Functions attacked",
            ["Verdict", "Function"],
            functions.map(({ target, verdict, reason }) => [
              badge(verdict),
              [h("code", target), h("p.quiet", prose(reason))],
            ]),
          ),
        ),
    ),
    repairs.map(({ file, problem, patch }) =>
      card(`Repair of ${file}`, problem, sideBySide(patch)),
    ),
  ];
}

function blockers({ findings, unfinished }) {
  const items = [
    ...findings
      .filter(({ blocks }) => blocks)
      .map((each) => [h("b", placeOf(each)), " · ", prose(each.problem)]),
    ...unfinished.map((words) => [h("b", "Not done"), " · ", prose(words)]),
  ];
  return (
    items.length > 0 &&
    card(
      "What blocks the push",
      null,
      h(
        "ul.notes",
        items.map((item) => h("li", item)),
      ),
    )
  );
}

function byFile({ files, findings, dropped }) {
  const groups = new Map(findings.map(({ file }) => [file, []]));
  for (const finding of findings) groups.get(finding.file).push(finding);
  for (const { path } of files) groups.set(path, groups.get(path) ?? []);
  const details = new Map(files.map((file) => [file.path, file]));
  const summary = counted(findings.length, "finding") + (dropped ? `, and ${dropped} dropped` : "");
  return card(
    "Findings by file",
    summary,
    groups.size
      ? [...groups].map(([path, own]) => fileView(path, details.get(path), own))
      : h("p.quiet.padded", "The change holds no file."),
  );
}

function fileView(path, file, findings) {
  const head = [
    h("code.step-reason", path || "The change as a whole"),
    file && h("span.quiet", file.old_path ? `renamed from ${file.old_path}` : file.status),
    file &&
      h(
        "span.tally",
        h("span", { "data-tone": "good" }, `+${file.added}`),
        h("span", { "data-tone": "bad" }, `−${file.removed}`),
      ),
    badge(
      findings.some(({ blocks }) => blocks) ? "blocks" : "plain",
      file?.unread && !findings.length
        ? `Not read: ${file.unread}`
        : counted(findings.length, "finding"),
    ),
  ];
  return findings.length
    ? h("details.step", { open: true }, h("summary", head), findings.map(reviewFindingView))
    : h(".step", h(".summary", head));
}

function reviewFindingView(finding) {
  const { severity, confidence, topic, line, showing, waiver, proof, raised_by: raisers } = finding;
  const facts = [
    line > 0 && `Line ${line}`,
    titled(topic),
    `confidence ${confidence} of 10`,
    proof ? `backed by ${proof.replaceAll("_", " ")}` : "on a model's word",
    raisers.length > 1 && `raised by ${raisers.map(titled).join(" and ")}`,
    finding.rule,
    finding.id && `id ${finding.id}`,
  ];
  return h(
    "article.finding",
    h(
      "header",
      badge(severity),
      finding.blocks && badge("blocks"),
      waiver && badge("waived"),
      showing !== "shown" && badge(showing, showing === "verify" ? "Verify" : "Unsure"),
      h("span.quiet", facts.filter(Boolean).join(" · ")),
    ),
    h("p", prose(finding.problem)),
    finding.call && callRows(finding),
    [
      ["Evidence", finding.evidence],
      ["Fix", finding.fix],
      ["Waived", waiver],
    ].map(([label, words]) => words && h("p.basis", h("b", `${label} `), prose(words))),
  );
}

const placeOf = ({ file, line }) => (line > 0 ? `${file}:${line}` : file);
