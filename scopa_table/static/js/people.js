// What players, sides and opponents are called.

import { t } from "./language.js";

const BOT_NAMES = ["Ciro", "Rosa", "Nino", "Lucia"];

/** An exported agent comes as "agent:label:hash". */
export const levelName = (bot) => t(bot) ?? bot.split(":").slice(1, -1).join(":");

export function seatName(table, number) {
  if (number === table.seat) return t("you");
  return table.seats[number].bot ? BOT_NAMES[number] : table.seats[number].name;
}

/** Who makes a seat's moves, which may be a bot in a person's place. null stands for the reader. */
export function moverName(table, number) {
  const name = number === table.seat ? null : seatName(table, number);
  return table.seats[number].stand_in ? t("bot_of", name) : name;
}

export const isPractice = ({ mode, counted }) => mode === "daily" && !counted;

export const sideOf = (seat) => seat % 2;

/** The two sides, one's own first. */
export function sides(table) {
  const own = sideOf(table.seat);
  const pairs = table.seats.length > 2;
  return [
    { side: own, own: true, name: t(pairs ? "us" : "you") },
    { side: 1 - own, own: false, name: pairs ? t("them") : seatName(table, 1 - own) },
  ];
}
