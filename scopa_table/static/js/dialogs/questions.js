// What is asked before going on: a nickname, or whether to leave a table.

import { button, mainButton } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { prefer, preferences } from "../preferences.js";
import { closeDialog, dismissDialog, state } from "../state.js";

export function question({ deed, proceed }) {
  const { table, offer } = state;
  function agree() {
    closeDialog();
    proceed();
  }
  const stay = table?.stage === "waiting" ? "keep_waiting" : "keep_playing";
  const answers = [button(stay, dismissDialog, { focus: true }), mainButton(deed, agree)];
  // It follows the table, which others may join or leave while the question is open.
  const cost = table?.leaving && h("p", null, t(table.leaving, offer.kept_days));
  return { title: `${deed}_question`, body: [cost, h("div.buttons", null, answers)] };
}

export function nickname({ title, proceed, note = "nickname_is_shown" }) {
  function submit(event) {
    event.preventDefault();
    const name = event.target.elements.nickname.value.trim();
    prefer({ name });
    closeDialog();
    proceed(name);
  }
  const field = h("input", {
    id: "nickname",
    type: "text",
    focus: true,
    required: true,
    pattern: ".*\\S.*",
    autocomplete: "nickname",
    maxlength: state.offer.nickname_letters,
    value: preferences.name,
  });
  const body = h(
    "form",
    { onsubmit: submit },
    h("label", { for: "nickname" }, t("your_nickname")),
    field,
    h("p.note", null, t(note)),
    h("div.buttons", null, mainButton("go_on", null, { type: "submit" })),
  );
  return { title, body };
}
