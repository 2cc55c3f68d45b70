// The WebSocket. It reconnects by itself, and the server then sends the table as it stands.

import { notify, update } from "./state.js";

const PING_MS = 15000;
const LONGEST_WAIT_MS = 8000;

let socket;

/** Gives whether the message left. */
export function send(type, fields = {}) {
  const open = socket.readyState === WebSocket.OPEN;
  if (open) socket.send(JSON.stringify({ type, ...fields }));
  else notify("not_sent");
  return open;
}

export function connect(receive, failures = 0) {
  const address = new URL("socket", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  socket = new WebSocket(address);
  let heard = true;

  function giveUp(reason) {
    clearInterval(watch);
    socket.onmessage = socket.onclose = null;
    socket.close();
    update({ trouble: ["cookies", "crowded"].includes(reason) ? reason : "reconnecting" });
    const wait = Math.min(500 * 2 ** failures, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2);
    setTimeout(() => connect(receive, failures + 1), wait);
  }

  // A phone that changes network is never told that its connection died.
  const watch = setInterval(() => {
    if (!heard) return giveUp();
    heard = false;
    if (socket.readyState === WebSocket.OPEN) send("ping");
  }, PING_MS);

  socket.onclose = (event) => giveUp(event.reason);
  socket.onmessage = (event) => {
    heard = true;
    failures = 0;
    receive(JSON.parse(event.data));
  };
}
