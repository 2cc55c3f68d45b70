// This browser's finished matches, each with its review and its record.

import { button } from "../controls.js";
import { h } from "../dom.js";
import { localTime, t } from "../language.js";
import { download, showOlderMatches, showReview } from "../results.js";
import { state } from "../state.js";
import { summary } from "../summary.js";

function line(match) {
  const { id, score, time } = match;
  return summary(
    match,
    `${t(score[0] > score[1] ? "was_won" : "was_lost")} · ${localTime(1000 * time)}`,
    button("review", () => showReview(id, state.dialog), { focus: id === state.review?.id }),
    button("download", () => download(id)),
  );
}

function list({ rows, more }) {
  if (!rows.length) return h("p", null, t("no_matches"));
  return [h("ul.summaries", null, rows.map(line)), more && button("older", showOlderMatches)];
}

export function matches() {
  const body = state.matches ? list(state.matches) : h("p", null, t("connecting"));
  return { title: "your_matches", body };
}
