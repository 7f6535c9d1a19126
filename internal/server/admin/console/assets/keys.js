// Keyboard shortcuts. Each only moves the focus or the page, so a stray key changes no thread.

import { el } from "/ui/dom.js";
import { dialog } from "./parts.js";

function step(by) {
  const rows = [...document.querySelectorAll("main a.row-link")];
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

function search() {
  const field = () => document.querySelector("input[type=search]");
  if (field()) return field().select();
  addEventListener("hashchange", () => field()?.focus(), { once: true });
  location.hash = "#/threads";
}

const go = (page) => () => (location.hash = `#/${page}`);

const shortcuts = [
  ["/", "Search the threads", search],
  ["j", "Next row", () => step(1)],
  ["k", "Previous row", () => step(-1)],
  ["r", "Write a reply", () => document.querySelector("textarea")?.focus()],
  ["1", "Threads", go("threads")],
  ["2", "Attention", go("attention")],
  ["3", "Activity", go("activity")],
  ["?", "This list", showKeys],
];

export function showKeys() {
  const all = [...shortcuts, ["Enter", "Open the row"], ["Ctrl Enter", "Send the reply"], ["Esc", "Leave a field or a dialog"]];
  dialog("narrow", "Keyboard shortcuts", el("dl.facts", all.map(([key, meaning]) => [el("dt", el("kbd", key)), el("dd", meaning)])));
}

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog, #top[hidden]")) return;
    if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
      if (event.key === "Escape") document.querySelector("main").focus({ preventScroll: true });
      return;
    }
    const shortcut = shortcuts.find(([key]) => key === event.key);
    if (!shortcut) return;
    event.preventDefault();
    shortcut[2]();
  });
}
