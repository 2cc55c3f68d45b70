// The menu.

import { inviteFriends, playComputer, playDaily, playOnline, resume, wish } from "../actions.js";
import { picture } from "../cards.js";
import { button, mainButton, options } from "../controls.js";
import { h } from "../dom.js";
import { endOfDay, localTime, t } from "../language.js";
import { levelName } from "../people.js";
import { prefer } from "../preferences.js";
import { showBoard } from "../results.js";
import { state } from "../state.js";
import { summary } from "../summary.js";

const FAN = ["1B", "9S", "7D", "10C", "1D"];

const panel = (title, ...content) => h("section.paper", null, h("h2", null, t(title)), content);
const buttons = (...all) => h("div.buttons", null, all);

function wayBack(match) {
  const note = match.until ? t("kept_until", localTime(1000 * match.until)) : t("still_open");
  return summary(
    match,
    note,
    mainButton(match.until ? "go_on" : "go_back", () => resume(match)),
  );
}

/** Why the last seat was lost, and the matches that wait. Today's daily one has its own panel. */
function unfinished({ daily, unfinished: all }) {
  const matches = all.filter(({ counted, day }) => !counted || day !== daily.day);
  if (!matches.length && !state.unseated) return null;
  return h(
    "section.paper.unfinished",
    { key: "unfinished", "aria-label": t("unfinished") },
    state.unseated && h("p", { role: "status" }, t(state.unseated)),
    matches.length > 0 && h("ul.summaries", null, matches.map(wayBack)),
  );
}

function dailyPanel({ day, state: stand, score }) {
  const play = stand === "waiting" ? mainButton : button;
  return panel(
    "daily",
    h("p", null, t(`about_daily_${stand}`, score), " ", t("new_deals", endOfDay(day))),
    buttons(play(`play_daily_${stand}`, playDaily), button("leaderboard", showBoard)),
  );
}

export function home() {
  const { bots } = state.offer;
  const { game, bot } = wish();
  return h(
    "main.home",
    { key: "home" },
    h(
      "div.fan",
      { "aria-hidden": true },
      FAN.map((card, at) => picture(card, { "--at": at - 2 })),
    ),
    h("h1", null, "Scopa"),
    unfinished(state.menu),
    options("game", Object.keys(bots), game, (value) => prefer({ game: value })),
    h("p.about", null, t(`about_${game}`)),
    h(
      "div.panels",
      null,
      panel(
        "against_computer",
        h("p", null, t("about_computer")),
        options("level", bots[game], bot, (value) => prefer({ bot: value }), levelName),
        buttons(mainButton("play", () => playComputer(wish()))),
      ),
      panel(
        "with_people",
        h("p", null, t("about_people")),
        buttons(button("play_online", playOnline), button("invite_friends", inviteFriends)),
      ),
      dailyPanel(state.menu.daily),
    ),
  );
}
