// The pieces that the three channels are built from.

import { el, fill, icon, svg } from "/ui/dom.js";
import { setup } from "./state.js";

const hues = 6;

export function avatar(person) {
  if (person === setup.agent) return el("span.avatar.agent", { "aria-hidden": "true" }, icon("agent"));
  const initials = person.name.split(/\s+/).slice(0, 2).map((word) => [...word][0]).join("");
  const hue = person === setup.people.at(-1) ? "" : `hue${setup.people.indexOf(person) % hues}`;
  return el(`span.avatar.${hue}`, { "aria-hidden": "true" }, initials);
}

const minutes = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const time = (at) => el("time", { datetime: new Date(at).toISOString() }, minutes.format(new Date(at)));

export const count = (n) => n > 0 && el("span.count", String(n), el("span.visually-hidden", " unread"));
export const empty = (symbol, heading, hint) => el("div.empty", icon(symbol), el("strong", heading), el("span", hint));

/** link is live only if it leads to this gateway: what a model or a tool wrote may lead anywhere. */
export function link(address, label = address) {
  if (!address.startsWith(`${setup.public_url}/`)) return el("span.dead-link", { title: address }, label);
  return el("a", { href: address, target: "_blank", rel: "noreferrer" }, label);
}

export const linked = (text) => text.split(/(https?:\/\/[^\s<>]*[^\s<>.,)])/).map((part, i) => (i % 2 ? link(part) : part));

export function toast(text, tone = "bad") {
  const node = el(`p.notice.${tone}`, text);
  document.getElementById("toasts").append(node);
  setTimeout(() => node.remove(), 6000);
}

/** attempt reports whether a deed succeeded, and shows why if it didn't. */
export const attempt = (deed) => deed.then(() => true, (error) => (toast(`That didn't work: ${error.message}`), false));

/** feed is a log that stays at its end as it grows, unless the reader has scrolled away. */
export function feed(label, content = el("div", { role: "log" })) {
  const node = el("div.feed", { tabindex: 0, role: "group", "aria-label": label }, content);
  let [pinned, top] = [true, 0];
  const toEnd = () => {
    pinned = true;
    node.scrollTop = node.scrollHeight;
    top = node.scrollTop;
  };
  node.onscroll = () => {
    pinned = node.scrollHeight - node.scrollTop - node.clientHeight < 24 || (pinned && node.scrollTop >= top);
    top = node.scrollTop;
  };
  const resized = new ResizeObserver(() => pinned && toEnd());
  resized.observe(content);
  resized.observe(node);
  /** reveal scrolls to something that may have come in above the end. */
  const reveal = (child) => {
    const [inner, outer] = [child.getBoundingClientRect(), node.getBoundingClientRect()];
    pinned = false;
    node.scrollTop += Math.min(inner.top - outer.top, Math.max(0, inner.bottom - outer.bottom + 32));
  };
  return { node, content, toEnd, reveal };
}

/** composer is a box to write in. Enter sends, and Shift+Enter breaks the line. send(text) returns a promise. */
export function composer({ label, above, before, send, escape }) {
  const box = el("textarea", { rows: 1, "aria-label": label, enterkeyhint: "send", onkeydown });
  const arrow = svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: "M8 13V3M3.5 7.5L8 3l4.5 4.5" }));
  const button = el("button.primary.send", { "aria-label": "Send" }, arrow);
  const form = el("form.composer", { onsubmit }, above, el("div.entry", before, box, button));

  function onkeydown(event) {
    if (event.key === "Escape") escape?.();
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    const text = box.value.trim();
    if (!text) return box.focus();
    box.value = "";
    if (!(await attempt(send(text)))) box.value ||= text;
  }

  return {
    form, box,
    allow(allowed, placeholder) {
      box.disabled = button.disabled = !allowed;
      box.placeholder = placeholder;
    },
    /** offer sends a text, or leaves it in the box to be changed first. */
    offer(text, draft) {
      if (!draft) return attempt(send(text));
      box.value = text;
      box.focus();
    },
  };
}

/** replying is the line above a composer that says what is being answered. */
export function replying(leave, label) {
  const words = el("span");
  const node = el("div.replying", words, el("button.link", { type: "button", onclick: leave }, label));
  return { node, show: (what) => (node.hidden = !what) || fill(words, "Replying to ", el("bdi", what)) };
}

/** dialog shows a form until it is closed. */
export function dialog(title, content, { submit, onsubmit, oncancel }) {
  const cancel = () => (node.close(), oncancel?.());
  const form = el("form", { onsubmit: (event) => (event.preventDefault(), onsubmit(node)) }, el("h2", title), content,
    el("footer", el("button", { type: "button", onclick: cancel }, "Cancel"), el("button.primary", submit)));
  const node = el("dialog.card", { "aria-label": title, oncancel, onclose: () => node.remove() }, form);
  document.body.append(node);
  node.showModal();
  return node;
}
