// The server sends each new table at once. This shows them in turn, slowly enough to follow.

import { isOnTurn } from "./choice.js";
import { sideOf } from "./people.js";
import { preferences } from "./preferences.js";
import { NEW_TURN, notify, state, update } from "./state.js";
import { expectEcho } from "./taps.js";

export const PACES = { slow: 1.6, normal: 1, fast: 0.5 };
const MS = {
  own: 500,
  turn: 450,
  laid: 750,
  capture: 1400,
  gathered: 400,
  scopa: 1600,
  left: 1900,
};
// Beyond this many tables, catching up matters more than watching.
const LONGEST_QUEUE = 12;

let queue = [];

const pause = (ms) => new Promise((go) => setTimeout(go, ms * (PACES[preferences.pace] ?? 1)));

/** The table between two of the server's, as frames with the time that each is held. */
function* framesOfPlay(before, after) {
  const play = after.plays.at(-1);
  const own = play.seat === after.seat;
  const waiting = { ...before, seats: after.seats, ways: {}, deadline: null };
  if (!own) yield [waiting, MS.turn];

  const landed = {
    ...waiting,
    hand: before.hand.filter((card) => card !== play.card),
    held: before.held.map((count, seat) => count - (seat === play.seat)),
    table: [...before.table, play.card],
    plays: before.plays.filter(({ seat }) => seat !== play.seat),
    showing: play,
  };
  const captures = play.taken.length > 0;
  yield [landed, own ? MS.own : captures ? MS.capture : MS.laid];

  const gone = captures ? [play.card, ...play.taken] : [];
  const table = landed.table.filter((card) => !gone.includes(card));
  const piles = before.piles.map((n, side) => n + (side === sideOf(play.seat) ? gone.length : 0));
  const { plays, scope } = after;
  const gathered = { ...landed, table, piles, plays, scope, cheer: play.scopa };
  if (captures) yield [gathered, play.scopa ? MS.scopa : MS.gathered];
  if (after.leftover?.cards.length) {
    yield [{ ...gathered, showing: null, cheer: false, leftover: after.leftover }, MS.left];
  }
}

/** Cards keep their places on the table, in the order in which they came. */
function settled(before, after) {
  if (!after?.table || before?.id !== after.id || before.deal !== after.deal) return after;
  const stayed = before.table.filter((card) => after.table.includes(card));
  return { ...after, table: [...new Set([...stayed, ...after.table])] };
}

function announceLeavers(before, after) {
  if (!after?.table || after.stage === "over" || before?.id !== after.id) return;
  const leaver = after.seats.find((seat, number) => seat.left && !before.seats[number]?.left);
  if (leaver) notify("has_left_a_bot_plays", leaver.name);
}

function draw(table) {
  const before = state.table;
  announceLeavers(before, table);
  // News of the other players does not disturb a move that is being put together.
  const sameTurn = isOnTurn(table) && before?.id === table.id && before.turn === table.turn;
  if (before?.id !== table?.id || before?.stage !== table?.stage) expectEcho();
  update({ table: settled(before, table), ...(sameTurn ? {} : NEW_TURN) });
}

async function work(own) {
  while (own.length) {
    const [before, after] = [state.table, own[0]];
    const follows = after && before?.id === after.id && after.turn === before.turn + 1;
    if (follows && before.deal === after.deal && !document.hidden && own.length < LONGEST_QUEUE) {
      for (const [frame, ms] of framesOfPlay(before, after)) {
        draw(frame);
        await pause(ms);
        if (queue !== own) return;
      }
    }
    draw(own.shift());
  }
}

/** Until the server stops waiting, or 0. */
export const secondsLeft = ({ deadline }) => Math.max(Math.ceil((deadline - Date.now()) / 1000), 0);

export function show(table) {
  if (table?.id !== state.table?.id) queue = [];
  const deadline = table?.patience ? Date.now() + 1000 * table.patience : null;
  if (queue.push(table && { ...table, deadline }) === 1) work(queue);
}
