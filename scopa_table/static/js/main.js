// Start the page, and answer the server's messages.

import { followInvite, saveRecord } from "./actions.js";
import { fetchPack } from "./cards.js";
import { takeHint } from "./choice.js";
import { connect, send } from "./connection.js";
import { onKey } from "./keyboard.js";
import { drawPage } from "./page.js";
import { show } from "./playback.js";
import { drawWith, notify, state, update } from "./state.js";

const ANSWERS = {
  hello(offer) {
    update({ offer, trouble: null, asked: null });
    // An answer that was on its way when the connection dropped is lost.
    if (["board", "review"].includes(state.dialog?.kind)) send(state.dialog.kind);
  },
  table({ table }) {
    if (state.table && table?.id !== state.table.id && state.dialog?.kind === "review") {
      update({ dialog: null });
    }
    show(table);
    followInvite();
  },
  refused({ reason }) {
    update({ asked: null });
    notify(reason);
  },
  hint: takeHint,
  record: saveRecord,
  review: (review) => update({ review }),
  board: ({ days }) => update({ board: days }),
};

drawWith(drawPage);
update();
fetchPack();
connect((message) => ANSWERS[message.type]?.(message));
addEventListener("keydown", onKey);
addEventListener("hashchange", followInvite);
setInterval(() => state.table?.deadline && update(), 1000);
