// Start the page, and answer the server's messages.

import { queueAgain } from "./actions.js";
import { fetchPack } from "./cards.js";
import { playAgainIfLost, takeHint } from "./choice.js";
import { connect } from "./connection.js";
import { onHistory } from "./history.js";
import { followInvite, inviteRefused } from "./invites.js";
import { onKey } from "./keyboard.js";
import { drawPage } from "./page.js";
import { show } from "./playback.js";
import { askAgain, saveRecord, takeMatches, takeReview } from "./results.js";
import { closeDialog, drawWith, notify, state, update } from "./state.js";
import { ignoreEchoes } from "./taps.js";

let justConnected = false;
let wasInQueue = false; // until the latest table came

/** What was asked at one table must not be answered at another. */
function moved() {
  if (["question", "nickname", "link"].includes(state.dialog?.kind)) closeDialog();
  update({ unseated: null });
}

const ANSWERS = {
  hello(offer) {
    justConnected = true;
    update({ offer, trouble: null, askedForHint: false });
    askAgain();
  },
  table({ table, menu }) {
    const before = state.table;
    const isElsewhere = before?.id !== table?.id;
    wasInQueue = before?.mode === "online" && before.stage === "waiting";
    if (justConnected) playAgainIfLost(table);
    if (menu) update({ menu });
    show(table);
    if (isElsewhere) moved();
    if (isElsewhere || justConnected) followInvite();
    justConnected = false;
  },
  unseated({ reason, game }) {
    if (reason !== "queue_missed" || !wasInQueue) return update({ unseated: reason });
    queueAgain(game);
    notify("queued_again");
  },
  refused({ reason }) {
    update({ played: null, askedForHint: false });
    if (state.sending === "join") inviteRefused(reason);
    else notify(reason);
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
addEventListener("popstate", onHistory);
addEventListener("hashchange", ({ newURL }) => new URL(newURL).hash && followInvite());
addEventListener("resize", () => update());
setInterval(() => state.table?.deadline && update(), 1000);
