// The strip between table and hand: what is happening, or the move being put together.

import { mentioned, moveInWords, row } from "../cards.js";
import { confirm, isHint, mayPlay, pickWay, stepWay, taken, ways } from "../choice.js";
import { request } from "../connection.js";
import { mainButton } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { moverName, seatName } from "../people.js";
import { secondsLeft } from "../playback.js";
import { state } from "../state.js";

const HURRY_SECONDS = 20;

function turnOfAnother(table) {
  const { name, left, stand_in: covered } = table.seats[table.to_move];
  if (covered) return t(left ? "has_left_a_bot_plays" : "bot_plays_for", name);
  return t("turn_of", seatName(table, table.to_move));
}

function narration(table) {
  const who = (seat) => moverName(table, seat);
  const { showing, leftover } = table;
  if (leftover) return t("leftover", who(leftover.seat));
  if (showing) {
    const words = [who(showing.seat), mentioned(showing.card), mentioned(...showing.taken)];
    return t(showing.taken.length ? "takes" : "lays", ...words) + (table.cheer ? " Scopa!" : "");
  }
  if (table.seats[table.seat].away) return t("stand_in");
  if (table.to_move !== table.seat) return turnOfAnother(table);
  if (!state.choice) return t(state.askedForHint ? "thinking" : "your_turn");
  // Beside the ways there is no room to name many cards.
  const many = ways().length > 1 && taken().length > 2;
  const cards = many ? t("marked_cards", taken().length) : mentioned(...taken());
  const text = moveInWords(state.choice.card, cards);
  return isHint(state.choice) ? t("hint_is", text) : text[0].toUpperCase() + text.slice(1);
}

function way(cards, number) {
  const best = number === 0;
  return h(
    "button.way",
    {
      key: `${cards}`,
      "aria-pressed": number === state.choice.way,
      "aria-label": mentioned(...cards) + (best ? `, ${t("starred")}` : ""),
      title: best && t("starred"),
      onclick: () => pickWay(number),
    },
    row(cards),
    best && h("span.star", null, "★"),
    isHint({ card: state.choice.card, way: number }) && h("span.tip", null, t("hint")),
  );
}

/** On one's own turn the strip may be full, so the countdown is then beside one's name. */
export function countdown(table) {
  const seconds = secondsLeft(table);
  const urgent = seconds > 0 && seconds <= HURRY_SECONDS;
  return urgent && h("span.countdown", { role: "timer" }, t("bot_in", seconds));
}

/** One row that slides. Where it does not fit, arrows step through it. */
function strip() {
  const arrow = (step, label, sign) =>
    h(
      "button.step",
      { "aria-label": t(label), "data-twice": true, onclick: () => stepWay(step) },
      sign,
    );
  const group = { key: state.choice.card, role: "group", "aria-label": t("ways") };
  return h(
    "div.strip",
    { key: "strip" },
    arrow(-1, "previous_way", "‹"),
    h("div.ways", group, ways().map(way)),
    arrow(1, "next_way", "›"),
  );
}

let centred;

/** After drawing: show the arrows if they are needed, and bring a newly chosen way into sight. */
export function fitStrip() {
  const row = document.querySelector(".ways");
  const chosen = row?.querySelector("[aria-pressed=true]");
  row?.parentElement.toggleAttribute("data-slides", row.scrollWidth > row.clientWidth);
  if (chosen && chosen !== centred) {
    row.scrollLeft = chosen.offsetLeft - (row.clientWidth - chosen.offsetWidth) / 2;
  }
  centred = chosen;
}

export function prompt(table) {
  const several = ways().length > 1;
  const away = table.seats[table.seat].away;
  return h(
    "div.prompt",
    { key: "prompt", is: { yours: mayPlay(), several } },
    h("p", { role: "status" }, narration(table)),
    several && strip(),
    state.choice &&
      mainButton(taken().length ? "take" : "lay", confirm, { "aria-disabled": !mayPlay() }),
    away && mainButton("back", () => request("back")),
    table.to_move !== table.seat && countdown(table),
  );
}
