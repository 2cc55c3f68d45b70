// After a match: where the master would have done clearly better.

import { picture, row } from "../cards.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { decimal, t } from "../language.js";
import { showReview } from "../results.js";
import { state } from "../state.js";

const percent = (share) => Math.round(100 * share);
const signed = (points) => decimal(points, { signDisplay: "exceptZero", minimumFractionDigits: 1 });

/** A move has a margin if it was judged by the deal's points. */
function move(key, { card, taken, chance, margin }) {
  return h(
    `div.move.${key}`,
    null,
    h("h4", null, t(key)),
    h("div", null, picture(card), h("i", null, t(taken.length ? "captures" : "laid")), row(taken)),
    h("p", null, margin === null ? t("chance", percent(chance)) : t("margin", signed(margin))),
  );
}

function moment({ deal, play, hand, table, played, better }) {
  const cards = (key, all) => h("div", null, h("h4", null, t(key)), all.length ? row(all) : "–");
  return h(
    "li",
    null,
    h("h3", null, `${t("deal", deal)}, ${t("play_number", play)}`),
    played.margin !== null && h("p.note", null, t("decided", percent(played.chance))),
    h("div.known", null, cards("table", table), cards("hand", hand)),
    h("div.moves", null, move("your_move", played), move("masters_move", better)),
  );
}

function findings({ awaited, failed, id, moves, choices, mistake }, behind) {
  const status = (text) => h("p", { role: "status", is: { busy: awaited } }, text);
  if (awaited) return status(t("reviewing"));
  if (failed) return [status(t("no_review")), button("try_again", () => showReview(id, behind))];
  if (!choices) return status(t("nothing_to_review"));
  const { chance, decided, points } = mistake;
  return [
    status(t("review_summary", moves.length, choices)),
    h("p.note", null, t("about_mistakes", percent(chance), percent(decided), decimal(points))),
    h("ol", null, moves.map(moment)),
    h("p.note", null, t("about_review")),
  ];
}

export const review = ({ behind }) => ({ title: "review", body: findings(state.review, behind) });
