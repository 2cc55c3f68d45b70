// Putting a move together from the ways that the server listed, best first.

import { mentioned, moveInWords } from "./cards.js";
import { request, send } from "./connection.js";
import { notify, state, update } from "./state.js";

export const isOnTurn = (table) => Object.keys(table?.ways ?? {}).length > 0;
export const mayPlay = () => isOnTurn(state.table) && !state.played;

export const ways = () => (state.choice ? state.table.ways[state.choice.card] : []);
export const taken = () => ways()[state.choice?.way] ?? [];
export const isHint = ({ card, way }) => card === state.hint?.card && way === state.hint.way;

const holds = (way, cards) => cards.every((card) => way.includes(card));

export const focusPicked = () => document.querySelector(".hand .picked")?.focus();

/** As many taps as fit one way together. The later of two that do not fit is the one meant. */
function fitting(tapped, all) {
  const fit = (cards) => all.some((way) => holds(way, cards));
  return tapped.reduceRight((kept, card) => (fit([card, ...kept]) ? [card, ...kept] : kept), []);
}

/** The picked card's ways, or else those of every card. */
const openWays = (card) => (card ? state.table.ways[card] : Object.values(state.table.ways).flat());

/** The taps that count now. The others are kept, since they may fit the next card that is picked. */
export const askedFor = () => fitting(state.tapped, openWays(state.choice?.card));

/** Of the ways that hold the taps, the first of those most like the cards that are marked. */
function closest(all, tapped, marked) {
  const likeness = all.map((way) =>
    holds(way, tapped) ? way.filter((card) => marked.includes(card)).length : -1,
  );
  return likeness.indexOf(Math.max(...likeness));
}

export function pickCard(card) {
  if (!mayPlay()) return;
  if (!card) return update({ choice: null, tapped: [] });
  const all = state.table.ways[card];
  const hinted = state.hint?.card === card ? all[state.hint.way] : [];
  update({ choice: { card, way: closest(all, fitting(state.tapped, all), hinted) } });
}

export function pickWay(way) {
  if (mayPlay()) update({ choice: { card: state.choice.card, way }, tapped: [] });
}

export function stepWay(step) {
  if (state.choice) pickWay((state.choice.way + step + ways().length) % ways().length);
}

/** A second tap plays the card. One that a hint picked has not had its first. */
export function tapHandCard(card) {
  if (state.choice?.card !== card) pickCard(card);
  else if (state.choice.untouched) pickWay(state.choice.way);
  else confirm();
}

/** Taps add up, and a second one takes the first back. One that asks for another card from the
    hand puts the picked one back. */
export function tapTableCard(card) {
  const picked = ways().some((way) => way.includes(card)) && state.choice.card;
  const all = openWays(picked);
  if (!mayPlay() || !all.some((way) => way.includes(card))) return;
  const without = (cards) => cards.filter((other) => other !== card);
  const tapped = askedFor().includes(card) ? without(askedFor()) : [...without(state.tapped), card];
  const way = closest(all, fitting(tapped, all), taken());
  update({ choice: picked ? { card: picked, way } : null, tapped });
}

export function confirm() {
  if (!mayPlay() || !state.choice) return;
  const move = { turn: state.table.turn, card: state.choice.card, taken: taken() };
  if (request("play", move)) update({ played: move });
}

/** After a lost connection: a card that the server never got is sent again. */
export function playAgainIfLost(table) {
  const { played } = state;
  if (played && table?.id === state.table.id && table.turn === played.turn) request("play", played);
}

/** The picked card goes back, so that the hint cannot change a move as it is being played. */
export function askForHint() {
  if (!mayPlay() || !state.table.hints || state.askedForHint) return;
  if (send("hint")) update({ askedForHint: true, choice: null, tapped: [] });
}

/** It picks its card only if the player has not begun a move meanwhile. */
export function takeHint({ id, turn, card, taken: cards }) {
  if (!mayPlay() || id !== state.table.id || turn !== state.table.turn) return;
  const hint = { card, way: state.table.ways[card].findIndex((way) => `${way}` === `${cards}`) };
  update({ askedForHint: false, hint });
  if (state.choice || state.tapped.length) {
    notify("hint_is", moveInWords(card, mentioned(...cards)));
  } else {
    update({ choice: { ...hint, untouched: true } });
    focusPicked();
  }
}
