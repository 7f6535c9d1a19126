// The mailbox of the current person, a chain of mails to a card.

import { el, fill, icon, sync } from "/ui/dom.js";
import { avatar, composer, empty, feed, link, linked, replying, time } from "./parts.js";
import { act, changed, firstName, personBy, setup, state } from "./state.js";

/** chain is the first mail of the chain that the composer answers. It follows the newest mail. */
let [chain, newest] = ["", ""];

const address = el("span.muted.address");
const log = feed("Mails");
const nudges = el("div.nudges");
const answering = replying(() => answer(""), "New mail");
const subject = el("input.subject", { placeholder: "Subject", "aria-label": "Subject", onkeydown: toBody });
const input = composer({ label: "Mail to the agent", above: [answering.node, subject], escape: () => answer(""), send });

function toBody(event) {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  input.box.focus();
}

function mailbox() {
  const me = state.me.email.toLowerCase();
  return state.world.mails.filter((m) => !m.repeat && (m.from_agent ? m.recipients?.some((to) => to.toLowerCase() === me) : m.from === me));
}

function send(text) {
  const deed = { on: mailbox().findLast((m) => m.root === chain)?.id, subject: subject.value, text };
  subject.value = "";
  log.toEnd();
  return act("mail", deed).catch((error) => {
    subject.value ||= deed.subject;
    throw error;
  });
}

function answer(root) {
  chain = root;
  changed();
  (root ? input.box : subject).focus();
}

const kept = new Set("p br hr ul ol li strong em del code pre blockquote table thead tbody tr th td".split(" "));

/** rebuilt copies a mail's HTML as a few plain elements, with no attribute. The parsed document itself stays inert. */
function rebuilt(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE) return null;
  if (node.localName === "a") return link(node.getAttribute("href") ?? "", node.textContent);
  const children = [...node.childNodes].map(rebuilt);
  if (/^h\d$/.test(node.localName)) return el("p", el("strong", children));
  return kept.has(node.localName) ? el(node.localName, children) : children;
}

// Even an inert document's styles are reported as breaking the page's policy.
const parsed = (html) => new DOMParser().parseFromString(html.replace(/(<[^<>]*) style="[^"]*"/g, "$1"), "text/html").body;

function letter(m) {
  const author = m.from_agent ? setup.agent : personBy("email", m.from);
  const [written, quoted] = m.text.split(/\n+(?=On .* wrote:\n>)([^]*)/);
  return el("article.letter",
    el("header", avatar(author), el("strong", author.name), el("span.muted.address", m.from), time(m.at)),
    m.html ? el("div.rich", rebuilt(parsed(m.html))) : el("div.text", linked(written)),
    quoted && el("details", el("summary", "Quoted text"), el("div.text.muted", quoted)));
}

const titleOf = (m) => m.subject || "(no subject)";

function drawChains(mails) {
  const { me } = state;
  if (mails.length === 0) {
    const words = me.email ? ["No mail yet", `Write to ${setup.agent.email}.`] : ["No mailbox", `${firstName(me)} has no mail address.`];
    return sync(log.content, [[`empty ${me.key}`, () => empty("email", ...words)]]);
  }
  const chains = [...Map.groupBy(mails, (m) => m.root)].sort(([, a], [, b]) => a.at(-1).seq - b.at(-1).seq);
  const nodes = sync(log.content, chains.map(([root]) => [root, () => el("div.chain")]));
  chains.forEach(([root, letters], i) => sync(nodes[i], [
    ["subject", () => el("h3.text", titleOf(letters[0]))],
    ...letters.map((m) => [m.seq, () => letter(m)]),
    root !== chain && ["reply", () => el("button.link", { type: "button", onclick: () => answer(root) }, "Reply")],
  ].filter(Boolean)));
}

function draw() {
  const { me } = state;
  const mails = mailbox();
  const last = mails.at(-1);
  if (newest !== last?.id && !input.box.value && !subject.value) chain = last?.root ?? "";
  newest = last?.id;
  const first = mails.find((m) => m.root === chain);
  if (!first) chain = "";
  address.textContent = me.email;
  drawChains(mails);
  answering.show(first && titleOf(first));
  subject.hidden = chain !== "" || !me.email;
  input.allow(me.email, !me.email ? "No mail address" : chain ? "Write a reply" : "Write to the agent");
}

fill(document.getElementById("email"), el("header", el("h2", icon("email"), "Mail"), address), log.node, nudges, input.form);

export const mail = {
  id: "email", name: "Mail", noun: "new mail", nudges, draw,
  shows: () => true,
  open: log.toEnd,
  offer(suggestion, draft) {
    [chain, subject.value] = ["", suggestion.subject];
    changed();
    input.offer(suggestion.text, draft);
  },
};
