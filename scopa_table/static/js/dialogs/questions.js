// What is asked before going on: a nickname, or whether to give up a match.

import { closeDialog } from "../actions.js";
import { button, mainButton } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { prefer, preferences } from "../preferences.js";
import { state } from "../state.js";

function consequence(table) {
  if (table?.counted) return "daily_waits";
  const company = table?.seats.filter((seat) => seat && !seat.bot).length > 1;
  return company ? "bot_takes_over" : "match_is_lost";
}

export function question({ title, proceed }) {
  function agree() {
    closeDialog();
    proceed();
  }
  const answers = [
    button("keep_playing", closeDialog, { focus: true }),
    mainButton("give_up", agree),
  ];
  return {
    title,
    body: [h("p", null, t(consequence(state.table))), h("div.buttons", null, answers)],
  };
}

export function nickname({ title, proceed }) {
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
    h("p.note", null, t(title === "daily" ? "first_attempt" : "nickname_is_shown")),
    h("div.buttons", null, mainButton("go_on", null, { type: "submit" })),
  );
  return { title, body };
}
