import { listing } from "./code.js";
import { sideBySide } from "./diff.js";
import { announce, h } from "./dom.js";
import { titled } from "./format.js";
import { icon } from "./icons.js";
import { button, card, iconButton, openDialog } from "./parts.js";

const LABELS = {
  repaired: "Repaired code",
  best: "Best version",
  crlf_patch: "Patch for Windows line ends (CRLF)",
};

export function downloads(files) {
  return files.length > 0 && card("Files", null, h("ul.files", files.map(fileRow)));
}

function fileRow({ label, name, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const text = new TextDecoder().decode(bytes);
  const isPatch = label.endsWith("patch");
  const view = () => openDialog(name, isPatch ? sideBySide(text) : listing(text, name));
  const save = button("Download", "download", () => download(name, bytes));
  save.setAttribute("aria-label", `Download ${name}`);
  return h(
    "li",
    h("span.file-icon", icon("file")),
    h(".file-name", h("b", LABELS[label] ?? titled(label)), h("code", { title: name }, name)),
    h(".actions", label !== "plot" && iconButton(`View ${name}`, "eye", view), save),
  );
}

function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  announce(`Downloading ${name}`);
}
