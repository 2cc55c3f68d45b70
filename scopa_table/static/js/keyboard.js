// Shortcuts. Everything can also be reached with Tab and Enter.

import { newGame } from "./actions.js";
import { askForHint, confirm, focusPicked, mayPlay, pickCard, stepWay } from "./choice.js";
import { openDialog, state } from "./state.js";

function stepCard(step) {
  const { hand } = state.table;
  const at = hand.indexOf(state.choice?.card);
  pickCard(hand.at((at < 0 ? Math.min(step, 0) : at + step) % hand.length));
}

// Enter presses any other button.
const CHOSEN = ".picked, .way[aria-pressed=true]";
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
  if (key === "enter" && event.target.matches(`button:not(${CHOSEN})`)) return;
  const action = ANY_TIME[key] ?? (mayPlay() && ON_TURN[key]);
  if (action) {
    event.preventDefault();
    action();
    if (key.startsWith("arrow")) focusPicked();
  }
}
