// Keeps pages current. A hidden tab asks for nothing.

import * as api from "./api.js";

const problems = new Map();

/** report shows, or with no error withdraws, word that one source of the page is stale. */
function report(source, error) {
  if (error) problems.set(source, error.message);
  else problems.delete(source);
  const [problem] = problems.values();
  const banner = document.getElementById("offline");
  banner.hidden = !problem;
  banner.textContent = problem ? `Not up to date: ${problem}. Trying again.` : "";
}

const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

async function visible() {
  while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/** poll runs a task until the signal ends it. A slow task is given longer rests, so that no page keeps the store busy. */
export async function poll(signal, millis, task) {
  signal.addEventListener("abort", () => report(task));
  while (!signal.aborted) {
    const started = performance.now();
    try {
      await task();
      report(task);
    } catch (error) {
      if (!signal.aborted) report(task, error);
    }
    await sleep(Math.max(millis, Math.min(4 * (performance.now() - started), 30_000)));
    await visible();
  }
}

/** follow calls back with each batch of a thread's events after a seq, and the thread as it then is, or null once it is deleted. */
export async function follow(signal, id, after, changed) {
  signal.addEventListener("abort", () => report(changed));
  for (let deleted = false; !deleted; await sleep(250)) {
    await visible();
    if (signal.aborted) return;
    const source = new EventSource(`/v1/threads/${id}/events?after=${after}`);
    const done = new AbortController();
    const batch = [];
    source.onopen = () => report(changed);
    source.onmessage = (message) => batch.push(JSON.parse(message.data));
    source.addEventListener("thread", (message) => {
      after = batch.at(-1)?.seq ?? after;
      changed(batch.splice(0), JSON.parse(message.data));
    });
    // A browser has six connections to a host, so tabs in the background must give theirs up.
    const failed = await new Promise((resolve) => {
      source.onerror = () => resolve(true);
      signal.addEventListener("abort", () => resolve(false), { signal: done.signal });
      document.addEventListener("visibilitychange", () => resolve(false), { signal: done.signal });
    });
    source.close();
    done.abort();
    if (!failed) continue;
    // An EventSource doesn't say why it failed.
    const error = await api.get(`/threads/${id}?limit=1`, signal).then(() => null, (error) => error);
    deleted = error?.status === 404;
    if (signal.aborted) return;
    report(changed, !deleted && (error ?? new Error("the event stream broke")));
    if (!deleted) await sleep(1000);
  }
  changed([], null);
}
