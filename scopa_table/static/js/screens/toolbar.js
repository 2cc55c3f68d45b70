// The bar at the top, with the score during a deal.

import { leave, newGame, openDialog } from "../actions.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { language, t } from "../language.js";
import { sides } from "../people.js";
import { prefer } from "../preferences.js";

function tally(table, { side, own, name }) {
  const scope = table.scope[side];
  return h(
    "div.tally",
    { is: { own, other: !own } },
    h(
      "span",
      null,
      h("b", null, name),
      h(
        "small",
        null,
        t("cards_taken", table.piles[side]),
        scope > 0 && h("em", null, t("scope_made", scope)),
      ),
    ),
    h("strong", null, table.score[side]),
  );
}

function score(table) {
  const [own, other] = sides(table).map((side) => tally(table, side));
  const progress = h("p", null, t("deal", table.deal), h("br"), t("target", table.target));
  return h("section.score", { "aria-label": t("score") }, own, progress, other);
}

export function toolbar(table) {
  const other = language() === "it" ? "en" : "it";
  return h(
    "header.toolbar",
    null,
    h(
      "nav",
      null,
      table && [button("menu", leave), table.turn >= 0 && button("new_game", newGame)],
    ),
    table?.stage === "playing" && score(table),
    h(
      "nav",
      { key: "help" },
      button("rules", () => openDialog("rules")),
      button("other_language", () => prefer({ language: other }), { lang: other }),
    ),
  );
}
