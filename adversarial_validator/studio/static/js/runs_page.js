// Every log in the folder, searched and paged by the server.

import { every, get } from "./api.js";
import { announce, fill, h } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";
import { button, empty, link, loading, notice, pageHead } from "./parts.js";
import { activeRuns, entryRow, sweepLink } from "./run_rows.js";

const FILTERS = {
  "": "All",
  validation: "Validations",
  write: "Writes",
  improve: "Improvements",
  review: "Reviews",
};
const TYPING_PAUSE_MS = 150;

/** Where the list was left, for the way back from a run. */
export const lastList = { href: "#/runs", label: "Back to Runs" };

export function runsPage({ setup, query, signal }) {
  const state = {
    q: query.get("q") ?? "",
    kind: query.get("kind") ?? "",
    page: Number(query.get("page")) || 1,
  };
  const [active, sweeps, list] = [
    h("div"),
    h(".sweep-list"),
    h("div", loading("Reading the logs…")),
  ];
  const range = h("span.quiet");
  const [previous, next] = [
    button("Newer", "back", () => turn(-1)),
    button(["Older", icon("forward")], null, () => turn(1)),
  ];
  const pager = h(
    "nav.pager",
    { "aria-label": "Pages of runs", hidden: true },
    range,
    h(".actions", previous, next),
  );
  const search = h("input", {
    type: "search",
    value: state.q,
    placeholder: "Search by name, verdict or model",
    "aria-label": "Search the runs",
  });
  const filters = Object.entries(FILTERS).map(([kind, label]) =>
    h(
      "button",
      { type: "button", value: kind, onclick: () => change({ kind, page: 1 }) },
      label,
      h("span"),
    ),
  );
  let shown, shownActive, latest, timer;
  let pages = 1;

  function turn(by) {
    if (state.page + by >= 1 && state.page + by <= pages) change({ page: state.page + by });
  }

  async function change(changes) {
    Object.assign(state, changes);
    lastList.href = `#/runs?${new URLSearchParams(state)}`;
    history.replaceState(null, "", lastList.href);
    await refresh();
    announce(range.textContent);
  }

  async function refresh() {
    const request = (latest = Symbol()); // An answer to any earlier one is out of date.
    try {
      const [data, { runs }] = await Promise.all([
        get(`logs?${new URLSearchParams(state)}`, signal),
        get("runs", signal),
      ]);
      if (request !== latest) return;
      // Only what has changed is drawn again, so that the focus stays where it is.
      if (shownActive !== (shownActive = JSON.stringify(runs))) fill(active, activeRuns(runs));
      if (shown !== (shown = JSON.stringify([data, state]))) draw(data);
    } catch (error) {
      if (!signal.aborted && !shown) fill(list, notice("bad", "", error.message));
    } finally {
      if (request === latest) latest = null;
    }
  }

  function draw(data) {
    [state.page, pages] = [data.page, data.pages];
    for (const filter of filters) {
      const count = filter.value
        ? (data.kinds[filter.value] ?? 0)
        : Object.values(data.kinds).reduce((a, b) => a + b, 0);
      filter.ariaPressed = filter.value === state.kind;
      fill(filter.lastChild, count.toLocaleString("en"));
    }
    const focused =
      [list, sweeps].some((part) => part.contains(document.activeElement)) &&
      document.activeElement.href;
    fill(sweeps, data.sweeps.map(sweepLink));
    fill(
      list,
      data.entries.length ? h("ol.rows", data.entries.map(entryRow)) : nothing(data.total),
    );
    [...document.links].find(({ href }) => href === focused)?.focus({ preventScroll: true });
    fill(
      range,
      `${counted(data.matches, "run")}${pages > 1 ? `, page ${data.page} of ${pages.toLocaleString("en")}` : ""}`,
    );
    pager.hidden = !data.matches;
    [previous.ariaDisabled, next.ariaDisabled] = [data.page === 1, data.page === pages];
  }

  function nothing(total) {
    if (!total) {
      return empty(
        "clock",
        "No runs yet",
        "Each run leaves a log, whether it starts here or in a terminal. New ones appear by themselves.",
        link("Validate a function", "play", "#/validate", ".primary"),
      );
    }
    return empty(
      "search",
      "No run matches",
      "Every word must match the name, verdict, model, reason or failing call.",
      button("Show all runs", null, () => {
        search.value = "";
        search.focus();
        change({ q: "", kind: "", page: 1 });
      }),
    );
  }

  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(
      () => signal.aborted || change({ q: search.value, page: 1 }),
      TYPING_PAUSE_MS,
    );
  });
  lastList.href = location.hash;
  refresh();
  every(3, signal, () => latest || refresh());
  return [
    pageHead("Runs", `Every log in \`${setup.log_folder}\`, newest first.`),
    active,
    sweeps,
    h(
      "section.card",
      { "aria-label": "Logs" },
      h(
        ".toolbar",
        h("label.search", icon("search"), search),
        h(".segments", { role: "group", "aria-label": "Kind of run" }, filters),
      ),
      list,
      pager,
    ),
  ];
}
