// The strip between table and hand: what is happening, or the move being put together.

import { mentioned, row } from "../cards.js";
import { confirm, mayPlay, pickWay, taken, ways } from "../choice.js";
import { send } from "../connection.js";
import { mainButton } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { seatName } from "../people.js";
import { state } from "../state.js";

const HURRY_SECONDS = 20;

function narration(table) {
  const who = (seat) => (seat === table.seat ? null : seatName(table, seat));
  const { showing, leftover } = table;
  if (leftover) return t("leftover", who(leftover.seat));
  if (showing) {
    const words = [who(showing.seat), mentioned(showing.card), mentioned(...showing.taken)];
    return t(showing.taken.length ? "takes" : "lays", ...words) + (table.cheer ? " Scopa!" : "");
  }
  if (table.seats[table.seat].away) return t("stand_in");
  if (table.to_move !== table.seat) return t("turn_of", who(table.to_move));
  if (state.asked === "hint") return t("thinking");
  if (!state.choice) return t("your_turn");
  const move = [mentioned(state.choice.card), mentioned(...taken())];
  const text = t(taken().length ? "would_take" : "would_lay", ...move);
  return state.choice.hinted ? `${t("hint")}: ${text}` : text[0].toUpperCase() + text.slice(1);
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
  );
}

function countdown(table) {
  const seconds = Math.ceil((table.deadline - Date.now()) / 1000);
  const urgent = table.deadline && seconds > 0 && seconds <= HURRY_SECONDS;
  return urgent && h("span.countdown", { role: "timer", title: t("countdown") }, seconds);
}

export function prompt(table) {
  const several = ways().length > 1;
  const away = table.seats[table.seat].away;
  return h(
    "div.prompt",
    { key: "prompt", is: { yours: mayPlay() } },
    h("p", { role: "status", is: { unseen: several } }, narration(table)),
    several && h("div.ways", { role: "group", "aria-label": t("ways") }, ways().map(way)),
    state.choice && mainButton(taken().length ? "take" : "lay", confirm),
    away && mainButton("back", () => send("back")),
    countdown(table),
  );
}
