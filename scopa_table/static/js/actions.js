// What the menus do: take a seat, and leave it.

import { request } from "./connection.js";
import { preferences } from "./preferences.js";
import { openDialog, state } from "./state.js";

/** The preferred game and opponent, as far as this server offers them. */
export function wish() {
  const { bots } = state.offer;
  const game = preferences.game in bots ? preferences.game : Object.keys(bots)[0];
  return { game, bot: bots[game].includes(preferences.bot) ? preferences.bot : bots[game][0] };
}

/** `deed` names the question and its button, `stay` the other button, and `cost` the warning. */
function ask(deed, stay, proceed, cost) {
  if (!state.sending) openDialog("question", { deed, stay, proceed, cost });
}

function withName(title, type, fields, more) {
  const proceed = (name) => request(type, { ...fields, name });
  if (!state.sending) openDialog("nickname", { title, proceed, ...more });
}

const named = (type, fields) => request(type, { ...fields, name: preferences.name });

export const playComputer = ({ game, bot }) => named("solo", { game, bot });
export const playOnline = () => withName("play_online", "online", { game: wish().game });
export const queueAgain = (game) => named("online", { game });
export const inviteFriends = () => withName("invite_friends", "private", wish());
export const resume = ({ id }) => named("resume", { id });
export const giveUp = ({ id }) =>
  ask("give_up", "keep_match", () => request("give_up", { id }), "off_the_menu");

export function playDaily() {
  const note = { new: "first_attempt", waiting: "daily_goes_on", done: "practice" };
  withName("daily", "daily", {}, { note: note[state.menu.daily.state] });
}

/** The server says whether anything is at stake. */
export function leave() {
  const { leaving, stage } = state.table;
  const proceed = () => request("leave");
  if (!leaving) proceed();
  else if (stage === "waiting") ask("leave_table", "keep_waiting", proceed);
  else ask("leave_match", "keep_playing", proceed);
}

/** The same game again, with the same company. Where that cannot be, the menu offers the choice. */
export function newGame() {
  const { table } = state;
  if (!table) return playComputer(wish());
  const over = table.stage === "over";
  if (table.mode === "solo") {
    if (over) playComputer(table);
    else ask("start_anew", "keep_playing", () => playComputer(table), "match_is_lost");
  } else if (over && table.mode !== "daily") request("again");
  else leave();
}
