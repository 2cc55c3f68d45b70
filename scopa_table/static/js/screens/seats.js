// The players around the table: name, cards held and latest capture.

import { back, picture } from "../cards.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { levelName, seatName, sideOf } from "../people.js";

// Play goes anticlockwise.
const PLACES = { 2: ["south", "north"], 4: ["south", "east", "north", "west"] };

function noteOn({ bot, name, away, left, stand_in: covered }) {
  if (bot) return t("bot", levelName(name));
  if (covered) return t(left ? "left_bot" : "away_bot");
  return away && t("away");
}

function plate(table, number) {
  const person = table.seats[number];
  const name = seatName(table, number);
  const note = noteOn(person);
  const dealer = { title: t("dealer"), role: "img", "aria-label": t("dealer") };
  return h(
    "div.plate",
    { id: `plate-${number}`, is: { turn: table.to_move === number, away: person.away } },
    h("b", null, name),
    note && h("small", null, note),
    table.dealer === number && h("span.dealer", dealer, t("dealer")[0]),
  );
}

function held(table, number) {
  const count = table.held[number];
  const props = { role: "img", "aria-label": t("cards_held", count) };
  return h(
    "div.held",
    props,
    Array.from({ length: count }, (_, at) => back(at)),
  );
}

function capture(table, number) {
  const play = table.plays.findLast(({ seat }) => seat === number);
  const cards = play?.taken.length ? [play.card, ...play.taken] : [];
  return h(
    "div.capture",
    { key: "capture", role: "group", "aria-label": t("last_capture"), title: t("last_capture") },
    cards.map((card) => picture(card, { "data-card": card })),
  );
}

export function seat(table, number, ...more) {
  const count = table.seats.length;
  const place = PLACES[count][(number - table.seat + count) % count];
  const own = sideOf(number) === sideOf(table.seat);
  return h(
    `section.seat.${place}`,
    { key: place, is: { own, other: !own }, "aria-label": seatName(table, number) },
    plate(table, number),
    number !== table.seat && held(table, number),
    capture(table, number),
    more,
  );
}
