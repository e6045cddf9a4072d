// A run of this studio, followed from its first message.

import { every, follow, post } from "./api.js";
import { Board } from "./board.js";
import { NO_MODEL, formAddress, start } from "./compose.js";
import { announce, append, fill, h, setTitle } from "./dom.js";
import { keep, saveText } from "./drafts.js";
import { Exchange } from "./exchange.js";
import { duration, partsOf, titled } from "./format.js";
import { detailsView, modelsOf, verdictView } from "./outcome.js";
import { badge, button, empty, link, loading, notice, runHead } from "./parts.js";
import { questionView } from "./question.js";
import { inPageTerms } from "./remedies.js";

const ANNOUNCED = ["finding_made", "repair_made", "draft_judged"];
const STATE_WORDS = { asking: "Waiting for you", queued: "In the queue" };

export function runPage({ id, setup, signal }) {
  return new RunPage(id, setup, signal).node;
}

/** Each type of message from the server has a method of its name. */
class RunPage {
  constructor(id, setup, signal) {
    this.id = id;
    this.samples = setup.samples;
    this.node = h(".stack", loading("Opening the run…"));
    [this.status, this.clock, this.model] = [h("span"), h("span"), h("span")];
    [this.actions, this.top, this.notices, this.details] = [
      h(".actions"),
      h(".stack"),
      h(".stack"),
      h(".stack"),
    ];
    follow(
      id,
      signal,
      (message) => this[message.type](message),
      () => this.lost(),
    );
    every(1, signal, () => this.tick());
  }

  opened(run) {
    this.run = run;
    this.board = run.kind === "write" ? new Exchange() : new Board(run.source);
    setTitle(partsOf(run.target).name);
    const back = { href: formAddress(run.kind), label: "Back to the form" };
    this.cancel = button("Cancel", "stop", () =>
      post(`runs/${this.id}/cancel`).catch((error) => this.warn(error)),
    );
    fill(this.actions, this.cancel);
    fill(
      this.node,
      runHead(run.target, back, [this.model, this.clock], this.status, this.actions),
      this.notices,
      this.top,
      this.board.node,
      this.details,
    );
    this.showState("queued");
    fill(
      this.top,
      notice("info", "", "Runs take turns. This one starts when those before it have ended."),
    );
  }

  state({ state, time }) {
    this.began ??= time;
    this.showState(state);
    this.keepingFocus(() => fill(this.top));
    this.tick();
  }

  step(step) {
    this.board.add(step);
    if (ANNOUNCED.includes(step.event.event)) announce(`${titled(step.role)} ${step.words}`);
  }

  tokens({ event }) {
    this.board.showTokens(event);
  }

  question(question) {
    this.showState("asking");
    this.board.rest();
    fill(this.top, questionView(this.id, question)).firstChild.focus();
  }

  overflowed() {
    append(
      this.notices,
      notice("info", "", "This run is too long to show live in full. Its log has every step."),
    );
  }

  outcome(outcome) {
    this.ending = outcome;
  }

  ended({ state, error, warning, log, model_failed: modelFailed }) {
    const { kind, form } = this.run;
    const result = this.ending?.result;
    this.began = null;
    this.board.finish(result);
    fill(this.clock);
    fill(this.model, result && modelsOf(result));
    fill(this.status, state !== "finished" && badge(state));
    const edit = () => {
      saveText(kind, [form, ...this.samples[kind]]);
      keep("functions", this.run.functions);
      keep(kind, { ...form, model: this.run.uses_model ? form.model : NO_MODEL });
      location.hash = formAddress(kind);
    };
    const withoutModel = () =>
      start({ ...form, use_model: false }).catch((each) => this.warn(each));
    this.keepingFocus(() => {
      fill(
        this.actions,
        log && link("Replay", "clock", `#/runs/${encodeURIComponent(log)}`),
        button("Edit and run again", "pen", edit),
      );
      fill(this.top, result && state !== "failed" && verdictView(kind, result));
    });
    append(
      this.notices,
      error &&
        notice(
          "bad",
          "The run failed",
          inPageTerms(kind, error),
          modelFailed && kind === "validation" && button("Run with no model", "play", withoutModel),
        ),
      state === "cancelled" &&
        !result &&
        notice("plain", "", "The run was cancelled before it began."),
      warning && notice("warn", "", inPageTerms(kind, warning)),
    );
    fill(this.details, result && detailsView(kind, this.ending));
    // The verdict refers to the findings, so they follow it at once.
    if (kind === "validation") this.top.after(this.details);
    announce(error ?? (result ? `${titled(result.verdict)}. ${result.reason}` : "Cancelled."));
  }

  lost() {
    this.began = null;
    fill(
      this.node,
      empty(
        "clock",
        "The studio no longer holds this run",
        "It keeps only its latest runs, until it stops. The log has every step.",
        link("Open Runs", null, "#/runs", ".primary"),
      ),
    );
  }

  showState(state) {
    const label = [
      ["running", "stopping"].includes(state) && h("span.spinner"),
      STATE_WORDS[state] ?? titled(state),
    ];
    fill(this.status, badge(state, label));
  }

  tick() {
    if (this.began)
      fill(this.clock, duration(Math.max(Date.now() / 1000 - this.began, 0)).replace(/\.\d/, ""));
  }

  warn(error) {
    append(this.notices, notice("bad", "", error.message));
  }

  /** A keyboard user must not be sent back to the top when their control goes away. */
  keepingFocus(change) {
    const focused = document.activeElement;
    change();
    if (!focused.isConnected) document.getElementById("main").focus({ preventScroll: true });
  }
}
