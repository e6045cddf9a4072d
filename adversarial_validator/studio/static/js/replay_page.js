// A logged run: its result, and its steps one at a time.

import { every, get } from "./api.js";
import { Board } from "./board.js";
import { fill, h, setTitle } from "./dom.js";
import { Exchange } from "./exchange.js";
import { moment, partsOf } from "./format.js";
import { hiddenTestView } from "./hidden_test.js";
import { Lanes } from "./lanes.js";
import { detailsView, modelsOf, verdictView } from "./outcome.js";
import { empty, link, loading, notice, runHead } from "./parts.js";
import { Player } from "./player.js";
import { lastList } from "./runs_page.js";

const PARTIAL =
  "The run is still going, or was killed. Its finished rounds are below, and more appear as they are saved.";

export function replayPage({ id, signal }) {
  const node = h(".stack", loading("Reading the log…"));
  let shown;

  async function load() {
    try {
      const run = await get(`logs/${id}`, signal);
      if (shown && !run.outcome && run.steps.length === shown.steps.length) return;
      shown = run;
      fill(node, view(run, signal));
    } catch (error) {
      if (signal.aborted || shown) return;
      fill(
        node,
        empty(
          "alert",
          "This log cannot be shown",
          error.message,
          link(lastList.label, "back", lastList.href),
        ),
      );
    }
  }

  load();
  every(3, signal, () => shown && !shown.outcome && load());
  return node;
}

function view(run, signal) {
  const { kind, outcome, settings, entry } = run;
  const isJudged = Boolean(entry.outcome);
  const result = outcome?.result;
  setTitle(partsOf(run.target).name);
  const meta = [
    moment(run.started),
    result && modelsOf(result),
    kind === "validation" && !isJudged && `preset ${settings.preset}`,
    `seed ${settings.seed}`,
  ];
  const player =
    run.steps.length > 0 && new Player(run.steps, () => stageFor(run), result, signal).node;
  const details = outcome && detailsView(kind, outcome);
  return [
    runHead(
      run.target,
      lastList,
      meta.filter(Boolean).map((words) => h("span", words)),
    ),
    isJudged && hiddenTestView(entry),
    result ? verdictView(kind, result, isJudged) : notice("warn", "This log is partial", PARTIAL),
    details,
    player,
  ];
}

function stageFor({ kind, steps, outcome }) {
  if (kind === "write") return new Exchange();
  if (kind === "validation")
    return new Board(outcome?.result.source ?? "", outcome?.result.first_line);
  const roles = [...new Set(steps.map(({ role }) => role).filter(Boolean))];
  return new Lanes(roles, { hasRounds: steps.some(({ round }) => round > 0) });
}
