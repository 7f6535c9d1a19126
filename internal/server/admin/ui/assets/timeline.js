// A thread's events, as a story that a person can read.

import { el, fill, icon } from "./dom.js";
import { renderers } from "./entries.js";
import * as format from "./format.js";

/**
 * timeline takes an element over, and returns {show, clear}.
 *
 * show(events) takes the thread so far, or only what is new, and draws each event once. Given another thread, it starts again.
 * Each option adds a control: link(id) gives the address of another thread, prompt(seq) shows what the model saw,
 * and retry(seq) sends a failed message again. id is the thread's own, which then gets no link.
 */
export function timeline(element, options = {}) {
  const list = el("ol");
  const totals = el("span");
  const all = el("input", { type: "checkbox", onchange: () => element.classList.toggle("tl-all", all.checked) });
  const bar = el("div.tl-bar", totals, el("label", all, "All events"));
  element.classList.add("timeline");
  fill(element, bar, list);
  let story;

  function clear() {
    story = new Story(list, options);
    bar.hidden = true;
    list.replaceChildren();
  }

  function show(events) {
    const [first] = events;
    if (first && first.seq <= story.seq && (first.seq === 1 || first.seq < story.first.seq) && !story.startsWith(first)) clear();
    for (const event of events.slice(events.findLastIndex((e) => e.seq <= story.seq) + 1)) story.add(event);
    bar.hidden = story.seq === 0;
    totals.textContent = story.totals();
  }

  clear();
  return { show, clear };
}

/** Story keeps the rows that later events can change. */
class Story {
  seq = 0;
  first = null;
  /** The thread's own channel, and who answers in it. */
  channel = "";
  agent = "Agent";
  /** When the oldest message came that has no reply yet. */
  askedAt = null;
  /** These map a message's seq, or a call's id, to what shows it. */
  inbound = new Map();
  outbound = new Map();
  calls = new Map();
  requests = new Map();

  #day = "";
  #spent = { calls: 0, tokens: 0, cost: 0 };

  constructor(list, options) {
    this.list = list;
    this.options = options;
  }

  startsWith(event) {
    return JSON.stringify(event) === JSON.stringify(this.first);
  }

  add(event) {
    this.first ??= event;
    this.seq = event.seq;
    const day = format.day(event.at);
    if (day !== this.#day) this.list.append(el("li.tl-day", (this.#day = day)));
    renderers.get(event.type)?.(this, event.data ?? {}, event);
    const raw = el("details", { ontoggle: () => raw.lastChild.replaceChildren(format.pretty(event.data)) },
      el("summary", `${event.seq} ${event.type}`), el("pre"));
    this.list.append(el("li.tl-raw", raw));
  }

  /** row appends an entry. kind is a list of classes. The parts that it returns can be added to later. */
  row(event, kind, symbol, heading, ...content) {
    const title = el("div.tl-title", heading);
    const time = el("time", { datetime: event.at, title: `Event ${event.seq}, ${event.at}` }, format.clock(event.at));
    const body = el("div.tl-body", el("div.tl-head", title, time), content);
    const mark = el("span.tl-mark", icon(symbol));
    const node = el(`li.tl-row.${kind}`, { "data-seq": event.seq, "data-type": event.type }, mark, body);
    this.list.append(node);
    return { node, title, body };
  }

  link(id, text) {
    return id && this.options.link && el("a.tl-aside", { href: this.options.link(id) }, text);
  }

  spend(usage) {
    if (!usage) return;
    this.#spent.calls++;
    this.#spent.tokens += usage.input + usage.output;
    this.#spent.cost += usage.cost ?? 0;
  }

  totals() {
    const { calls, tokens, cost } = this.#spent;
    return [format.plural(calls, "model call"), format.plural(tokens, "token"), cost && `cost ${format.cost(cost)}`].filter(Boolean).join(" · ");
  }
}
