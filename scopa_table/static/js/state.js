// Everything that the page is drawn from, apart from the preferences.

/** What is known of a turn when it begins. */
export const NEW_TURN = {
  choice: null, // the card picked, and which of its ways
  tapped: [], // the table cards that the player has tapped, the latest last
  played: null, // the move that was sent
  askedForHint: false,
  hint: null, // a card, and which of its ways
};

export const state = {
  trouble: null, // why there is no connection
  sending: null, // the request that the server has not answered yet
  offer: null, // the server's greeting: its games and bots
  menu: null, // how the daily match stands, and the matches to go back to
  table: undefined, // as it is drawn, which may trail the server; null when not seated
  unseated: null, // why the last seat was lost
  ...NEW_TURN,
  dialog: null,
  board: null,
  matches: null,
  review: null,
  notice: null,
};

let draw = () => {};

export function drawWith(drawing) {
  draw = drawing;
}

export function update(changes = {}) {
  Object.assign(state, changes);
  draw();
}

export const openDialog = (kind, details) => update({ dialog: { kind, ...details } });
export const closeDialog = () => update({ dialog: null });

/** Close a dialog without an answer. */
export function dismissDialog() {
  state.dialog?.decline?.();
  update({ dialog: state.dialog?.behind ?? null });
}

let noticeTimer;

/** Show the text of a key, with its values, for a few seconds. */
export function notify(...notice) {
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => update({ notice: null }), 5000);
  update({ notice });
}
