import { el, fill } from "/ui/dom.js";
import * as api from "./api.js";
import { capital } from "./parts.js";

export function loginPage(page, done) {
  page.title("Log in");
  const token = el("input", { id: "token", type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const name = el("input", { id: "name", value: api.operator(), maxlength: 80, autocomplete: "username", placeholder: "Shown beside what you do" });
  const problem = el("p.notice.bad", { role: "alert", hidden: true });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      await api.logIn(token.value.trim(), name.value.trim());
      done();
    } catch (error) {
      fill(problem, `${capital(error.message)}.`).hidden = false;
      token.select();
    }
  }

  return el("form.login.card", { onsubmit },
    el("img", { src: "/ui/icon.svg", alt: "", width: 40, height: 40 }),
    el("h1", "Log in to gateway"),
    el("label", "Admin token", token),
    el("label", el("span", "Your name ", el("span.muted", "(optional)")), name),
    problem,
    el("button.primary", "Log in"),
    el("p.muted", "The token is usually ", el("code", "GATEWAY_ADMIN_TOKEN"), " in ", el("code", ".env"), ", or else ", el("code", "admin.token"), " in ",
      el("code", "gateway.yaml"), ". The demo prints its own when it starts."));
}
