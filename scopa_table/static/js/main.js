// Start the page, and answer the server's messages.

import { queueAgain } from "./actions.js";
import { fetchPack } from "./cards.js";
import { playAgainIfLost, takeHint } from "./choice.js";
import { connect } from "./connection.js";
import { followInvite, forgetInvite } from "./invites.js";
import { onKey } from "./keyboard.js";
import { drawPage } from "./page.js";
import { show } from "./playback.js";
import { askAgain, saveRecord, takeMatches, takeReview } from "./results.js";
import { drawWith, notify, state, update } from "./state.js";
import { ignoreEchoes } from "./taps.js";

let justConnected = false;

function movedTo(table) {
  // What was asked at one table must not be answered at another.
  if (["question", "link"].includes(state.dialog?.kind)) update({ dialog: null });
  if (table) {
    update({ unseated: null });
    forgetInvite();
  }
}

const ANSWERS = {
  hello(offer) {
    justConnected = true;
    update({ offer, trouble: null, askedForHint: false });
    askAgain();
  },
  table({ table, menu }) {
    const before = state.table;
    if (justConnected) playAgainIfLost(table);
    justConnected = false;
    if (menu) update({ menu });
    show(table);
    if (before === undefined) followInvite();
    else if (before?.id !== table?.id) movedTo(table);
  },
  unseated({ reason, game }) {
    if (reason !== "queue_missed") return update({ unseated: reason });
    queueAgain(game);
    notify(reason);
  },
  refused({ reason }) {
    if (reason === "no_invite") forgetInvite();
    update({ played: null, askedForHint: false });
    notify(reason);
  },
  notice: ({ reason }) => notify(reason),
  hint: takeHint,
  record: saveRecord,
  review: takeReview,
  matches: takeMatches,
  board: ({ days }) => update({ board: days }),
};

drawWith(drawPage);
update();
fetchPack();
connect((message) => ANSWERS[message.type]?.(message));
ignoreEchoes();
addEventListener("keydown", onKey);
addEventListener("hashchange", followInvite);
addEventListener("resize", () => update());
setInterval(() => state.table?.deadline && update(), 1000);
