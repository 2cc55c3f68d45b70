// The menu.

import {
  giveUp,
  inviteFriends,
  playComputer,
  playDaily,
  playOnline,
  resume,
  wish,
} from "../actions.js";
import { picture } from "../cards.js";
import { button, mainButton, options } from "../controls.js";
import { h } from "../dom.js";
import { forgetInvite, offerInvite } from "../invites.js";
import { about, endOfDay, localTime, t } from "../language.js";
import { levelName } from "../people.js";
import { prefer, preferences } from "../preferences.js";
import { showBoard } from "../results.js";
import { state } from "../state.js";
import { summary } from "../summary.js";

const FAN = ["1B", "9S", "7D", "10C", "1D"];

const panel = (title, ...content) => h("section.paper", null, h("h2", null, t(title)), content);
const buttons = (...all) => h("div.buttons", null, all);

const isTodays = ({ counted, day }) => counted && day === state.menu.daily.day;

/** A table that is open: who is there, and the way back or why there is none. */
function openTable(match) {
  const company = about("at_the_table", match.present) || t("nobody_at_the_table");
  if (match.full) return summary(match, `${company} ${t("no_seat_left")}`);
  return summary(
    match,
    company,
    mainButton("go_back", () => resume(match)),
  );
}

function keptMatch(match) {
  return summary(
    match,
    t("kept_until", localTime(1000 * match.until)),
    mainButton("go_on", () => resume(match)),
    !isTodays(match) && button("give_up", () => giveUp(match)),
  );
}

function invitation() {
  const join = mainButton("join", () => offerInvite());
  const answers = buttons(join, button("decline", forgetInvite));
  return h("li", { key: "invitation" }, h("b", null, t("invited")), answers);
}

/** Why the last seat was lost, and all that waits: the most pressing first. */
function unfinished({ unfinished: all }) {
  const kept = all.filter(({ until }) => until).sort((a, b) => isTodays(b) - isTodays(a));
  const lines = [
    ...(preferences.invite ? [invitation()] : []),
    ...all.filter(({ until }) => !until).map(openTable),
    ...kept.map(keptMatch),
  ];
  if (!lines.length && !state.unseated) return null;
  return h(
    "section.paper.unfinished",
    { key: "unfinished", "aria-label": t("unfinished") },
    state.unseated && h("p", { role: "status" }, t(state.unseated)),
    lines.length > 0 && h("ul.summaries", null, lines),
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
