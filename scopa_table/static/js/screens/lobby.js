// A table that waits for its players.

import { request } from "../connection.js";
import { button, mainButton } from "../controls.js";
import { h } from "../dom.js";
import { invitation } from "../invites.js";
import { about, listOf, t } from "../language.js";
import { levelName, sideOf } from "../people.js";
import { secondsLeft } from "../playback.js";

/** Offline, in their seat here or at the final score of the match before. */
const isAway = (table, number) => table.seats[number]?.away || table.held_away.includes(number);

function noteOn(table, number) {
  const person = table.seats[number];
  if (number === table.seat) return "you";
  if (isAway(table, number)) return "away";
  if (number in table.held_for) return "at_the_score";
  return table.invite && (person ? "swap" : "sit_here");
}

function chair(table, number) {
  const person = table.seats[number];
  const own = number === table.seat;
  const movable = Boolean(table.invite) && !own;
  const note = noteOn(table, number);
  const props = {
    key: number,
    is: { own, empty: !person },
    "data-seat": number,
    "aria-disabled": !movable,
    onclick: () => movable && request("sit", { seat: number }),
  };
  const name = person?.name ?? table.held_for[number] ?? t("free_seat");
  const free = () => request("free", { seat: number });
  return [
    h("button.chair", props, h("b", null, name), note && h("small", null, t(note))),
    movable && isAway(table, number) && button("free_the_seat", free, { key: `free ${number}` }),
  ];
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

/** Those who still look at the last match's score are waited for, and then named. */
function startButton(table, free, expected) {
  const start = () => request("start");
  if (!expected.length) return mainButton(free ? "start_with_bots" : "start", start);
  const seconds = secondsLeft(table);
  return h(
    "button.button",
    { key: "without", disabled: seconds > 0, onclick: start },
    t("start_without", listOf(expected)),
    seconds > 0 && ` (${seconds})`,
  );
}

function status({ seats, held_for: held }, free) {
  const expected = Object.values(held);
  if (free > expected.length) return t("waiting_for_players", free);
  const names = [...expected, ...seats.flatMap((seat) => (seat?.away ? seat.name : []))];
  return names.length ? t("waiting_for", listOf(names)) : t("all_here");
}

export function lobby(table) {
  const free = table.seats.filter((seat) => !seat).length;
  const expected = Object.entries(table.held_for).flatMap(([number, name]) =>
    isAway(table, Number(number)) ? [] : name,
  );
  const declined = about("no_longer_here", table.declined);
  return h(
    "main.middle",
    { key: "lobby" },
    h(
      "section.paper.lobby",
      null,
      h("h2", null, t(table.game)),
      h("p", { role: "status" }, declined && `${declined} `, status(table, free)),
      h("div.teams", null, team(table, 0), h("i", null, t("versus")), team(table, 1)),
      table.invite && invitation(table.invite),
      h("div.buttons", null, startButton(table, free, expected)),
      free > 0 && h("p.note", null, t("bots_fill", levelName(table.bot))),
    ),
  );
}
