// The controls that step through a log, on the same stage that shows a live run.

import { inline } from "./code.js";
import { sideBySide } from "./diff.js";
import { fill, h } from "./dom.js";
import { findingView } from "./findings.js";
import { duration, shortened, titled } from "./format.js";
import { icon } from "./icons.js";
import { promptAndReply, promptLink } from "./lanes.js";
import { iconButton, prose } from "./parts.js";

const STEP_MS = 700;

export class Player {
  constructor(steps, makeStage, result, signal) {
    Object.assign(this, { steps, makeStage, result });
    this.end = steps.length + 1;
    const to = (place) => () => {
      this.pause();
      this.seek(place());
    };
    this.slider = h("input", {
      type: "range",
      min: 1,
      max: this.end,
      "aria-label": "Step",
      oninput: to(() => Number(this.slider.value)),
    });
    this.toggle = iconButton("Play", "play", () => (this.timer ? this.pause() : this.play()));
    this.toggle.classList.add("primary");
    [this.place, this.caption] = [h("span.place"), h("p.caption", { role: "status" })];
    [this.holder, this.detail] = [h("div"), h("section.card", { "aria-label": "This step" })];
    this.node = h(
      "section.stack.replay",
      { "aria-label": "Replay" },
      h("h2.section-title", "Replay"),
      h(
        ".card.player",
        h(
          ".actions",
          iconButton(
            "First step",
            "first",
            to(() => 1),
          ),
          iconButton(
            "Previous step",
            "back",
            to(() => this.at - 1),
          ),
          this.toggle,
          iconButton(
            "Next step",
            "forward",
            to(() => this.at + 1),
          ),
          iconButton(
            "End",
            "last",
            to(() => this.end),
          ),
        ),
        this.slider,
        this.place,
        this.caption,
      ),
      this.holder,
      this.detail,
    );
    signal.addEventListener("abort", () => this.pause());
    this.seek(this.end);
  }

  play() {
    this.seek(this.at === this.end ? 1 : this.at + 1);
    this.node.scrollIntoView();
    this.timer = setInterval(
      () => (this.at < this.end ? this.seek(this.at + 1) : this.pause()),
      STEP_MS,
    );
    this.label("Pause", "pause");
  }

  pause() {
    this.timer = clearInterval(this.timer);
    this.label("Play", "play");
  }

  label(words, iconName) {
    this.toggle.ariaLabel = this.toggle.title = words;
    fill(this.toggle, icon(iconName));
  }

  seek(wanted) {
    const place = Math.min(Math.max(wanted, 1), this.end);
    if (place === this.at) return;
    if (!this.stage || place < this.at) {
      // The controls must stay under the pointer as the stage empties.
      if (this.stage)
        this.node.style.minHeight = `${Math.min(this.node.offsetHeight, innerHeight)}px`;
      [this.stage, this.at] = [this.makeStage(), 0];
      fill(this.holder, this.stage.node);
    }
    for (const step of this.steps.slice(this.at, place)) this.stage.add(step);
    if (place === this.end) this.stage.finish(this.result);
    this.slider.value = this.at = place;
    this.describe(this.steps[place - 1]);
  }

  describe(step) {
    fill(this.place, step ? `${this.at} of ${this.steps.length}` : "End");
    fill(
      this.caption,
      step ? caption(step) : "Press play, or step back, to see each prompt, reply and input.",
    );
    this.slider.ariaValueText = this.place.textContent;
    fill(this.detail, step && detailOf(step.event));
  }
}

function caption({ at, round, role, words, event }) {
  return [
    h("span.quiet", `Round ${round}, ${duration(at)}`),
    words
      ? [h("b", { "data-role": role }, titled(role)), h("span", prose(words))]
      : titled(event.event),
    event.prompt && promptLink(event, "Prompt and reply"),
  ];
}

function detailOf(event) {
  const calls = (texts) =>
    texts.length > 0 &&
    h(
      ".calls.padded",
      texts.map((text) => inline(shortened(text, 300))),
    );
  switch (event.event) {
    case "model_answered":
      return promptAndReply(event);
    case "inputs_tried":
      return calls(event.inputs);
    case "finding_made":
      return findingView(event.finding);
    case "repair_made":
      return sideBySide(event.patch);
    case "question_settled":
      return calls([event.example]);
    case "run_started":
      return [event.spec && h("p.padded", event.spec), calls(event.examples)];
    case "step_judged":
      return event.step.diff && sideBySide(event.step.diff);
    default:
      return null;
  }
}
