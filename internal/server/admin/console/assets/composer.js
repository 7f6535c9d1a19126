// The box in which an operator answers in the agent's place.

import { el } from "/ui/dom.js";
import * as format from "/ui/format.js";
import * as api from "./api.js";
import { action, attempt } from "./parts.js";

/** drafts outlast a look at another page, and a new login. */
const drafts = new Map();

/** composer returns a form, whose update(thread) follows the thread's status. With nobody at the other end, it talks to the agent instead. */
export function composer({ id, conversation }) {
  const toAgent = ["api", "trigger", "agent"].includes(conversation.channel);
  const purpose = toAgent ? "Write to the agent" : "Answer as a human";
  const text = el("textarea", { rows: 2, required: true, placeholder: purpose, "aria-label": purpose }, drafts.get(id));
  const [hint, send] = [el("span.muted"), el("button.primary")];
  const handBack = action("button", "Hand back", "hand back", () => api.post(`/threads/${id}/resume`, { by: api.operator() }));
  // One key per wording, so that sending again after a lost answer says nothing twice.
  let key = api.newKey();

  text.oninput = () => {
    drafts.set(id, text.value);
    key = api.newKey();
  };
  text.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  async function onsubmit(event) {
    event.preventDefault();
    const sent = text.value;
    if (!sent.trim()) return;
    const [route, body] = toAgent ? ["messages", { text: sent }] : ["takeover", { text: sent, by: api.operator() }];
    if (!(await attempt("send", () => api.post(`/threads/${id}/${route}`, body, key)))) return;
    if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length);
    text.oninput();
  }

  const form = el("form.composer.card", { onsubmit }, text, el("div.actions", hint, handBack, send));
  form.update = ({ status }) => {
    const paused = status === "paused";
    handBack.hidden = toAgent || !paused;
    send.textContent = toAgent || paused ? "Send" : "Take over and send";
    hint.textContent = toAgent ? "The agent reads this as a message from the API."
      : `Goes out by ${format.channel(conversation.channel)}. The agent ${paused ? "stays" : "is then"} paused until you hand back.`;
  };
  return form;
}
