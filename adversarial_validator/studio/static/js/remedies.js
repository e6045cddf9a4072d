// Messages are worded for the terminal. These rewrite their remedies for someone at the page.

// Where the form has a field for a flag, the field is named.
const FIELDS = [
  [/,? or --reference/g, ""],
  [/pass --example/g, "fill in Examples"],
  [/with --example/g, "under Examples"],
  [/--example/g, "Examples"],
  [/with --property/g, "under Properties"],
  [/--seed/g, "seed"],
  [/(?<=another |larger )--(\w+-)?model/g, "model"],
  [/<subject>/g, "the paste"],
];
const STUDIO_FLAG =
  /--(time-budget|max-rounds|threshold|preset|python|model|host|env|log-dir)(?![\w-])/g;

/** Text between backticks is a command or the user's code, and stays as it is. */
export function inPageTerms(kind, message) {
  if (kind !== "validation" && kind !== "write") return message;
  const fields = kind === "write" ? [...FIELDS, [/--max-rounds/g, "Most drafts"]] : FIELDS;
  const reworded = (text) =>
    fields
      .reduce((words, [flag, field]) => words.replace(flag, field), text)
      .replace(STUDIO_FLAG, "`advval studio $&`");
  return message
    .split(/(`[^`\n]+`)/)
    .map((piece, index) => (index % 2 ? piece : reworded(piece)))
    .join("");
}
