// The one modal dialog, which shows whatever the state names.

import { h, patch } from "../dom.js";
import { t } from "../language.js";
import { dismissDialog, state } from "../state.js";
import { board } from "./board.js";
import { link } from "./link.js";
import { matches } from "./matches.js";
import { nickname, question } from "./questions.js";
import { review } from "./review.js";
import { rules } from "./rules.js";

const KINDS = { board, link, matches, nickname, question, review, rules };
const element = document.querySelector("dialog");

function isOutside({ target, clientX: x, clientY: y }) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return target === element && (x < left || x > right || y < top || y > bottom);
}

// It closes only when the tap is complete, which would otherwise end on what lies beneath.
let pressedOutside = false;
element.onpointerdown = (event) => {
  pressedOutside = isOutside(event);
};
element.onclick = (event) => {
  if (pressedOutside && isOutside(event)) dismissDialog();
};
element.oncancel = (event) => {
  event.preventDefault();
  dismissDialog();
};
// A browser may close it all the same. The event comes late, when another may be open already.
element.onclose = () => element.open || drawDialog();

let shown = null;
const places = new WeakMap(); // how far each dialog was scrolled when another took its place

/** `alert` is shown here while the dialog is open, since that covers the page. */
export function drawDialog(alert) {
  const { dialog } = state;
  const before = shown;
  shown = dialog;
  if (before && before !== dialog) places.set(before, element.scrollTop);
  if (!dialog) {
    element.close();
    patch(element, []);
    return;
  }
  const { title, body } = KINDS[dialog.kind](dialog);
  const close = h("button.close", { "aria-label": t("close"), onclick: dismissDialog }, "×");
  const heading = h("header", null, h("h2", { id: "dialog-title" }, t(title)), close);
  patch(element, [h(`div.paper.${dialog.kind}`, { key: title }, heading, body), alert]);
  if (!element.open) element.showModal();
  if (before !== dialog) element.scrollTop = places.get(dialog) ?? 0;
}
