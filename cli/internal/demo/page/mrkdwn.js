// Slack's markup, as elements.

import { el } from "/ui/dom.js";
import * as format from "/ui/format.js";
import { link } from "./parts.js";
import { state } from "./state.js";

const entities = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
export const plain = (text) => text.replace(/&(amp|lt|gt);/g, (entity) => entities[entity]);

export function mrkdwn(text) {
  return text.split(/\n?```\n?([^]+?)\n?```\n?/).map((part, i) => (i % 2 ? el("pre", plain(part)) : quotes(part)));
}

function quotes(text) {
  return text.split(/((?:^&gt;.*\n?)+)/m).map((part, i) => (i % 2 ? el("blockquote", inline(part.replace(/^&gt; ?/gm, ""))) : inline(part)));
}

const spans = /<([^<>\n]+)>|`([^`\n]+)`|(?<![\p{L}\p{N}])([*_~])(\S|\S.*?\S)\3(?![\p{L}\p{N}])/gu;
const marks = { "*": "strong", _: "em", "~": "s" };

function inline(text) {
  const parts = [];
  let from = 0;
  for (const match of text.matchAll(spans)) {
    const [whole, target, code, mark, marked] = match;
    parts.push(plain(text.slice(from, match.index)), target ? reference(target) : code ? el("code", plain(code)) : el(marks[mark], inline(marked)));
    from = match.index + whole.length;
  }
  return [...parts, plain(text.slice(from))];
}

function reference(text) {
  const [, target, label] = /^([^|]*)\|?(.*)/.exec(plain(text));
  const seconds = /^!date\^(\d{1,11})\^/.exec(target)?.[1];
  if (seconds) return format.moment(seconds * 1000);
  if (!/^[@!#]/.test(target)) return link(target, label || target);
  const { users, channels } = state.world.slack;
  const name = [...users, ...channels].find(({ id }) => id === target.slice(1))?.name ?? target.slice(1);
  return el("span.mention", target[0] === "#" ? "#" : "@", name);
}
