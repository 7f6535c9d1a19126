// Builds DOM. Nothing here parses markup, so a string is only ever text.

/**
 * el("a.row.bad", {href}, "text", child) makes an element. The attributes may be left out, and those that start with
 * "on" are listeners. Attributes and children that are null, undefined, false or empty are skipped.
 */
export function el(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElement(tag), classes, rest);
}

/** svg is el for the elements of a drawing. */
export function svg(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** fill replaces an element's children, and skips what el would. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(present));
  return node;
}

const drawn = new WeakMap();

/**
 * sync makes an element's children those of a list of [key, draw]. A child whose key is unchanged stays as it is, and so
 * keeps the focus and isn't read aloud again. It returns the children.
 */
export function sync(parent, items) {
  const old = drawn.get(parent) ?? new Map();
  const now = new Map(items.map(([key, draw]) => [key, old.get(key) ?? draw()]));
  for (const [key, node] of old) if (!now.has(key)) node.remove();
  const nodes = [...now.values()];
  nodes.forEach((node, i) => parent.children[i] === node || parent.insertBefore(node, parent.children[i] ?? null));
  drawn.set(parent, now);
  return nodes;
}

export const byID = (id) => document.getElementById(id);

const present = (value) => value !== null && value !== undefined && value !== false && value !== "";

function build(node, classes, rest) {
  node.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!present(value)) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, rest);
}

const icons = {
  person: "M8 7.5a2.6 2.6 0 1 0 0-5.2 2.6 2.6 0 0 0 0 5.2ZM2.8 13.8c.5-2.6 2.6-4 5.2-4s4.7 1.4 5.2 4",
  agent: "M3.5 13.5V7.5a4.5 4.5 0 0 1 9 0v6M8 10v.5",
  model: "M8 2l1.5 4.5L14 8l-4.5 1.5L8 14l-1.5-4.5L2 8l4.5-1.5Z",
  slack: "M6.5 2.5l-1.5 11M11 2.5l-1.5 11M3 6h10.5M2.5 10H13",
  email: "M2 3.5h12v9H2ZM2 4.5l6 4.5 6-4.5",
  sms: "M4.5 1.8h7v12.4h-7ZM7.3 12h1.4",
  api: "M5 4.5L1.8 8 5 11.5M11 4.5L14.2 8 11 11.5M9 3.5l-2 9",
  trigger: "M9 1.8L3.5 9H8l-1 5.2L12.5 7H8Z",
  chat: "M2.5 3h11v8h-6l-3 2.5V11h-2Z",
  shield: "M8 1.8l5 1.9v4c0 3-2 5.3-5 6.5-3-1.2-5-3.5-5-6.5v-4ZM6 8l1.5 1.5L10.2 6.5",
  clock: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12ZM8 5v3.2l2 1.3",
  alert: "M8 2.2l6.2 11H1.8ZM8 6.5v3M8 11.4v.1",
  check: "M3 8.5l3.3 3.3L13 4.5",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3l8 5-8 5Z",
  stop: "M4 4h8v8H4Z",
  fork: "M4.5 2.5v11M11.5 2.5v2c0 3.5-7 2.5-7 6",
  summary: "M3 4h10M3 8h10M3 12h6",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7Z",
  leave: "M6.5 2.5h-4v11h4M10.5 5l3 3-3 3M13.5 8H6",
};

/** icon draws one of the above. An unknown name, such as a custom channel's, gives a speech bubble. */
export function icon(name) {
  const d = Object.hasOwn(icons, name) ? icons[name] : icons.chat;
  return svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d }));
}

/** badge is a short label in a tone of style.css. */
export const badge = (text, tone = "plain") => el(`span.badge.${tone}`, text);
