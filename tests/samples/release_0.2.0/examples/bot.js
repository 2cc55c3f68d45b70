// A bot as a program, for Node.js. It takes as many cards as it can.
//
// python evaluate.py 'players=[cmd:node examples/bot.js,greedy]'

const readline = require("node:readline");

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const moves = JSON.parse(line).legal_moves;
  const best = moves.reduce((a, b) => (b.taken.length > a.taken.length ? b : a));
  console.log(JSON.stringify(best));
});
