// The daily leaderboard.

import { h } from "../dom.js";
import { language, t } from "../language.js";
import { state } from "../state.js";

function line({ rank, name, own, other, score, you }) {
  const cells = [rank, h("bdi", null, name), `${own}–${other}`, score];
  return h(
    "tr",
    { is: { you }, "aria-current": you ? "true" : null },
    cells.map((cell) => h("td", null, cell)),
  );
}

function day({ day: date, rows }, daysAgo) {
  if (daysAgo && !rows.length) return null;
  const style = { day: "numeric", month: "long", timeZone: "UTC" };
  const headings = ["#", t("player"), t("result"), t("score")];
  return [
    h(
      "h3",
      null,
      `${t(daysAgo ? "yesterday" : "today")}, ${new Date(date).toLocaleDateString(language(), style)}`,
    ),
    rows.length
      ? h(
          "table",
          null,
          h(
            "thead",
            null,
            h(
              "tr",
              null,
              headings.map((text) => h("th", { scope: "col" }, text)),
            ),
          ),
          h("tbody", null, rows.map(line)),
        )
      : h("p", null, t("nobody_yet")),
  ];
}

export function board() {
  const days = state.board ? state.board.map(day) : h("p", null, t("connecting"));
  return { title: "leaderboard", body: [days, h("p.note", null, t("new_deals"))] };
}
