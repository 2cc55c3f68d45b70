// You have seat 0, and bot.onnx has the others.

import { Deal } from "./deal.js";
import { draw, loadPlayer } from "./player.js";

const RUNTIME = "./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

const byId = (id) => document.getElementById(id);
const element = (tag, textContent, more = {}) =>
  Object.assign(document.createElement(tag), { textContent }, more);
const cardFace = (card) => element("span", card, { className: `card ${card.at(-1)}` });
const inWords = ({ card, taken }) => (taken.length ? `${card} takes ${taken.join(" ")}` : card);

function show(deal) {
  const { hand, table } = deal.view(0);
  byId("table").replaceChildren(...table.map(cardFace));
  byId("hand").replaceChildren(...hand.map(cardFace));
  const line = (play) => `Seat ${play.seat}: ${inWords(play)}${play.scopa ? ", scopa" : ""}`;
  byId("plays").replaceChildren(...deal.history.map((play) => element("li", line(play))));
}

/** The move that is clicked, or null if the bot is to take over. */
async function ask(moves) {
  const move = await new Promise((choose) => {
    const button = (text, move) => element("button", text, { onclick: () => choose(move) });
    const buttons = moves.map((move) => button(inWords(move), move));
    byId("moves").replaceChildren(...buttons, button("Let the bot finish", null));
  });
  byId("moves").replaceChildren();
  return move;
}

async function load() {
  const ort = await import(RUNTIME).catch(() => {
    throw new Error("onnxruntime-web is missing. Run npm ci in this page's folder.");
  });
  const file = await fetch("bot.onnx", { cache: "no-store" });
  if (!file.ok) throw new Error("Write bot.onnx to this page's folder, with scopa-export --onnx.");
  const player = await loadPlayer(ort, new Uint8Array(await file.arrayBuffer()));
  const { rules, all_rules, cards } = player.about;
  if (Object.keys(rules).some((rule) => rule !== "target") || all_rules.pack !== cards.join(" ")) {
    throw new Error("This page deals only the three full games. Export a file without house rules.");
  }
  return player;
}

async function main() {
  const player = await load();
  const deal = new Deal(player.about);
  byId("title").textContent = `${player.about.game} against ${player.about.player}`;
  byId("status").textContent = "Your move.";
  for (let asking = true; !deal.over; ) {
    show(deal);
    const view = deal.view();
    const move = asking && view.seat === 0 ? await ask(view.legal_moves) : undefined;
    asking &&= move !== null;
    deal.play(move ?? view.legal_moves[draw(await player.probabilities(view))]);
  }
  show(deal);
  const [ours, theirs] = deal.points;
  byId("status").textContent = `Your side scores ${ours}, and the other ${theirs}.`;
  byId("moves").append(element("button", "Deal again", { onclick: () => location.reload() }));
}

main().catch((error) => (byId("status").textContent = error.message));
