// How each type of event is shown. One that isn't here is plumbing, and appears only under "All events".

import { badge, el, fill } from "./dom.js";
import * as format from "./format.js";

const strong = (text) => el("strong", el("bdi", text));
const muted = (...parts) => el("span.muted", el("bdi", parts.filter(Boolean).join(" · ")));
const text = (content) => content && el("div.text", content);
const aside = (content, tone = "") => content && el(`div.tl-aside.${tone}`, content);
const folded = (title, content) => content && el("details", el("summary", title), el("pre", content));
const chips = (labels) => labels?.length > 0 && el("div.tl-chips", labels.map((label) => badge(label)));
const bubble = (...content) => content.some(Boolean) && el("div.tl-bubble", content);
const files = (attachments) => chips(attachments?.map((file) => `Attachment: ${file.name}`));
const by = (verb, who) => strong(who ? `${verb} by ${who}` : verb);

/** state is a badge that changes. Given a row, it tints that too. */
function state(row) {
  const node = badge("");
  let current = "plain";
  node.set = (label, tone) => {
    for (const tinted of [node, row?.node]) {
      tinted?.classList.remove(current);
      tinted?.classList.add(tone);
    }
    [node.textContent, node.hidden, current] = [label, !label, tone];
  };
  node.set("", "plain");
  return node;
}

const handlings = new Map(Object.entries({
  answer: "Passed on as an answer", decision: "Taken as a decision", bad_code: "Unknown approval code", command: "Taken as a command", ignored: "Ignored",
}));

const inbound = {
  thread_opened(story, data, event) {
    story.channel = data.conversation.channel;
    story.agent = data.agent || story.agent;
    if (data.fork_of) story.row(event, "plain", "fork", [strong("Forked"), story.link(data.fork_of.split("-")[0], "from this thread")]);
    if (data.parent) story.row(event, "plain", "fork", [strong(`Called as ${data.parent.tool}`), story.link(data.parent.thread, "by this thread")]);
  },
  human_message(story, data, event) {
    const name = data.channel === "api" ? "API caller" : format.label(data.from);
    story.askedAt ??= event.at;
    story.inbound.set(event.seq, story.row(event, "tl-human.info", "person", [
      strong(name),
      muted(format.channel(data.channel), data.channel !== "api" && name !== data.from.address && data.from.address),
      data.press && badge(`Pressed ${data.press.action}`),
      data.from.unverified && badge("Unverified", "warn"),
      data.guest && badge("Guest", "warn"),
      data.not_before && badge(`Held until ${format.clock(data.not_before)}`, "warn"),
    ],
    bubble(data.subject && strong(data.subject), text(data.text), files(data.attachments)),
    folded("Whole message", data.original),
    folded("Said earlier", data.earlier?.map((quote) => `${quote.from}: ${quote.text}`).join("\n"))));
  },
  message_handled(story, data) {
    const row = story.inbound.get(data.message);
    story.askedAt = null;
    row?.title.append(badge(handlings.get(data.as) ?? data.as, data.as === "ignored" || data.as === "bad_code" ? "warn" : "plain"));
    if (data.reason) row?.body.append(aside(data.reason, "warn"));
  },
  trigger(story, data, event) {
    story.row(event, "info", "trigger", [strong(data.name), muted(data.source)], bubble(text(data.text), data.body && el("pre", format.pretty(data.body))));
  },
  reminder_set(story, data, event) {
    story.row(event, "plain", "clock", [strong("Reminder set"), muted(`for ${format.moment(data.due)}`, data.cron)], aside(data.message));
  },
  reminder_due: (story, data, event) => story.row(event, "info", "clock", strong("Reminder due"), bubble(text(data.message))),
  reminder_cancelled: (story, _, event) => story.row(event, "plain", "clock", strong("Reminder cancelled")),
};

function call(story, intent) {
  const status = state();
  const body = el("div", aside("Arguments"), el("pre", format.pretty(intent.arguments)));
  const gist = intent.arguments === "{}" ? "" : intent.arguments.slice(0, 200);
  const node = el("details.tl-call", el("summary", el("code", intent.name), el("code.tl-gist", gist), status), body);
  story.calls.set(intent.id, { node, status, body });
  return node;
}

/** endCall returns false for a call that isn't shown. */
function endCall(story, data, event, label, tone, result) {
  story.requests.get(data.call)?.close(result, event.at);
  const shown = story.calls.get(data.call);
  if (!shown) return false;
  shown.status.set(shown.startedAt ? `${label} · ${format.between(shown.startedAt, event.at)}` : label, tone);
  if (result) shown.body.append(aside("Result"), el("pre", format.pretty(result)));
  shown.node.open ||= tone === "bad" || tone === "warn";
  return true;
}

const work = {
  model_response(story, data, event) {
    const { usage, intents = [] } = data;
    const { prompt } = story.options;
    story.agent = data.agent || story.agent;
    story.spend(usage);
    const tokens = `${format.count(usage.input)} in${usage.cached ? ` (${format.count(usage.cached)} cached)` : ""}, ${format.count(usage.output)} out`;
    const unsent = intents.length > 0 || data.set_aside || data.cut_off;
    story.row(event, "tl-step", "model", [
      strong(`Step ${data.step}`),
      muted(data.model, format.duration(data.millis ?? 0), tokens, usage.cost && `cost ${format.cost(usage.cost)}`),
      data.set_aside && badge("Set aside for a newer message", "warn"),
      data.cut_off && badge("Cut off", "bad"),
      prompt && el("button.link", { type: "button", onclick: () => prompt(event.seq) }, "What the model saw"),
    ], folded("Reasoning", data.reasoning), unsent && folded("Text that was not sent", data.text), intents.map((intent) => call(story, intent)));
  },
  prefetched: (story, data, event) => story.row(event, "tl-step", "api", strong("Prefetch"), data.intents.map((intent) => call(story, intent))),
  model_deferred(story, data, event) {
    story.row(event, "warn", "alert", [strong("The model failed"), muted(`next try at ${format.clock(data.retry_at)}`)], aside(data.reason, "warn"));
  },
  tool_started(story, data, event) {
    story.requests.get(data.call)?.settle("Approved", "good");
    const shown = story.calls.get(data.call);
    if (!shown) return;
    shown.startedAt = event.at;
    shown.status.set("Running", "info");
    const child = story.link(data.child, "Open the sub-agent's thread");
    if (child) shown.node.after(child);
  },
  tool_result(story, data, event) {
    const ran = story.calls.get(data.call)?.startedAt;
    const [label, tone] = data.unknown ? ["Outcome unknown", "warn"] : ran ? ["Done", "good"] : [story.requests.get(data.call)?.approval ? "Not run" : "Done", "plain"];
    if (!endCall(story, data, event, label, tone, data.result)) {
      story.row(event, tone, "api", [strong(data.tool), badge(label, tone)], folded("Result", data.result));
    }
  },
  error(story, data, event) {
    const refused = story.requests.get(data.call)?.approval && !story.calls.get(data.call)?.startedAt;
    if (!endCall(story, data, event, refused ? "Not run" : "Failed", refused ? "plain" : "bad", data.message)) {
      story.row(event, "bad", "alert", strong("Error"), aside(data.message, "bad"));
    }
  },
  run_ended: (story, data, event) => story.row(event, "bad", "stop", [strong("The run was ended"), badge(`Limit: ${data.limit}`, "bad")], aside(data.detail)),
  summary(story, data, event) {
    story.spend(data.usage);
    story.row(event, "tl-step", "summary", [strong(data.text ? "Summarised" : "Fresh start"), muted(`through event ${data.through}`)], folded("Summary", data.text));
  },
};

/** request shows an approval or a question, which stays open until its call starts or ends. */
function request(story, data, event, symbol, heading, content) {
  const box = bubble(...content);
  const row = story.row(event, "tl-request", symbol, heading, box);
  const status = state(row);
  row.title.append(status);
  const shown = {
    box, status, open: true, approval: event.type === "approval_requested",
    settle(label, tone) {
      if (shown.open) status.set(label, tone);
      shown.open = false;
    },
    close(result, at) {
      const expired = data.deadline && new Date(at) >= new Date(data.deadline);
      if (shown.open && result) box.append(aside(result));
      shown.settle(expired ? "Expired" : "Closed", "plain");
    },
  };
  story.requests.set(data.call, shown);
  return shown;
}

const names = (recipients) => (recipients ?? []).map((recipient) => recipient.name).join(", ");

const people = {
  approval_requested(story, data, event) {
    story.requests.get(data.call)?.settle("Edited", "plain");
    story.calls.get(data.call)?.status.set("Needs approval", "warn");
    const terms = [`${data.quorum > 1 ? `${data.quorum} of ` : ""}${data.by.join(", ")} may decide until ${format.moment(data.deadline)}`];
    const asked = names(data.recipients?.filter((recipient) => recipient.person));
    if (asked) terms.push(`asks ${asked}`);
    if (data.edited_by) terms.push(`edited by ${format.label(data.edited_by)}`);
    request(story, data, event, "shield", strong(`Approval of ${data.tool}`), [el("pre", format.pretty(data.arguments)), aside(terms.join(" · "))])
      .status.set("Waiting", "warn");
  },
  approval_decided(story, data, event) {
    const verb = data.arguments ? "Edited" : data.approved ? "Approved" : "Denied";
    const tone = data.refused ? "warn" : data.approved ? "good" : "bad";
    story.row(event, tone, data.approved && !data.refused ? "check" : "stop", [
      data.refused ? strong(`A vote by ${format.label(data.by)} didn't count`) : by(verb, format.label(data.by)), muted(format.channel(data.by.channel)),
    ], aside(data.refused, "warn"), bubble(text(data.comment)));
    if (verb === "Denied" && !data.refused) story.requests.get(data.call)?.settle("Denied", "bad");
  },
  contact_started(story, data, event) {
    if (data.deadline) story.calls.get(data.call)?.status.set("Waiting", "warn");
    if (!data.recipients?.length) return; // its message_queued shows it
    const shown = request(story, data, event, "chat", strong(`${data.deadline ? "Question" : "Message"} to ${names(data.recipients)}`),
      [text(data.message.text), chips(data.message.choices), data.deadline && aside(`Open until ${format.moment(data.deadline)}`)]);
    if (data.deadline) shown.status.set("Waiting", "warn");
    else shown.open = false;
  },
  contact_answered(story, data, event) {
    if (data.outcome !== "answered" && data.outcome !== "skipped") return;
    story.row(event, "tl-human.info", "person", [strong(format.label(data.from)), muted(format.channel(data.from?.channel), data.outcome), story.link(data.reply, "in this thread")],
      bubble(text(data.text), files(data.attachments)));
  },
};

// What is queued for Slack is already escaped for it.
const slackEntities = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const wording = (story, data) => (story.channel === "slack" ? data.text?.replace(/&(amp|lt|gt);/g, (entity) => slackEntities[entity]) : data.text);

function delivery(story, seq, label, tone, ...note) {
  const message = story.outbound.get(seq);
  message?.status.set(label, tone);
  if (message) fill(message.note, note).hidden = note.length === 0;
  return message;
}

const outbound = {
  message_queued(story, data, event) {
    const status = state();
    const note = el("div", { hidden: true });
    const [asker] = data.contact?.split("-") ?? [];
    const origin = asker !== story.options.id && story.link(asker, "for this thread");
    if (data.card) {
      story.row(event, "tl-step", "shield", [strong(data.replaces ? "Card updated" : `Card for ${data.card.tool}`), muted(data.card.outcome), origin, status], note);
    } else {
      story.row(event, data.by ? "tl-operator.held" : "tl-agent", data.by ? "person" : "agent",
        [strong(data.by || story.agent), data.by && muted("operator"), data.replaces && muted("edit"), data.only_for && muted(`only for ${data.only_for}`), origin, status],
        bubble(data.subject && strong(data.subject), text(wording(story, data)), chips(data.choices)), note);
    }
    status.set("Queued", "info");
    story.outbound.set(event.seq, { status, note, askedAt: story.askedAt, retryable: !data.contact && !data.replaces });
    story.askedAt = null;
  },
  message_deferred(story, data) {
    delivery(story, data.message, data.unknown ? "Outcome unknown" : "Retrying", "warn", aside(`${data.reason} · next try at ${format.clock(data.retry_at)}`, "warn"));
  },
  message_sent(story, data, event) {
    const message = story.outbound.get(data.message);
    if (!message || message.delivered) return;
    message.after = message.askedAt ? ` after ${format.between(message.askedAt, event.at)}` : "";
    delivery(story, data.message, `Sent${message.after}`, "good");
  },
  message_delivered(story, data) {
    const message = story.outbound.get(data.message);
    if (message) delivery(story, data.message, `Delivered${message.after ?? ""}`, "good").delivered = true;
  },
  message_failed(story, data, event) {
    const message = story.outbound.get(data.message);
    if (!message) return void story.row(event, "bad", "alert", strong(data.to ? `Could not reach ${data.to}` : "A message failed"), aside(data.reason, "bad"));
    const { retry } = story.options;
    message.retry = retry && message.retryable && el("button.small", { type: "button", onclick: () => retry(data.message) }, "Retry");
    delivery(story, data.message, "Failed", "bad", aside([data.reason, message.retry], "bad"));
  },
  retry_requested(story, data, event) {
    const button = story.outbound.get(data.message)?.retry;
    if (button) button.remove();
    story.row(event, "held", "play", by("Retried", data.by));
  },
  forwarded: (story, data, event) => data.failure && story.row(event, "bad", "alert", strong("Could not reach another thread"), aside(data.failure, "bad")),
};

const control = {
  paused: (story, data, event) => story.row(event, "held", "pause", [by("Paused", data.by), muted(data.reason)]),
  resumed: (story, data, event) => story.row(event, "held", "play", by("Resumed", data.by)),
  stopped(story, data, event) {
    story.askedAt = null;
    for (const shown of story.requests.values()) shown.settle("Withdrawn", "plain");
    story.row(event, "held", "stop", data.by === "fork" ? strong("The copy ends here") : by("Stopped", data.by));
  },
  interrupted: (story, data, event) => story.row(event, data.graceful ? "plain" : "warn", "alert", strong(data.graceful ? "Handed over at a shutdown" : "A worker was lost, and another took over")),
};

export const renderers = new Map(Object.entries({ ...inbound, ...work, ...people, ...outbound, ...control }));
