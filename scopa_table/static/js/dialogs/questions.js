// What is asked before going on: a nickname, or whether to leave a table or a match.

import { button, mainButton } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { prefer, preferences } from "../preferences.js";
import { closeDialog, dismissDialog, state } from "../state.js";

/** By default the warning follows the table, which others may join or leave meanwhile. */
export function question({ deed, stay, proceed, cost = state.table?.leaving }) {
  function agree() {
    closeDialog();
    proceed();
  }
  const answers = [button(stay, dismissDialog, { focus: true }), mainButton(deed, agree)];
  const body = [cost && h("p", null, t(cost)), h("div.buttons", null, answers)];
  return { title: `${deed}_question`, body };
}

/** What becomes of the present table, for someone who is invited to another. */
function whatIsLeft({ leaving, stage }) {
  if (leaving) return `${t("you_leave_this_table")} ${t(leaving)}`;
  return t(["playing", "scored"].includes(stage) ? "match_waits" : "you_leave_this_table");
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
  const { table } = state;
  const body = h(
    "form",
    { onsubmit: submit },
    table && h("p", null, whatIsLeft(table)),
    h("label", { for: "nickname" }, t("your_nickname")),
    field,
    h("p.note", null, t(note)),
    h(
      "div.buttons",
      null,
      table && button("later", dismissDialog),
      mainButton("go_on", null, { type: "submit" }),
    ),
  );
  return { title, body };
}
