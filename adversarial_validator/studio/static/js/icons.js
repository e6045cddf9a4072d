import { svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  alert: "M12 4 2.8 19.5h18.4zM12 10v4.5M12 17v.1",
  back: "M15 6l-6 6 6 6",
  bolt: "M13 3 5 13.5h6L10.5 21 19 10.5h-6z",
  chart: "M4 4v16h16M8.5 16v-4M13 16V8M17.5 16v-6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${RING}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  eye: "M2.5 12S6 5.5 12 5.5 21.5 12 21.5 12 18 18.5 12 18.5 2.5 12 2.5 12zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  first: "M17 6l-6 6 6 6M7 6v12",
  flask: "M9 3h6M10 3v6l-5.5 10a1.3 1.3 0 0 0 1.2 2h12.6a1.3 1.3 0 0 0 1.2-2L14 9V3M7.5 15h9",
  forward: "M9 6l6 6-6 6",
  info: `${RING}M12 11v5.5M12 7.8v.1`,
  last: "M7 6l6 6-6 6M17 6v12",
  moon: "M20 14.5A8 8 0 0 1 9.5 4 8 8 0 1 0 20 14.5z",
  pause: "M9 5v14M15 5v14",
  pen: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  play: "M7 4.5v15l12-7.5z",
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.6 2.2c-.7.4-1.1 1-1.1 1.8M12 16.6v.1`,
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 20 20",
  stop: "M5.5 5.5h13v13h-13z",
  wrench:
    "M15 3.6a5 5 0 0 0-4.6 6.9L3.8 17a2.2 2.2 0 0 0 3.2 3.2l6.5-6.6a5 5 0 0 0 6.7-6.2L17 10.6l-3.6-3.6 3.2-3.2z",
};

export function icon(name) {
  const attributes = { viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg.icon", attributes, svg("path", { d: PATHS[name] }));
}
