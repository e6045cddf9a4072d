// The agents side by side, each with what it has done so far.

import { inline } from "./code.js";
import { append, fill, h } from "./dom.js";
import { capitalised, counted, shortened, titled } from "./format.js";
import { icon } from "./icons.js";
import { openDialog, prose } from "./parts.js";

const AGENTS = {
  generator: ["flask", "Works out what is right"],
  adversary: ["bolt", "Hunts for a failing input"],
  refiner: ["wrench", "Repairs the code"],
  writer: ["pen", "Drafts the function"],
  critic: ["eye", "Reviews each draft"],
  worker: ["pen", "Proposes a better version"],
  reviewer: ["eye", "Gives an opinion"],
  judge: ["chart", "Rates each version"],
};
const CALLS_SHOWN = 2;

export function agentHead(role, aside) {
  const [iconName, job] = AGENTS[role] ?? ["info", ""];
  return h(
    "header.agent-head",
    { "data-role": role },
    h("span.agent-icon", icon(iconName)),
    h("div", h("h3", titled(role)), h("p", job)),
    aside,
  );
}

export function tokensInWords({ tokens, tokens_per_second: speed }) {
  return tokens > 1
    ? `${counted(tokens, "token")}, ${speed.toFixed(1)} a second`
    : "Waiting for the model";
}

/** Older logs did not count the tokens read. */
export function replyTokens({ tokens, tokens_read: read }) {
  return read
    ? `${counted(read, "token")} read, ${tokens.toLocaleString("en")} written`
    : `${counted(tokens, "token")} written`;
}

export function promptAndReply({ prompt, reply }) {
  const turns = prompt.messages.map(({ role, content }) => [titled(role), content]);
  const turn = ([speaker, content]) => h(".turn", h("h3", speaker), h("pre", content));
  return h(
    ".turns",
    h(
      "div",
      turns.map(turn),
      prompt.opening && turn(["The reply's opening, written for the model", prompt.opening]),
      h(
        "p.quiet",
        `Temperature ${prompt.temperature}, seed ${prompt.seed}, at most ${prompt.max_tokens} tokens`,
      ),
    ),
    h(
      ".reply",
      turn([reply.cut_off ? "Reply (cut off)" : "Reply", reply.text]),
      h("p.quiet", replyTokens(reply)),
    ),
  );
}

export function promptLink(event, words) {
  const onclick = () =>
    openDialog(`The ${titled(event.role)}'s prompt and reply`, promptAndReply(event));
  return h(
    "button.as-link",
    { type: "button", onclick, title: "Show the prompt and reply" },
    words,
  );
}

export class Lanes {
  constructor(roles, { hasRounds = true } = {}) {
    this.hasRounds = hasRounds;
    this.lanes = new Map(roles.map((role) => [role, new Lane(role)]));
    this.node = h(
      ".lanes",
      [...this.lanes.values()].map((lane) => lane.node),
    );
  }

  add(step) {
    const role = step.event.event === "question_settled" ? "adversary" : step.role;
    const entry = entryOf(step);
    if (!entry || !this.lanes.has(role)) return;
    this.rest();
    this.lanes.get(role).add(this.hasRounds ? step.round : undefined, entry);
  }

  showTokens(event) {
    this.lanes.get(event.role)?.showActive(tokensInWords(event));
  }

  rest() {
    for (const lane of this.lanes.values()) lane.showActive(null);
  }

  finish() {
    this.rest();
    for (const lane of this.lanes.values()) lane.finish();
  }
}

class Lane {
  constructor(role) {
    this.idle = h("li.idle", "Waiting for its turn.");
    this.list = h(
      "ol.entries",
      { tabindex: 0, "aria-label": `What the ${titled(role)} did` },
      this.idle,
    );
    this.foot = h("p.lane-foot");
    this.node = h(
      "section.lane.card",
      { "data-role": role, "aria-label": titled(role) },
      agentHead(role),
      this.list,
      this.foot,
    );
  }

  add(round, entry) {
    const { list } = this;
    this.followEnd();
    this.idle.remove();
    if (round !== this.round) append(list, h("li.round", round ? `Round ${round}` : "Baseline"));
    this.round = round;
    append(list, entry);
    this.showActive("Working");
  }

  /** Scroll to the end, unless the reader has scrolled up. It is slow, so do it once a frame. */
  followEnd() {
    const { list } = this;
    if (this.isFollowing || list.scrollHeight - list.scrollTop - list.clientHeight > 60) return;
    this.isFollowing = true;
    requestAnimationFrame(() => {
      list.scrollTop = list.scrollHeight;
      this.isFollowing = false;
    });
  }

  /** Scroll to the agent's first finding or repair, which says more than its last clean pass. */
  finish() {
    const { list } = this;
    fill(this.idle, "Has not taken a turn.");
    const marked = list.querySelector(".marked");
    if (!marked) return;
    requestAnimationFrame(() => {
      list.scrollTop = marked.offsetTop + marked.offsetHeight + 12 - list.clientHeight;
    });
  }

  showActive(words) {
    this.node.toggleAttribute("data-active", Boolean(words));
    fill(this.foot, words && [h("span.spinner"), words]);
  }
}

function entryOf({ event, words }) {
  const call = (text) => inline(shortened(text, 120));
  switch (event.event) {
    case "agent_started":
      return h("li.activity", capitalised(words));
    case "model_answered":
      return h("li", promptLink(event, capitalised(words)));
    case "inputs_tried":
      return (
        words &&
        h("li", capitalised(words), h(".calls", event.inputs.slice(0, CALLS_SHOWN).map(call)))
      );
    case "finding_made": {
      const { grade } = event.finding;
      const [tone, title] =
        grade === "question" ? ["info", "Has a question"] : ["bad", `Found a ${grade} bug`];
      return h("li.marked", { "data-tone": tone }, h("b", title), call(event.finding.call));
    }
    case "question_settled":
      return h("li.marked", { "data-tone": "info" }, h("b", "You answered"), call(event.example));
    case "repair_made":
      return h(
        "li.marked",
        { "data-tone": "good" },
        h("b", "Repaired it"),
        h("span", prose(event.repair.description)),
      );
    default:
      return words && h("li", prose(capitalised(words)));
  }
}
