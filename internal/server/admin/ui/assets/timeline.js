// Draws the timeline that the API gives. The words are the server's; nothing here knows a type of event.

import { badge, el, fill, icon, sync } from "./dom.js";
import * as format from "./format.js";

const aside = (content, tone = "") => el(`div.tl-aside.${tone}`, content);
const state = ({ text, tone }) => badge(text, tone);

/**
 * timeline takes an element over, and returns show(timeline, events). The events appear under "All events".
 *
 * Each option adds a control: link(id) gives the address of another thread, prompt(seq) shows what the model saw,
 * and retry(seq) sends a failed message again.
 */
export function timeline(element, options) {
  const list = el("ol");
  const totals = el("span");
  const all = el("input", { type: "checkbox", onchange: () => draw() });
  element.classList.add("timeline");
  fill(element, el("div.tl-bar", totals, el("label", all, "All events")), list);
  let shown = { entries: [], events: [] };

  function draw() {
    const rows = shown.entries.map((entry) => ({ ...entry, key: JSON.stringify(entry), draw: () => row(entry, options) }));
    const raws = all.checked ? shown.events.map((event) => ({ ...event, key: event.seq, draw: () => raw(event) })) : [];
    const items = [];
    let lastDay = "";
    for (const item of [...rows, ...raws].sort((a, b) => a.seq - b.seq)) {
      const day = format.day(item.at);
      if (day !== lastDay) items.push([`day ${item.seq}`, () => el("li.tl-day", day)]);
      lastDay = day;
      items.push([item.key, item.draw]);
    }
    sync(list, items);
  }

  return ({ entries, model_calls: calls, tokens, cost }, events) => {
    shown = { entries, events };
    totals.textContent = [format.plural(calls, "model call"), format.plural(tokens, "token"), cost && `cost ${format.cost(cost)}`].filter(Boolean).join(" · ");
    draw();
  };
}

function row(entry, { link, prompt, retry }) {
  const facts = [entry.channel && format.channel(entry.channel), ...(entry.facts ?? [])].filter(Boolean).join(" · ");
  const title = el("div.tl-title",
    el("strong", el("bdi", entry.title)),
    facts && el("span.muted", el("bdi", facts)),
    entry.link && el("a.tl-aside", { href: link(entry.link.thread) }, entry.link.text),
    entry.badges?.map(state),
    entry.prompt && prompt && el("button.link", { type: "button", onclick: () => prompt(entry.seq) }, "What the model saw"));
  const time = el("time", { datetime: entry.at, title: `Event ${entry.seq}, ${entry.at}` }, format.clock(entry.at));
  const said = [
    entry.subject && el("strong", el("bdi", entry.subject)),
    entry.text && el("div.text", entry.text),
    entry.code && el("pre", format.pretty(entry.code)),
    entry.chips && el("div.tl-chips", entry.chips.map((label) => badge(label))),
  ].filter(Boolean);
  const again = entry.retry && retry && el("button.small", { type: "button", onclick: () => retry(entry.seq) }, "Retry");
  const body = el("div.tl-body",
    el("div.tl-head", title, time),
    said.length > 0 && el("div.tl-bubble", said),
    entry.note && aside([entry.note, entry.when && ` ${format.moment(entry.when)}`, again], entry.badges?.at(-1).tone ?? entry.tone),
    entry.extras?.map((extra) => el("details", el("summary", extra.title), el("pre", extra.text))),
    entry.calls?.map((each) => call(each, link)));
  return el(`li.tl-row.tl-${entry.kind}.${entry.tone ?? ""}`, el("span.tl-mark", icon(entry.icon)), body);
}

function call({ tool, arguments: given, state: outcome, result, child }, link) {
  const summary = el("summary", el("code", tool), el("code.tl-gist", given !== "{}" && given.slice(0, 200)), state(outcome));
  const body = el("div", given && [aside("Arguments"), el("pre", format.pretty(given))], result && [aside("Result"), el("pre", format.pretty(result))]);
  return [
    el("details.tl-call", { open: Boolean(result) && ["bad", "warn"].includes(outcome.tone) }, summary, body),
    child && el("a.tl-aside", { href: link(child) }, "Open the sub-agent's thread"),
  ];
}

function raw(event) {
  return el("li.tl-raw", el("details", el("summary", `${event.seq} ${event.type}`), el("pre", format.pretty(event.data))));
}
