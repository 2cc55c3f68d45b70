// Everything that the page is drawn from, apart from the preferences.

export const state = {
  trouble: null, // why there is no connection
  offer: null, // the server's greeting: its games and bots
  table: undefined, // as it is drawn, which may trail the server; null when not seated
  choice: null, // the card picked, and which of its ways
  asked: null, // "play" or "hint", until the server answers
  dialog: null,
  board: null,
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

let noticeTimer;

/** Show the text of this key for a few seconds. */
export function notify(notice) {
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => update({ notice: null }), 5000);
  update({ notice });
}
