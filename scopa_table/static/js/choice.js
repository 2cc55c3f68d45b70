// Putting a move together from the ways that the server listed, best first.

import { send } from "./connection.js";
import { state, update } from "./state.js";

export const isOnTurn = (table) => Object.keys(table?.ways ?? {}).length > 0;
export const mayPlay = () => isOnTurn(state.table) && state.asked !== "play";

export const ways = () => (state.choice ? state.table.ways[state.choice.card] : []);
export const taken = () => ways()[state.choice?.way] ?? [];

export function pickCard(card) {
  if (mayPlay()) update({ choice: card && { card, way: 0 } });
}

export function pickWay(way) {
  if (mayPlay()) update({ choice: { card: state.choice.card, way } });
}

/** A second tap plays the card. */
export function tapHandCard(card) {
  if (state.choice?.card === card) confirm();
  else pickCard(card);
}

/** Go on to the next way that holds this card. */
export function tapTableCard(card) {
  const holding = ways().flatMap((way, number) => (way.includes(card) ? [number] : []));
  if (holding.length) pickWay(holding.find((number) => number > state.choice.way) ?? holding[0]);
}

export function confirm() {
  if (!mayPlay() || !state.choice) return;
  const move = { turn: state.table.turn, card: state.choice.card, taken: taken() };
  if (send("play", move)) update({ asked: "play" });
}

export function askForHint() {
  if (mayPlay() && state.table.hints && !state.asked && send("hint")) update({ asked: "hint" });
}

export function takeHint(hint) {
  if (state.asked !== "hint" || hint.turn !== state.table.turn) return;
  const way = state.table.ways[hint.card].findIndex((cards) => `${cards}` === `${hint.taken}`);
  update({ asked: null, choice: { card: hint.card, way, hinted: true } });
  document.querySelector(".hand .picked").focus();
}
