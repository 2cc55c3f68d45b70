// What the menus do: take a seat, leave it, and open the dialogs.

import { send } from "./connection.js";
import { preferences } from "./preferences.js";
import { state, update } from "./state.js";

export const openDialog = (kind, details) => update({ dialog: { kind, ...details } });
export const closeDialog = () => update({ dialog: null });

/** The preferred game and opponent, as far as this server offers them. */
export function wish() {
  const { bots } = state.offer;
  const game = preferences.game in bots ? preferences.game : Object.keys(bots)[0];
  return { game, bot: bots[game].includes(preferences.bot) ? preferences.bot : bots[game][0] };
}

const inMidMatch = () => ["playing", "scored"].includes(state.table?.stage);

function afterAsking(title, proceed) {
  if (inMidMatch()) openDialog("question", { title, proceed });
  else proceed();
}

function withName(title, type, fields) {
  openDialog("nickname", { title, proceed: (name) => send(type, { ...fields, name }) });
}

export const playComputer = ({ game, bot }) => send("solo", { game, bot, name: preferences.name });
export const playDaily = () => withName("daily", "daily");
export const playOnline = () => withName("play_online", "online", { game: wish().game });
export const inviteFriends = () => withName("invite_friends", "private", wish());
export const leave = () => afterAsking("leave_question", () => send("leave"));

/** Against the computer, the same game again. After any other, the menu offers the choice. */
export function newGame() {
  const { table } = state;
  if (!table) playComputer(wish());
  else if (table.mode === "solo") afterAsking("new_question", () => playComputer(table));
  else if (table.mode === "private" && table.stage === "over") send("again");
  else afterAsking("new_question", () => send("leave"));
}

// The token follows the "#", which browsers send to no server and proxies cannot log.
export const inviteLink = (invite) => new URL(`#invite=${invite}`, location.href).href;

export function followInvite() {
  const invite = location.hash.match(/^#invite=([\w-]{1,64})/)?.[1];
  if (!invite || state.table === undefined) return;
  history.replaceState(null, "", location.pathname);
  if (state.table?.invite === invite && state.table.stage !== "over") return;
  afterAsking("leave_question", () => withName("invited", "join", { invite }));
}

export function showBoard() {
  if (send("board")) openDialog("board");
}

export function showReview() {
  if (send("review")) openDialog("review");
}

export function saveRecord({ game, line }) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`${line}\n`], { type: "application/jsonl" }));
  link.download = `${game}-${new Date().toISOString().slice(0, 10)}.jsonl`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
