// Which of the agent's messages have not been looked at yet, and by whom.

import { dmOf, personBy, setup, state } from "./state.js";

const seen = new Set();

/** arrivals lists what the agent has sent. One in a Slack channel is for no person in particular. */
function arrivals() {
  const { slack, mails, texts } = state.world;
  return [
    ...slack.messages.filter((m) => m.user === setup.agent.slack).map((m) => ({
      id: m.ts, pane: "slack", channel: m.channel,
      person: personBy("slack", m.only_for) ?? setup.people.find((person) => dmOf(person) === m.channel),
    })),
    ...mails.flatMap((m) => (m.recipients ?? []).map((to) => ({ id: `${m.id} ${to}`, pane: "email", person: personBy("email", to) }))),
    ...texts.filter((m) => !m.inbound).map((m) => ({ id: m.sid, pane: "sms", person: personBy("phone", m.phone) })),
  ].filter((arrival) => arrival.person || (arrival.channel && !arrival.channel.startsWith("D")));
}

export const unread = () => arrivals().filter((arrival) => !seen.has(arrival.id));
export const mine = (arrival) => !arrival.person || arrival.person === state.me;

export function markRead(shown) {
  for (const arrival of unread().filter(shown)) seen.add(arrival.id);
}
