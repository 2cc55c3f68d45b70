// A file from `scopa-export --onnx` as a player, in a browser or in Node.js.

const FORMAT = 1;

/** The fields of a protobuf message that hold bytes, as [number, bytes]. */
function* fields(bytes) {
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      value += (bytes[at] & 127) * weight;
      if (!(bytes[at++] & 128)) return value;
    }
  };
  while (at < bytes.length) {
    const [key, size] = [varint(), varint()];
    if (key % 8 === 2) yield [key >> 3, bytes.subarray(at, (at += size))];
  }
}

/** The file's description. onnxruntime-web does not show it, so it is read from the bytes. */
function readMetadata(bytes) {
  const METADATA_PROPS = 14;
  for (const [number, entry] of fields(bytes)) {
    if (number !== METADATA_PROPS) continue;
    const [key, value] = [...fields(entry)].map(([, text]) => new TextDecoder().decode(text));
    if (key === "scopa_env") return JSON.parse(value);
  }
  throw new Error("The file is damaged, or was not written by scopa-export --onnx.");
}

/**
 * `ort` is the module of onnxruntime, and `bytes` the file as a Uint8Array.
 *
 * The WebAssembly build, which these examples use, has no telemetry. A native build reports its use
 * to Microsoft, unless ORT_DISABLE_TELEMETRY=1 is in the environment before it loads.
 */
export async function loadPlayer(ort, bytes) {
  const about = readMetadata(bytes);
  if (about.format !== FORMAT) {
    throw new Error(`The file has format ${about.format}, and this code reads format ${FORMAT}.`);
  }
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(bytes);

  const tensor = (numbers, shape = [numbers.length]) =>
    new ort.Tensor("int32", Int32Array.from(numbers), shape);
  const flags = (cards) => {
    const unknown = cards.find((card) => !about.cards.includes(card));
    if (unknown !== undefined) throw new Error(`${unknown} is not a card such as 7D or 10B.`);
    return about.cards.map((card) => cards.includes(card));
  };
  const moves = (list) =>
    tensor(
      list.flatMap(({ card, taken }) => [...flags([card]), ...flags(taken)]),
      [list.length, 2, 40],
    );

  /** The chance of each of `view.legal_moves`. A view is a request of the bot protocol. */
  async function probabilities(view) {
    const sides = [view.seat % 2, 1 - (view.seat % 2)];
    const taker = view.last_taker === null ? null : view.last_taker % 2;
    const outputs = await session.run({
      hand: tensor(flags(view.hand)),
      table: tensor(flags(view.table)),
      piles: tensor(sides.flatMap((side) => flags(view.piles[side])), [2, 40]),
      last_taker: tensor(sides.map((side) => side === taker)),
      scope: tensor(sides.map((side) => view.scope[side])),
      score: tensor(sides.map((side) => view.score[side])),
      match: tensor([view.episode === "match"]),
      history: moves(view.history),
      legal_moves: moves(view.legal_moves),
    });
    return Array.from(outputs.probabilities.data);
  }

  return { about, probabilities };
}

/** An index drawn by its chance, for a number from 0 up to 1. */
export function draw(chances, luck = Math.random()) {
  const index = chances.findIndex((chance) => (luck -= chance) < 0);
  return index < 0 ? chances.findLastIndex((chance) => chance > 0) : index;
}
