// After a match: where the master would have done clearly better.

import { picture, row } from "../cards.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { showReview } from "../results.js";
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

function findings({ awaited, failed, id, moves, choices }, behind) {
  const status = (text) => h("p", { role: "status", is: { busy: awaited } }, text);
  if (awaited) return status(t("reviewing"));
  if (failed) return [status(t("no_review")), button("try_again", () => showReview(id, behind))];
  return [
    status(t("review_summary", moves.length, choices)),
    h("ol", null, moves.map(moment)),
    h("p.note", null, t("about_review")),
  ];
}

export const review = ({ behind }) => ({ title: "review", body: findings(state.review, behind) });
