// The events of a thread, read from the admin API. The pane follows the thread in which the agent last worked.

import { el, fill, icon, sync } from "/ui/dom.js";
import * as format from "/ui/format.js";
import { timeline } from "/ui/timeline.js";
import { empty, feed } from "./parts.js";
import { on, personBy } from "./state.js";

const [pollEvery, mostThreads] = [250, 30];

/** threads maps an id to what the API says of it, and its events so far. */
const threads = new Map();
/** chosen is the thread that the user picked, until they next do something. */
let [chosen, shown, show, tag] = ["", "", null, ""];
let lastDeed = new Date();

const status = el("span", { hidden: true });
const picker = el("select", { "aria-label": "Thread", hidden: true, onchange: () => choose(picker.value) });
const story = el("div", { onclick: followLink });
const nothing = empty("summary", "No thread yet", "Each conversation is one append-only list of events. Send a message, and watch it grow here.");
const log = feed("Events", el("div", nothing, story));
const refusal = el("p.notice.warn", { role: "status", hidden: true });

function choose(id) {
  chosen = id;
  draw();
}

function followLink(event) {
  const id = event.target.closest("a")?.hash.slice(1);
  if (!id) return;
  event.preventDefault();
  if (threads.has(id)) choose(id);
}

async function get(path, headers) {
  const response = await fetch(`/v1/${path}`, { headers });
  if (!response.ok && response.status !== 304) throw new Error(response.statusText);
  return response;
}

async function readThreads() {
  const response = await get(`threads?limit=${mostThreads}`, { "If-None-Match": tag });
  if (response.status === 304) return;
  for (const { id, seq } of (await response.json()).threads) {
    const known = threads.get(id);
    if (known?.seq >= seq) continue;
    const detail = await (await get(`threads/${id}?after=${known?.seq ?? 0}`)).json();
    const story = await (await get(`threads/${id}/timeline`)).json();
    threads.set(id, { ...detail, story, events: [...(known?.events ?? []), ...detail.events] });
  }
  tag = response.headers.get("ETag") ?? "";
  draw();
}

// A sender who isn't admitted gets no thread and no answer, which would look like a fault.
async function readRefusals() {
  const { refusals } = await (await get("attention")).json();
  const last = refusals.find(({ at }) => new Date(at) >= lastDeed);
  const who = ["slack", "email", "phone"].map((field) => personBy(field, last?.from)).find(Boolean);
  const text = who ? `The gateway took nothing from ${who.name} by ${format.channel(last.channel)}: ${last.reason}.` : "";
  if (refusal.textContent !== text) fill(refusal, text).hidden = !text;
}

/** worked is when the agent last had something to do in a thread. A message that was only passed on doesn't count. */
const worked = ({ story, status, updated }) => new Date(story.worked ?? (status === "running" ? updated : 0));

const describe = ({ conversation, people, latest }) => [format.channel(conversation.channel), people.join(", "), latest.slice(0, 60)].filter(Boolean).join(" · ");

function draw() {
  const all = [...threads.values()];
  const thread = threads.get(chosen) ?? all.toSorted((a, b) => worked(b) - worked(a))[0];
  if (!thread) return;
  nothing.hidden = true;
  picker.hidden = status.hidden = false;
  sync(picker, all.map(({ id }) => [id, () => el("option", { value: id })])).forEach((option, i) => (option.textContent = describe(all[i])));
  picker.value = thread.id;
  fill(status, thread.status).className = `badge dot ${thread.status}`;
  if (shown !== thread.id) {
    shown = thread.id;
    show = timeline(fill(story, el("div")).firstChild, { link: (id) => `#${id}` });
    log.toEnd();
  }
  show(thread.story, thread.events);
}

/** refusalsFor is how long after a deed its refusal is looked for. */
const refusalsFor = 30_000;

async function poll() {
  try {
    await readThreads();
    if (Date.now() - lastDeed < refusalsFor) await readRefusals();
  } catch {
    // The gateway is restarting, or has ended.
  }
  setTimeout(poll, pollEvery);
}

fill(document.getElementById("events"), el("header", el("h2", icon("summary"), "Thread"), status, picker), log.node, refusal);
on("deed", () => {
  [chosen, lastDeed, refusal.hidden, refusal.textContent] = ["", new Date(), true, ""];
  log.toEnd();
});
poll();
