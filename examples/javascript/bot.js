// Serves a file from `scopa-export --onnx` over the bot protocol.
//
// python evaluate.py 'players=[cmd:node examples/javascript/bot.js bot.onnx,hard_net]'

import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";

import * as ort from "onnxruntime-web";

import { draw, loadPlayer } from "./player.js";

const NEEDED = "seat hand table piles last_taker scope score history legal_moves".split(" ");

async function answer(player, request) {
  const missing = NEEDED.filter((key) => request?.[key] === undefined);
  if (missing.length) throw new Error(`The request lacks ${missing.join(", ")}.`);
  const { game, rules } = player.about;
  const [ours, theirs] = [[game, rules], [request.game ?? game, request.rules ?? rules]];
  if (!isDeepStrictEqual(ours, theirs)) {
    const [made, asked] = [ours, theirs].map(([game, rules]) => `${game} ${JSON.stringify(rules)}`);
    throw new Error(`This file is for ${made}, not ${asked}. Export one with that --game and --rule.`);
  }
  const chances = await player.probabilities(request);
  const hash = createHash("sha256").update(String(request.seed ?? Math.random())).digest();
  const move = request.legal_moves[draw(chances, hash.readUInt32BE() / 2 ** 32)];
  return request.want?.includes("probabilities") ? { ...move, probabilities: chances } : move;
}

async function load(path) {
  try {
    if (!path) throw new Error("Name the file, as in: node bot.js bot.onnx");
    return await loadPlayer(ort, await readFile(path));
  } catch (error) {
    console.error(`Error: ${error.message}`);
    process.exit(1);
  }
}

const player = await load(process.argv[2]);
for await (const line of createInterface({ input: process.stdin })) {
  if (!line.trim()) continue;
  try {
    console.log(JSON.stringify(await answer(player, JSON.parse(line))));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
