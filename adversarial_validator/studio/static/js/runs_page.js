// Every log in the folder, filtered and paged by the server.

import { every, get } from "./api.js";
import { announce, fill, h } from "./dom.js";
import { counted, titled } from "./format.js";
import { OUTCOMES } from "./hidden_test.js";
import { icon } from "./icons.js";
import { button, empty, link, loading, notice, pageHead, runHead } from "./parts.js";
import { KINDS, activeRuns, entryRow, sweepAddress, sweepLink } from "./run_rows.js";

// For each filter, the words for its values.
const FILTERS = {
  verdict: titled,
  outcome: (outcome) => OUTCOMES[outcome]?.[0],
  kind: (kind) => KINDS[kind],
  model: (model) => model,
};
// The links of a sweep set these too.
const FROM_A_SWEEP = ["suite", "arm", "case", "group", "title"];
const TYPING_PAUSE_MS = 150;

/** This remembers where the list was left, for the way back from a run. */
export const lastList = { href: "#/runs", label: "Back to Runs", place: null };

export function runsPage({ setup, query, signal }) {
  const keys = ["name", ...Object.keys(FILTERS), ...FROM_A_SWEEP];
  const state = Object.fromEntries(keys.map((key) => [key, query.get(key) ?? ""]));
  state.page = Number(query.get("page")) || 1;
  const address = () => new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  const place = lastList.href === location.hash && lastList.place;
  const head = h("div");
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
    value: state.name,
    placeholder: "Name of a function or a log",
    "aria-label": "Name",
  });
  const filters = Object.keys(FILTERS).map((name) =>
    h("select", {
      name,
      "aria-label": titled(name),
      onchange: ({ target }) => change({ [name]: target.value, page: 1 }),
    }),
  );
  let shown, shownActive, latest, timer;
  let pages = 1;

  function turn(by) {
    if (state.page + by >= 1 && state.page + by <= pages) change({ page: state.page + by });
  }

  async function change(changes) {
    Object.assign(state, changes);
    lastList.href = `#/runs?${address()}`;
    history.replaceState(null, "", lastList.href);
    if ("suite" in changes) drawHead();
    await refresh();
    announce(range.textContent);
  }

  async function refresh() {
    const request = (latest = Symbol()); // An answer to any earlier one is out of date.
    try {
      const [data, { runs }] = await Promise.all([
        get(`logs?${address()}`, signal),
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

  function drawHead() {
    const { suite, title } = state;
    const back = { href: sweepAddress(state), label: "Back to the sweep" };
    fill(
      head,
      suite
        ? runHead(`Runs of the ${suite} sweep`, back, h("span", title), all())
        : pageHead("Runs", `Every log in \`${setup.log_folder}\`, newest first.`),
    );
  }

  function draw(data) {
    [state.page, pages] = [data.page, data.pages];
    for (const filter of filters) {
      const { name } = filter;
      const values = new Set([...data.choices[name], state[name]].filter(Boolean));
      fill(
        filter,
        h("option", { value: "" }, `Any ${name}`),
        [...values].map((value) =>
          h("option", { value, selected: value === state[name] }, FILTERS[name](value) ?? value),
        ),
      );
      filter.hidden = !values.size;
    }
    const isFirst = !list.querySelector(".rows");
    const focused =
      [list, sweeps].some((part) => part.contains(document.activeElement)) &&
      document.activeElement.href;
    fill(sweeps, !state.suite && data.sweeps.map(sweepLink));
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
    if (isFirst && place) {
      list.querySelector(`a[href="${CSS.escape(place.href)}"]`)?.focus({ preventScroll: true });
      scrollTo(0, place.top);
    }
  }

  function all() {
    return button("Show all runs", null, () => {
      search.value = "";
      search.focus();
      change({ ...Object.fromEntries(keys.map((key) => [key, ""])), page: 1 });
    });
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
    return empty("search", "No run matches", "A run must match every filter.", all());
  }

  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(
      () => signal.aborted || change({ name: search.value, page: 1 }),
      TYPING_PAUSE_MS,
    );
  });
  list.addEventListener("click", ({ target }) => {
    lastList.place = { top: scrollY, href: target.closest("a")?.getAttribute("href") ?? "" };
  });
  Object.assign(lastList, { href: location.hash, place: null });
  drawHead();
  refresh();
  every(3, signal, () => latest || refresh());
  return [
    head,
    active,
    sweeps,
    h(
      "section.card",
      { "aria-label": "Logs" },
      h(".toolbar", h("label.search", icon("search"), search), h(".filters", filters)),
      list,
      pager,
    ),
  ];
}
