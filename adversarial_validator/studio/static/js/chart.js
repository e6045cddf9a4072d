// Lines and points on two axes, in the page's own colours.

import { h, svg } from "./dom.js";

const MARGIN = { left: 58, right: 18, top: 14, bottom: 46 };
const HEIGHT = 260;
const SHAPES = {
  dot: "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
  ring: "m-6.5 0a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0",
  cross: "m-3.5-3.5l7 7m0-7l-7 7",
};

/** About five round numbers that span the values. */
export function ticksFor(low, high, smallestGap = 0) {
  const rough = Math.max((high - low) / 5, smallestGap) || 0.2;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const gap = [1, 2, 5, 10].find((factor) => factor * unit >= rough * 0.999) * unit;
  const first = Math.floor(low / gap);
  const count = Math.max(Math.ceil(high / gap) - first, 1) + 1;
  return Array.from({ length: count }, (_, index) =>
    Number(((first + index) * gap).toPrecision(12)),
  );
}

/**
 * An axis has `ticks`, and may have a `title`, `words` for a tick and a `scale`. A series has a
 * `label`, a `colour`, `points` as `[x, y, tip]`, and a `shape`, a `line` or both.
 */
export function chart(label, x, y, series) {
  const drawing = svg("svg.chart", { role: "img", "aria-label": label, height: HEIGHT });
  // Drawn at its real width, so that the text keeps its size in a narrow window.
  new ResizeObserver(([{ contentRect }]) => {
    drawing.replaceChildren(...draw(contentRect.width, x, y, series));
  }).observe(drawing);
  const legend = series
    .filter((each) => each.label)
    .map((each) =>
      h(
        "li",
        svg(
          "svg",
          { viewBox: "-9 -9 18 18", "aria-hidden": "true", "data-colour": each.colour },
          marker(0, 0, each.shape),
        ),
        each.label,
      ),
    );
  return h("figure", drawing, h("ul.legend", legend));
}

function draw(width, x, y, series) {
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const [across, up] = [placer(x, MARGIN.left + 10, right), placer(y, bottom, MARGIN.top)];
  const text = (left, top, anchor, words) =>
    svg("text", { x: left, y: top, "text-anchor": anchor }, words);
  const words = (axis, tick) => axis.words?.(tick) ?? tick.toLocaleString("en");
  return [
    ...y.ticks.flatMap((tick) => [
      svg("path.grid", { d: `M${MARGIN.left} ${up(tick)}H${right}` }),
      text(MARGIN.left - 8, up(tick) + 4, "end", words(y, tick)),
    ]),
    ...x.ticks.map((tick) => text(across(tick), bottom + 20, "middle", words(x, tick))),
    text((MARGIN.left + right) / 2, HEIGHT - 6, "middle", x.title),
    ...series.map(({ colour, points, line, shape }) => {
      const moves = points.map(([a, b], index) =>
        index
          ? line === "steps"
            ? `H${across(a)}V${up(b)}`
            : `L${across(a)} ${up(b)}`
          : `M${across(a)} ${up(b)}`,
      );
      return svg(
        "g",
        { "data-colour": colour },
        line && svg("path.curve", { d: moves.join(""), "data-line": line }),
        shape && points.map(([a, b, tip]) => marker(across(a), up(b), shape, tip)),
      );
    }),
  ];
}

function placer({ ticks, scale = (value) => value }, from, to) {
  const [low, high] = [scale(ticks[0]), scale(ticks.at(-1))];
  return (value) => from + ((to - from) * (scale(value) - low)) / (high - low);
}

function marker(x, y, shape, tip) {
  return svg(
    "path.marker",
    { d: `M${x} ${y}${SHAPES[shape]}`, "data-shape": shape },
    tip && svg("title", tip),
  );
}
