// The server sends each new table at once. This shows them in turn, slowly enough to follow.

import { preferences } from "./preferences.js";
import { state, update } from "./state.js";

export const PACES = { slow: 1.6, normal: 1, fast: 0.5 };
const MS = { own: 550, laid: 900, capture: 1500, gathered: 450, scopa: 1600, leftover: 1900 };
// Beyond this many tables, catching up matters more than watching.
const LONGEST_QUEUE = 12;

let queue = [];

const pause = (ms) => new Promise((go) => setTimeout(go, ms * (PACES[preferences.pace] ?? 1)));

/** The table between two of the server's, as frames with the time that each is held. */
function* framesOfPlay(before, after) {
  const play = after.plays.at(-1);
  const landed = {
    ...before,
    ways: {},
    deadline: null,
    hand: before.hand.filter((card) => card !== play.card),
    held: before.held.map((count, seat) => count - (seat === play.seat)),
    table: [...before.table, play.card],
    plays: before.plays.filter(({ seat }) => seat !== play.seat),
    showing: play,
  };
  const captures = play.taken.length > 0;
  yield [landed, play.seat === after.seat ? MS.own : captures ? MS.capture : MS.laid];

  const gone = captures ? [play.card, ...play.taken] : [];
  const table = landed.table.filter((card) => !gone.includes(card));
  const gathered = { ...landed, table, plays: after.plays, scope: after.scope, cheer: play.scopa };
  if (captures) yield [gathered, play.scopa ? MS.scopa : MS.gathered];
  if (after.leftover?.cards.length) {
    yield [{ ...gathered, showing: null, cheer: false, leftover: after.leftover }, MS.leftover];
  }
}

/** Cards keep their places on the table, in the order in which they came. */
function settled(before, after) {
  if (!after?.table || before?.id !== after.id || before.deal !== after.deal) return after;
  const stayed = before.table.filter((card) => after.table.includes(card));
  return { ...after, table: [...new Set([...stayed, ...after.table])] };
}

function draw(table) {
  const before = state.table;
  const sameMoment = table?.ways?.[state.choice?.card] || state.asked === "hint";
  const keep = sameMoment && before?.id === table?.id && before.turn === table.turn && !table.showing;
  update({ table: settled(before, table), ...(keep ? {} : { choice: null, asked: null }) });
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

export function show(table) {
  if (table?.id !== state.table?.id) queue = [];
  const deadline = table?.patience ? Date.now() + 1000 * table.patience : null;
  if (queue.push(table && { ...table, deadline }) === 1) work(queue);
}
