// The daily leaderboard.

import { h } from "../dom.js";
import { calendarDay, endOfDay, t } from "../language.js";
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
  const near = ["today", "yesterday"][daysAgo];
  const headings = ["#", t("player"), t("result"), t("score")];
  return [
    h("h3", null, near && `${t(near)}, `, calendarDay(date)),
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
  if (!state.board) return { title: "leaderboard", body: h("p", null, t("connecting")) };
  const ends = h("p.note", null, t("new_deals", endOfDay(state.board[0].day)));
  return { title: "leaderboard", body: [state.board.map(day), ends] };
}
