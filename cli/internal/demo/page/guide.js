// The strip that says who answers, and what to try.

import { badge, el, fill, icon } from "/ui/dom.js";
import { attempt, dialog } from "./parts.js";
import { act, firstName, personBy, setup } from "./state.js";

const ways = { slack: "in a Slack channel", dm: "in a Slack DM", email: "by mail", sms: "by text" };

function model() {
  if (setup.model) return el("p.model", badge("Real model", "good"), el("span", "Answers come from ", el("code", setup.model), "."));
  return el("p.model", badge("Stand-in model", "warn"),
    el("span", "It only follows rules, so start from a suggestion. Set ", el("code", "OPENAI_API_KEY"), " for a real model."));
}

function fire({ name, cron }) {
  if (cron) return attempt(act("trigger", { on: name }));
  const body = el("textarea.source", { rows: 6, spellcheck: "false" });
  dialog(`Fire ${name}`, el("label", el("strong", "The webhook's body"), body, el("span.muted", "The agent is shown it. It may be empty.")), {
    submit: "Fire",
    onsubmit: async (node) => (await attempt(act("trigger", { on: name, text: body.value }))) && node.close(),
  });
}

/** drawGuide calls suggest with the suggestion that is pressed. */
export function drawGuide(suggest) {
  const several = new Set(setup.suggestions.map(({ as }) => as)).size > 1;
  const suggestions = setup.suggestions.map((suggestion) => {
    const person = personBy("key", suggestion.as);
    return el("button", { type: "button", title: `As ${person.name}, ${ways[suggestion.via]}`, onclick: () => suggest(suggestion) },
      icon(suggestion.via), several && el("span.muted", firstName(person)), el("span.words", suggestion.text));
  });
  const triggers = setup.triggers.map((trigger) =>
    el("button", { type: "button", title: trigger.message, onclick: () => fire(trigger) },
      icon("trigger"), el("span.muted", trigger.cron ? "Cron" : "Webhook"), el("span.words", `Fire ${trigger.name}`)));
  fill(document.getElementById("guide"),
    el("div.about", el("p", setup.about || "Write to the agent on any channel, as any of these people."), model()),
    el("div.suggestions", el("span.muted", "Try"), suggestions, triggers));
}
