// Controls that several screens use.

import { h } from "./dom.js";
import { t } from "./language.js";

/** A button named by the key of its text. */
export function button(key, onclick, props) {
  return h("button.button", { key, type: "button", onclick, ...props }, t(key));
}

export const mainButton = (key, onclick, props) =>
  button(key, onclick, { is: { main: true }, ...props });

/** One of several values, as radio buttons. */
export function options(name, values, chosen, choose, label = t) {
  const option = (value) =>
    h(
      "label",
      { key: value },
      h("input", { type: "radio", name, checked: value === chosen, onchange: () => choose(value) }),
      h("span", null, label(value)),
    );
  return h("div.options", { role: "radiogroup", "aria-label": t(name) }, values.map(option));
}
