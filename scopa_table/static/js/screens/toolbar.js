// The bar at the top, with the score during a deal.

import { leave, newGame } from "../actions.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { language, t } from "../language.js";
import { isPractice, sides } from "../people.js";
import { prefer } from "../preferences.js";
import { showMatches } from "../results.js";
import { openDialog } from "../state.js";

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
  const aim = isPractice(table) ? h("em", null, t("practice_mark")) : t("target", table.target);
  const progress = h("p", null, t("deal", table.deal), h("br"), aim);
  return h("section.score", { "aria-label": t("score") }, own, progress, other);
}

export function toolbar(table) {
  const other = language() === "it" ? "en" : "it";
  const begun = table && table.stage !== "waiting";
  return h(
    "header.toolbar",
    null,
    h(
      "nav",
      null,
      table === null && button("your_matches", showMatches),
      table && button("menu", leave),
      begun && button("new_game", newGame),
      begun && table.invite && button("link", () => openDialog("link")),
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
