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

/** `deed` names the question and its button. The server says whether anything is at stake. */
export function afterAsking(deed, proceed, decline) {
  if (state.sending) return;
  if (state.table?.leaving) openDialog("question", { deed, proceed, decline });
  else proceed();
}

export function withName(title, type, fields, more) {
  const proceed = (name) => request(type, { ...fields, name });
  if (!state.sending) openDialog("nickname", { title, proceed, ...more });
}

const named = (type, fields) => request(type, { ...fields, name: preferences.name });

export const playComputer = ({ game, bot }) => named("solo", { game, bot });
export const playOnline = () => withName("play_online", "online", { game: wish().game });
export const queueAgain = (game) => named("online", { game });
export const inviteFriends = () => withName("invite_friends", "private", wish());
export const resume = ({ id }) => named("resume", { id });

export function playDaily() {
  const note = { new: "first_attempt", waiting: "daily_goes_on", done: "practice" };
  withName("daily", "daily", {}, { note: note[state.menu.daily.state] });
}

export const leaving = () => (state.table?.stage === "waiting" ? "leave_table" : "leave_match");
export const leave = () => afterAsking(leaving(), () => request("leave"));

/** Against the computer, the same game again. After any other, the menu offers the choice. */
export function newGame() {
  const { table } = state;
  if (!table) playComputer(wish());
  else if (table.mode === "solo") afterAsking("start_anew", () => playComputer(table));
  else if (table.mode === "private" && table.stage === "over") request("again");
  else leave();
}
