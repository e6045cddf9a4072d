export const counted = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

/** Write a percentage, which never rounds to a false 0% or 100%. */
export const percent = (value) => (value > 0 && value < 1 ? "<1%" : `${Math.floor(value)}%`);

export const capitalised = (words) => words.charAt(0).toUpperCase() + words.slice(1);

export const titled = (name) => capitalised(name.replaceAll("_", " ")).replace(/^Api/, "API");

export function duration(seconds) {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const moment = (time) => MOMENT.format(new Date(time));

/** Split `file.py::name` into its file and its name. */
export function partsOf(target) {
  const at = target.lastIndexOf("::");
  return at < 0
    ? { file: "", name: target }
    : { file: target.slice(0, at), name: target.slice(at + 2) };
}

export function linesOf(source) {
  const lines = source.replace(/^\ufeff/, "").split(/\r\n|\r|\n/);
  return lines.at(-1) ? lines : lines.slice(0, -1);
}

export const shortened = (text, limit) => (text.length > limit ? `${text.slice(0, limit)}…` : text);
