// Shortcuts. Everything can also be reached with Tab and Enter.

import { newGame, openDialog } from "./actions.js";
import { askForHint, confirm, mayPlay, pickCard, pickWay, ways } from "./choice.js";
import { state } from "./state.js";

const around = (at, length) => (at + length) % length;

function stepCard(step) {
  const { hand } = state.table;
  const at = hand.indexOf(state.choice?.card);
  pickCard(hand[around(at < 0 ? Math.min(step, 0) : at + step, hand.length)]);
  document.querySelector(".hand .picked").focus();
}

function stepWay(step) {
  if (!state.choice) return;
  pickWay(around(state.choice.way + step, ways().length));
  document.querySelector(".hand .picked").focus();
}

const ANY_TIME = { n: newGame, r: () => openDialog("rules") };
const ON_TURN = {
  arrowleft: () => stepCard(-1),
  arrowright: () => stepCard(1),
  arrowup: () => stepWay(-1),
  arrowdown: () => stepWay(1),
  escape: () => pickCard(null),
  enter: confirm,
  h: askForHint,
};

export function onKey(event) {
  const key = event.key?.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || state.dialog) return;
  if (state.table === undefined || event.target.matches("input[type=text]")) return;
  // A held key would pick a card and play it, or start game after game.
  if (event.repeat && ["enter", "n"].includes(key)) return event.preventDefault();
  if (key === "enter" && event.target.matches("button")) return;
  const action = ANY_TIME[key] ?? (mayPlay() && ON_TURN[key]);
  if (action) {
    event.preventDefault();
    action();
  }
}
