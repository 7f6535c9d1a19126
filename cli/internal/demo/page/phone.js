// The phone of the current person.

import { el, fill, sync } from "/ui/dom.js";
import { avatar, composer, empty, feed, linked, time } from "./parts.js";
import { act, firstName, setup, state } from "./state.js";

const owner = el("h2");
const log = feed("Text messages");
const nudges = el("div.nudges");
const input = composer({ label: "Text message", send: (text) => (log.toEnd(), act("sms", { text })) });

function bubble(m) {
  const note = m.automatic ? "From the carrier · " : m.status === "undelivered" ? "Not delivered · " : "";
  return el(`article.sms.${m.inbound ? "sent" : "received"}`,
    el("span.visually-hidden", m.inbound ? "You: " : "Agent: "), el("div.text", linked(m.body)), el("footer", note, time(m.at)));
}

function draw() {
  const { me } = state;
  const texts = state.world.texts.filter((m) => m.phone === me.phone);
  const words = me.phone ? ["No texts yet", "Text the agent's number."] : ["No phone", `${firstName(me)} has no number.`];
  sync(log.content, texts.length > 0 ? texts.map((m) => [m.sid, () => bubble(m)]) : [[`empty ${me.key}`, () => empty("sms", ...words)]]);
  owner.textContent = me.phone ? `${firstName(me)}'s phone` : "Phone";
  input.allow(me.phone, me.phone ? "Text message" : "No number");
}

fill(document.getElementById("sms"), el("div.handset",
  el("header", owner, el("div.contact", avatar(setup.agent), el("strong", setup.agent.name), el("span.muted", setup.agent.phone))),
  log.node, nudges, input.form));

export const phone = {
  id: "sms", name: "Phone", noun: "a new text", nudges, draw,
  shows: () => true,
  open: log.toEnd,
  offer: ({ text }, draft) => input.offer(text, draft),
};
