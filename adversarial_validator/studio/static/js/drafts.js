// What the user has typed, kept for as long as the browser's tab is open.

const TEXT_FIELDS = {
  validation: ["code", "spec", "examples", "properties"],
  write: ["description", "examples"],
};
const inMemory = new Map(); // This stands in when storage is full or switched off.

export function keep(key, value) {
  inMemory.set(key, value);
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The value then lasts only until a reload.
  }
}

export function kept(key) {
  try {
    return inMemory.get(key) ?? JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

/** Return only the fields of `values` that hold typed text. Missing ones become empty. */
export const textOf = (kind, values) =>
  Object.fromEntries(TEXT_FIELDS[kind].map((name) => [name, values[name] ?? ""]));

/** Return the texts that something else has replaced in a form, the latest first. */
export const replacedTexts = (kind) => kept(`${kind}-replaced`) ?? [];

/** Save the form's text before it is replaced, unless it is empty or is one of `known`. */
export function saveText(kind, known) {
  const text = textOf(kind, kept(kind) ?? {});
  const saved = replacedTexts(kind);
  const isSame = (other) => JSON.stringify(textOf(kind, other)) === JSON.stringify(text);
  if (![{}, ...known, ...saved].some(isSame)) keep(`${kind}-replaced`, [text, ...saved]);
}

/** Take back the latest replaced text. The form's own goes to the end of the queue. */
export function takeText(kind, known) {
  const [latest] = replacedTexts(kind);
  saveText(kind, known);
  const saved = replacedTexts(kind);
  const at = saved.findIndex((text) => JSON.stringify(text) === JSON.stringify(latest));
  keep(`${kind}-replaced`, [...saved.slice(at + 1), ...saved.slice(0, at)]);
  return latest;
}
