// The only way in which anything reaches the page. A string is always text, never markup.

const HIDDEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}])/gu;
const SVG = "http://www.w3.org/2000/svg";

export const hasHidden = (text) => text.search(HIDDEN) >= 0;

/** Control characters and direction marks, written out as Python would. */
export function spelled(text) {
  return text.replace(HIDDEN, (character) => {
    const code = character.codePointAt(0);
    const [mark, width] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return `\\${mark}${code.toString(16).padStart(width, "0")}`;
  });
}

/** `h("a.button.small", { href, onclick }, ...children)`. The attributes may be left out. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS(SVG, tag), selector, rest);
}

/** Replace the children. Lists are flattened, and null, false and "" are left out. */
export function fill(parent, ...children) {
  parent.replaceChildren();
  return append(parent, ...children);
}

export function append(parent, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) parent.append(child);
    else if (child || child === 0) appendText(parent, String(child));
  }
  return parent;
}

export function setTitle(words) {
  document.title = `${spelled(words)} · advval studio`;
}

export function announce(words) {
  fill(document.getElementById("announcer"), words);
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const node = create(tag || "div");
  if (classes.length) node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, spelled(String(value)));
  }
  return append(node, rest);
}

function appendText(parent, text) {
  if (parent instanceof SVGElement || parent instanceof HTMLOptionElement) {
    parent.append(spelled(text));
    return;
  }
  text.split(HIDDEN).forEach((piece, index) => {
    if (index % 2) parent.append(h("span.escape", { title: "A hidden character" }, spelled(piece)));
    else if (piece) parent.append(piece);
  });
}
