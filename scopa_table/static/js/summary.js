// A match as one line of a list.

import { h } from "./dom.js";
import { calendarDay, listOf, t } from "./language.js";
import { isPractice, levelName } from "./people.js";

function title(match) {
  if (match.mode === "daily") {
    const words = `${t("daily")}, ${calendarDay(match.day)}`;
    return isPractice(match) ? `${words} · ${t("practice_mark")}` : words;
  }
  const company = match.others.length
    ? t("with_names", listOf(match.others))
    : levelName(match.bot);
  return `${t(match.game)} · ${company}`;
}

export function summary(match, note, ...buttons) {
  return h(
    "li",
    { key: match.id },
    h("div", null, h("b", null, title(match)), h("p.note", null, note)),
    match.score && h("strong", null, match.score.join("–")),
    buttons.length > 0 && h("div.buttons", null, buttons),
  );
}
