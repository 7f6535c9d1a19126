// Light or dark. A page follows the system until its reader chooses the other.

import { fill, icon } from "./dom.js";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem("theme") ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  applyTheme();
}

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
}

/** themeButton applies the remembered choice, and makes a button switch it. */
export function themeButton(button) {
  applyTheme();
  fill(button, icon("theme")).onclick = switchTheme;
}
