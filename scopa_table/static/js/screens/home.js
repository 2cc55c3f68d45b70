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
const KEPT_IN_SIGHT = 2; // The others are folded away, or they would bury the menu.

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
    mainButton(match.over ? "play_again" : "go_back", () => resume(match)),
  );
}

function keptMatch(match) {
  return summary(
    match,
    match.full ? t("no_seat_left") : t("kept_until", localTime(1000 * match.until)),
    !match.full && mainButton("go_on", () => resume(match)),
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
  const open = all.filter(({ until }) => !until);
  const kept = all.filter(({ until }) => until).sort((a, b) => isTodays(b) - isTodays(a));
  const lines = [
    ...(preferences.invite ? [invitation()] : []),
    ...open.map(openTable),
    ...kept.slice(0, KEPT_IN_SIGHT).map(keptMatch),
  ];
  const older = kept.slice(KEPT_IN_SIGHT).map(keptMatch);
  // A table that has closed is no news beside the one that follows it.
  const news = !(state.unseated === "all_left" && open.length) && state.unseated;
  if (!lines.length && !news) return null;
  return h(
    "section.paper.unfinished",
    { key: "unfinished", "aria-label": t("unfinished") },
    news && h("p", { role: "status" }, t(news)),
    lines.length > 0 && h("ul.summaries", null, lines),
    older.length > 0 &&
      h(
        "details",
        null,
        h("summary", null, t("more_waiting", older.length)),
        h("ul.summaries", null, older),
      ),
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
