// What the page knows, and how it acts.

/** setup is fixed for as long as the demo runs. */
export const setup = await (await fetch("/api/setup")).json();

export const state = {
  me: setup.people[0],
  /** world is all that anyone can see on the three channels. */
  world: { slack: { users: [], channels: [], messages: [], modals: [], indicators: [] }, mails: [], texts: [] },
};

const bus = new EventTarget();

/** on listens for "change" (of the world, the person or the view) or "deed" (the person did something). */
export const on = (name, listener) => bus.addEventListener(name, listener);
export const changed = () => bus.dispatchEvent(new Event("change"));

export const personBy = (field, value) => setup.people.find((person) => value && person[field].toLowerCase() === value.toLowerCase());
export const firstName = (person) => person.name.split(" ")[0];
export const dmOf = (person) => `D${person.slack}`;

/** become keeps the choice in the address, so that it outlives a reload and two tabs can be two people. */
export function become(person) {
  state.me = person;
  history.replaceState(null, "", `#${encodeURIComponent(person.key)}`);
  changed();
}

/** act does something as the current person, and throws the server's reason if that fails. */
export async function act(name, deed = {}) {
  bus.dispatchEvent(new Event("deed"));
  const body = JSON.stringify({ as: state.me.key, ...deed });
  const response = await fetch(`/api/${name}`, { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => null);
  if (!response) throw new Error("the demo doesn't answer");
  if (!response.ok) throw new Error((await response.text()).trim());
}

/** watchWorld keeps state.world current, and tells connected whether it is. */
export function watchWorld(first, connected) {
  const stream = new EventSource("/api/world");
  stream.onerror = () => connected(false);
  stream.onmessage = ({ data }) => {
    const { run, slack, mails, texts } = JSON.parse(data);
    if (run !== setup.run) return location.reload(); // another demo has taken this port
    state.world = { slack, mails: mails ?? [], texts: texts ?? [] };
    first?.();
    first = null;
    connected(true);
    changed();
  };
}
