import { every, get } from "./api.js";
import { runAddress } from "./compose.js";
import { fill, h, setTitle } from "./dom.js";
import { counted } from "./format.js";
import { empty, iconButton, link } from "./parts.js";
import { replayPage } from "./replay_page.js";
import { runPage } from "./run_page.js";
import { runsPage } from "./runs_page.js";
import { sweepPage } from "./sweep_page.js";
import { validateForm } from "./validate_form.js";
import { writeForm } from "./write_form.js";

// For each page: its tab, its title, and its view without and with an id.
const PAGES = new Map([
  ["validate", ["validate", "Validate", validateForm, runPage]],
  ["write", ["write", "Write", writeForm, runPage]],
  ["runs", ["runs", "Runs", runsPage, replayPage]],
  ["sweep", ["runs", "Sweep", sweepPage, sweepPage]],
]);
const main = document.getElementById("main");
const activity = h("a.activity-link", { hidden: true });
const setup = await get("setup");
let leaving = new AbortController();

function route() {
  leaving.abort();
  leaving = new AbortController();
  const address = new URL(location.hash.slice(1) || "/validate", location.origin);
  const [, name, id] = address.pathname.split("/");
  const [tab, title, withoutId, withId] = PAGES.get(name) ?? ["", "Not found", notFound, notFound];
  for (const each of document.querySelectorAll("[data-page]")) {
    each.ariaCurrent = each.dataset.page === tab ? "page" : null;
  }
  setTitle(title);
  fill(
    main,
    (id ? withId : withoutId)({ id, setup, query: address.searchParams, signal: leaving.signal }),
  );
  scrollTo(0, 0);
  showActivity();
}

function notFound() {
  return empty(
    "search",
    "There is no such page",
    "Check the address.",
    link("Validate a function", null, "#/validate", ".primary"),
  );
}

async function showActivity() {
  const { runs } = await get("runs").catch(() => ({ runs: [] }));
  const elsewhere = runs.filter((run) => runAddress(run) !== location.hash);
  activity.hidden = !elsewhere.length;
  if (activity.hidden) return;
  const words =
    elsewhere[0].state === "asking"
      ? "A question waits"
      : `${counted(elsewhere.length, "run")} going`;
  activity.href = runAddress(elsewhere[0]);
  activity.ariaLabel = words;
  if (activity.textContent !== words)
    fill(activity, h("span.spinner"), h("span.activity-words", words));
}

function themeSwitch() {
  const root = document.documentElement;
  const isDark = () =>
    (root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) ===
    "dark";
  const control = iconButton("Switch between light and dark", "moon", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  });
  control.classList.add("ghost");
  return control;
}

history.scrollRestoration = "manual"; // Pages load late, so they restore their own place.
fill(document.getElementById("tools"), activity, themeSwitch());
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  route();
});
every(3, null, showActivity);
route();
