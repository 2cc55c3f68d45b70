// Asking for what finished matches leave behind: their list, reviews, records and the leaderboard.

import { send } from "./connection.js";
import { openDialog, state, update } from "./state.js";

export function showBoard() {
  if (send("board")) openDialog("board");
}

export function showMatches() {
  if (!send("matches")) return;
  update({ matches: null });
  openDialog("matches");
}

export const showOlderMatches = () => send("matches", { skip: state.matches.rows.length });

export function takeMatches({ skip, rows, more }) {
  update({ matches: { rows: [...(state.matches?.rows.slice(0, skip) ?? []), ...rows], more } });
}

/** The latest review is kept, or is still being worked on. Closing it returns to `behind`. */
export function showReview(id, behind = null) {
  const known = state.review?.id === id && !state.review.failed;
  if (!known && !send("review", { id })) return;
  if (!known) update({ review: { id, awaited: true } });
  openDialog("review", { behind });
}

export function takeReview(review) {
  if (review.id === state.review?.id) update({ review });
}

/** An answer that was on its way when the connection dropped is lost. */
export function askAgain() {
  if (state.dialog?.kind === "board") send("board");
  if (state.dialog?.kind === "matches" && !state.matches) send("matches");
  if (state.review?.awaited) send("review", { id: state.review.id });
}

export const download = (id) => send("record", { id });

/** Local time for a file's name, such as 2030-05-17-2130. */
function stamp(ms) {
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60000);
  return local.toISOString().slice(0, 16).replace("T", "-").replace(":", "");
}

export function saveRecord({ game, time, line }) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`${line}\n`], { type: "application/jsonl" }));
  link.download = `${game}-${stamp(time * 1000)}.jsonl`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
