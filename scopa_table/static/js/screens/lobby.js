// A table that waits for its players.

import { inviteLink } from "../actions.js";
import { send } from "../connection.js";
import { button, mainButton } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { levelName, sideOf } from "../people.js";
import { notify } from "../state.js";

function chair(table, number) {
  const person = table.seats[number];
  const own = number === table.seat;
  const movable = table.mode === "private" && !own;
  const note = own ? "you" : person?.away ? "away" : movable && (person ? "swap" : "sit_here");
  return h(
    "button.chair",
    {
      key: number,
      is: { own, empty: !person },
      "data-seat": number,
      "aria-disabled": !movable,
      onclick: () => movable && send("sit", { seat: number }),
    },
    h("b", null, person ? person.name : t("free_seat")),
    note && h("small", null, t(note)),
  );
}

function team(table, side) {
  const numbers = [...table.seats.keys()].filter((number) => sideOf(number) === side);
  const title = numbers.length > 1 && h("h3", null, t("pair", side + 1));
  return h(
    "div.team",
    null,
    title,
    numbers.map((number) => chair(table, number)),
  );
}

async function copyLink() {
  const field = document.getElementById("invite");
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    notify("copied");
  } catch {
    // Browsers keep the clipboard from pages that came without HTTPS.
    notify("copy_by_hand");
  }
}

function invitation(invite) {
  const field = { id: "invite", type: "text", readonly: true, value: inviteLink(invite) };
  return [
    h("label", { for: "invite" }, t("share_link")),
    h("div.invitation", null, h("input", field), button("copy", copyLink)),
  ];
}

export function lobby(table) {
  const free = table.seats.filter((seat) => !seat).length;
  return h(
    "main.middle",
    { key: "lobby" },
    h(
      "section.paper.lobby",
      null,
      h("h2", null, t(table.game)),
      h("p", { role: "status" }, free ? t("waiting_for_players", free) : t("all_here")),
      h("div.teams", null, team(table, 0), h("i", null, t("versus")), team(table, 1)),
      table.invite && invitation(table.invite),
      h(
        "div.buttons",
        null,
        mainButton(free ? "start_with_bots" : "start", () => send("start")),
      ),
      free > 0 && h("p.note", null, t("bots_fill", levelName(table.bot))),
    ),
  );
}
