// After a match: where the master would have done clearly better.

import { picture, row } from "../cards.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";

function move(key, { card, taken, chance }) {
  return h(
    `div.move.${key}`,
    null,
    h("h4", null, t(key)),
    h("div", null, picture(card), h("i", null, t(taken.length ? "captures" : "laid")), row(taken)),
    h("p", null, t("chance", Math.round(100 * chance))),
  );
}

function moment({ deal, play, hand, table, played, better }) {
  const cards = (key, all) => h("div", null, h("h4", null, t(key)), all.length ? row(all) : "–");
  return h(
    "li",
    null,
    h("h3", null, `${t("deal", deal)}, ${t("play_number", play)}`),
    h("div.known", null, cards("table", table), cards("hand", hand)),
    h("div.moves", null, move("your_move", played), move("masters_move", better)),
  );
}

export function review() {
  const found = state.review?.id === state.table?.id && state.review;
  const summary = found ? t("review_summary", found.moves.length, found.choices) : t("reviewing");
  return {
    title: "review",
    body: [
      h("p", { role: "status", is: { busy: !found } }, summary),
      found && h("ol", null, found.moves.map(moment)),
      found && h("p.note", null, t("about_review")),
    ],
  };
}
