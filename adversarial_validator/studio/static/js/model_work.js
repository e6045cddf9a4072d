// The tests and references that the model wrote, as code.

import { listing } from "./code.js";
import { append, h } from "./dom.js";
import { capitalised } from "./format.js";
import { promptLink, replyTokens } from "./lanes.js";
import { badge, card } from "./parts.js";

const WRITING = /^writing ((?:tests|reference \d+).*)/;
const FENCED = /^```.*\n([^]*?)(?:^```|(?![^]))/m;

export class ModelWork {
  constructor() {
    this.list = h("div");
    this.node = card("The model's tests and references", null, this.list);
    this.node.hidden = true;
  }

  /** A reply does not say what it is for, so the Generator's latest activity names it. */
  add({ event, role }) {
    if (role !== "generator") return;
    if (event.event === "agent_started") this.title = WRITING.exec(event.activity)?.[1];
    if (event.event !== "model_answered" || !this.title) return;
    const { reply, usable } = event;
    const title = capitalised(this.title);
    this.node.hidden = false;
    append(
      this.list,
      h(
        "details.step",
        { open: usable },
        h(
          "summary",
          h("b.step-reason", title),
          !usable && badge("unusable"),
          h("span.quiet", replyTokens(reply)),
        ),
        listing(FENCED.exec(reply.text)?.[1] ?? reply.text, title),
        h("p.table-note", promptLink(event, "Prompt and reply")),
      ),
    );
  }
}
