// What this browser remembers between visits.

import { update } from "./state.js";

const KEY = "scopa-table";

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return null;
  }
}

export const preferences = {
  language: navigator.language.startsWith("it") ? "it" : "en",
  game: "scopa",
  bot: "medium",
  pace: "normal",
  name: "",
  invite: null, // one that has been neither used nor turned down
  ...stored(),
};

export function prefer(changes) {
  Object.assign(preferences, changes);
  try {
    localStorage.setItem(KEY, JSON.stringify(preferences));
  } catch {
    // With storage turned off, a preference lasts until the page is closed.
  }
  update();
}
