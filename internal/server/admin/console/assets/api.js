// The admin API, as the pages use it. The token is traded for a cookie that no script can read, and isn't kept.

/** session announces "ended" when the API no longer takes it. */
export const session = new EventTarget();

export const loggedIn = () => localStorage.getItem("csrf") !== null;
export const operator = () => localStorage.getItem("operator") ?? "";

function end() {
  localStorage.removeItem("csrf");
  session.dispatchEvent(new Event("ended"));
}

async function send(method, path, { body, headers, signal } = {}) {
  let response;
  try {
    response = await fetch(`/v1${path}`, {
      method, signal, body: JSON.stringify(body),
      headers: { "Content-Type": "application/json", "X-CSRF-Token": localStorage.getItem("csrf") ?? "", ...headers },
    });
  } catch (error) {
    throw signal?.aborted ? error : new Error("the gateway doesn't answer");
  }
  if (response.ok || response.status === 304) return response;
  const answer = await response.json().catch(() => ({}));
  if ((response.status === 401 || response.status === 403) && !headers?.Authorization) end();
  throw Object.assign(new Error(answer.error ?? `the gateway answered ${response.status}`), { status: response.status });
}

export const get = async (path, signal) => (await send("GET", path, { signal })).json();

/** post takes a key that makes a repeat harmless. */
export const post = async (path, body, key) => (await send("POST", path, { body, headers: key && { "Idempotency-Key": key } })).json();

/** changes returns a function that gets a path, or null while it is as it was. */
export function changes(path, signal) {
  let tag = "";
  return async () => {
    const response = await send("GET", path, { signal, headers: { "If-None-Match": tag } });
    if (response.status === 304) return null;
    const body = await response.json();
    tag = response.headers.get("ETag") ?? "";
    return body;
  };
}

export async function logIn(token, name) {
  if (!/^[\x20-\x7e]+$/.test(token)) throw new Error("a token has only ASCII letters, digits and signs");
  const response = await send("POST", "/session", { headers: { Authorization: `Bearer ${token}` } });
  localStorage.setItem("csrf", (await response.json()).csrf_token);
  localStorage.setItem("operator", name);
}

export async function logOut() {
  await send("DELETE", "/session");
  end();
}

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
