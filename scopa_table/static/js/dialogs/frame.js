// The one modal dialog, which shows whatever the state names.

import { closeDialog } from "../actions.js";
import { h, patch } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { board } from "./board.js";
import { nickname, question } from "./questions.js";
import { review } from "./review.js";
import { rules } from "./rules.js";

const KINDS = { board, nickname, question, review, rules };
const element = document.querySelector("dialog");

// The event comes late, when another dialog may be open already.
element.onclose = () => element.open || closeDialog();
element.onpointerdown = (event) => event.target === element && closeDialog();

export function drawDialog() {
  const { dialog } = state;
  if (!dialog) {
    element.close();
    patch(element, []);
    return;
  }
  const { title, body } = KINDS[dialog.kind](dialog);
  const close = h("button.close", { "aria-label": t("close"), onclick: closeDialog }, "×");
  const heading = h("header", null, h("h2", { id: "dialog-title" }, t(title)), close);
  patch(element, h(`div.paper.${dialog.kind}`, { key: title }, heading, body));
  if (!element.open) element.showModal();
}
