// Puts the panes together, and draws what they share: the people, the tabs and the news of unread messages.

import { byID, el, fill, icon, sync } from "/ui/dom.js";
import { themeButton } from "/ui/theme.js";
import "./events.js";
import { drawGuide } from "./guide.js";
import { mail } from "./mail.js";
import { attempt, avatar, count, dialog, toast } from "./parts.js";
import { phone } from "./phone.js";
import { slack } from "./slack.js";
import { act, become, changed, firstName, on, personBy, setup, state, watchWorld } from "./state.js";
import { markRead, mine, unread } from "./unread.js";

const main = document.querySelector("main");
const panes = [slack, mail, phone];
const paneOf = (via) => panes.find(({ id }) => id === via) ?? slack;

/** reveal matters only on a screen too narrow for all the panes. */
function reveal(id) {
  main.dataset.pane = id;
  changed();
}

const people = setup.people.map((person) => {
  const radio = el("input.visually-hidden", { type: "radio", name: "me", onchange: () => become(person) });
  const news = el("span.news");
  byID("people").append(el("label.person", radio, avatar(person), el("span.who", el("strong", person.name), el("span.muted", person.role)), news));
  return { person, radio, news };
});

const tabs = [...panes, { id: "events", name: "Thread" }].map(({ id, name }) => {
  const news = el("span.news");
  const button = el("button.quiet", { type: "button", "data-pane": id, onclick: () => reveal(id) }, icon(id === "events" ? "summary" : id), name, news);
  byID("tabs").append(button);
  return { id, button, news };
});

function nudge(arrival) {
  const pane = paneOf(arrival.pane);
  const onclick = () => {
    become(arrival.person);
    pane.open(arrival);
    reveal(pane.id);
    byID(pane.id).querySelector(".feed").focus({ preventScroll: true });
  };
  const words = `${firstName(arrival.person)} has ${pane.noun}`;
  return [words, () => el("button", { type: "button", onclick }, avatar(arrival.person), words, el("span", "Read it"))];
}

function draw() {
  for (const pane of panes) pane.draw();
  const onScreen = (id) => byID(id).checkVisibility();
  markRead((arrival) => mine(arrival) && onScreen(arrival.pane) && paneOf(arrival.pane).shows(arrival));
  const news = unread();
  for (const pane of panes) {
    // News for a pane that is out of sight is told in the one that is in sight.
    const told = news.filter((arrival) => !mine(arrival) && (arrival.pane === pane.id || !onScreen(arrival.pane)));
    sync(pane.nudges, [...new Map(told.map(nudge))]);
  }
  for (const { person, radio, news: node } of people) {
    radio.checked = person === state.me;
    fill(node, count(news.filter((arrival) => arrival.person === person).length));
  }
  for (const { id, button, news: node } of tabs) {
    button.ariaPressed = id === main.dataset.pane;
    fill(node, count(news.filter((arrival) => arrival.pane === id && mine(arrival)).length));
  }
}

function suggest(suggestion) {
  const pane = paneOf(suggestion.via);
  become(personBy("key", suggestion.as));
  reveal(pane.id);
  pane.offer(suggestion, setup.drafts);
}

async function restart({ currentTarget: button }) {
  if (button.ariaBusy) return;
  button.ariaBusy = true;
  if (await attempt(act("restart"))) toast("The gateway stopped and started again. Whatever was waiting still is.", "good");
  button.ariaBusy = null;
}

function openConsole() {
  const token = el("input.source", { readonly: true, value: setup.token, onfocus: () => token.select() });
  dialog("The operator's console", [el("p", "It lists every thread, and can pause, stop or fork one. It will ask for this token."), el("label", el("strong", "Admin token"), token)], {
    submit: "Copy it, and open the console",
    async onsubmit(node) {
      await navigator.clipboard.writeText(setup.token).then(() => node.close(), () => token.select());
      open(setup.console, "_blank", "noreferrer");
    },
  });
}

const named = () => setup.people.find(({ key }) => `#${encodeURIComponent(key)}` === location.hash) ?? state.me;

themeButton(byID("theme"));
byID("restart").onclick = restart;
byID("console").onclick = openConsole;
main.dataset.pane = paneOf(setup.suggestions[0]?.via).id;
state.me = named();
drawGuide(suggest);
on("change", draw);
addEventListener("hashchange", () => become(named()));
addEventListener("resize", () => reveal(main.dataset.pane === "events" && !tabs.at(-1).button.checkVisibility() ? "slack" : main.dataset.pane));
watchWorld(() => markRead(() => true), (connected) => (byID("offline").hidden = connected));
