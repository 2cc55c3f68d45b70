// The points of a deal, and the end of a match.

import { newGame } from "../actions.js";
import { picture } from "../cards.js";
import { request } from "../connection.js";
import { button, mainButton } from "../controls.js";
import { h } from "../dom.js";
import { about, t } from "../language.js";
import { isPractice, sideOf, sides } from "../people.js";
import { secondsLeft } from "../playback.js";
import { download, showBoard, showReview } from "../results.js";

function primiera({ primiera: sum, primiera_cards: best }) {
  const figure = (found) =>
    found
      ? h("span", null, picture(found.card), h("small", null, found.value))
      : h(
          "span",
          null,
          h("span.gap", { role: "img", "aria-label": t("missing_suit") }),
          h("small", null, "–"),
        );
  return [h("span.primiera", null, best.map(figure)), h("span", null, sum || "–")];
}

// What each category's points were given for.
const GROUNDS = {
  cards: (sheet) => sheet.cards,
  coins: (sheet) => sheet.coins,
  settebello: (sheet) => (sheet.points.settebello ? picture("7D") : "–"),
  primiera,
  scope: (sheet) => sheet.points.scope || "–",
};

function sheetTable(table) {
  const both = sides(table);
  const line = (key, cell) =>
    h("tr", { "data-line": key }, h("th", { scope: "row" }, t(key)), both.map(cell));
  const category = ([key, grounds]) =>
    line(key, ({ side }) => {
      const sheet = table.scoresheet[side];
      const points = sheet.points[key];
      const badge = points > 0 && h("b.points", null, `+${points}`);
      return h("td", { is: { won: points > 0 } }, h("div", null, grounds(sheet), badge));
    });
  const heading = ({ own, name }) => h("th", { scope: "col", is: { own, other: !own } }, name);
  return h(
    "table.sheet",
    null,
    h("thead", null, h("tr", null, h("td"), both.map(heading))),
    h("tbody", null, Object.entries(GROUNDS).map(category)),
    h(
      "tfoot",
      null,
      line("this_deal", ({ side }) => h("td", null, table.scoresheet[side].total)),
      line("match", ({ side }) => h("td", null, table.score[side])),
    ),
  );
}

function verdict(table) {
  const won = table.winner === sideOf(table.seat);
  return [
    h("h2.verdict", { is: { won } }, t(won ? "won" : "lost", table.seats.length > 2)),
    "match_score" in table &&
      h("p.match-score", null, t("your_score"), " ", h("strong", null, table.match_score)),
    isPractice(table) && h("p.note", null, t("practice")),
  ];
}

function whereTheOthersAre({ rematch, away, left }) {
  const sentences = [
    about(rematch?.started ? "playing_again" : "want_to_play_again", rematch?.names),
    about("are_away", away),
    about("have_left", left),
  ].filter(Boolean);
  const props = { role: "status", is: { rematch } };
  return sentences.length > 0 && h("p.company", props, sentences.join(" "));
}

function afterMatch(table) {
  const first = { focus: true, is: { main: true, wide: true } };
  return [
    whereTheOthersAre(table),
    table.mode === "daily"
      ? button("leaderboard", showBoard, first)
      : button("play_again", newGame, first),
    button("review", () => showReview(table.id)),
    button("download", () => download(table.id)),
  ];
}

function afterDeal(table) {
  const seconds = secondsLeft(table);
  return [
    seconds > 0 && h("p.company", { key: "timer", role: "timer" }, t("next_deal_in", seconds)),
    table.seats[table.seat].ready
      ? h("p", { role: "status" }, t("waiting_for_others"))
      : mainButton("next_deal", () => request("next"), { focus: true }),
  ];
}

export function scoresheet(table) {
  const over = table.stage === "over";
  return h(
    "main.middle",
    { key: "scoresheet" },
    h(
      "section.paper.scoresheet",
      { "aria-label": t("score") },
      h("header", null, over ? verdict(table) : h("h2", null, t("deal", table.deal))),
      sheetTable(table),
      h("div.buttons", null, over ? afterMatch(table) : afterDeal(table)),
    ),
  );
}
