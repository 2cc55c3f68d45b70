// The WebSocket. It reconnects by itself, and the server then sends the table as it stands.
// A ping follows every message, and its pong says that the server has dealt with the message.

import { notify, state, update } from "./state.js";

const PING_MS = 15000;
const OPENING_MS = 15000;
const ANSWER_MS = 5000;
const LONGEST_WAIT_MS = 8000;

let socket;
let giveUp;
let watchdog;
let unanswered = []; // the type of each message whose pong is still to come

const isOpen = () => socket.readyState === WebSocket.OPEN;

/** A phone that changes network is never told that its connection died. */
function expectWord(ms) {
  clearTimeout(watchdog);
  if (ms) watchdog = setTimeout(() => giveUp(), ms);
}

function ping(after = null) {
  if (!isOpen()) return;
  socket.send(JSON.stringify({ type: "ping" }));
  if (unanswered.push(after) === 1) expectWord(ANSWER_MS);
}

/** Gives whether the message left. */
export function send(type, fields = {}) {
  if (!isOpen()) {
    notify("not_sent");
    return false;
  }
  socket.send(JSON.stringify({ type, ...fields }));
  ping(type);
  return true;
}

/** For what changes the table. Until that is answered, the screen is out of date and asks no more. */
export function request(type, fields) {
  const sent = !state.sending && send(type, fields);
  if (sent) update({ sending: type });
  return sent;
}

function answered() {
  const type = unanswered.shift();
  if (type && type === state.sending) update({ sending: null });
}

function open(receive, failures) {
  const address = new URL("socket", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  socket = new WebSocket(address);
  expectWord(OPENING_MS);

  giveUp = (reason) => {
    expectWord(null);
    unanswered = [];
    socket.onmessage = socket.onclose = null;
    socket.close();
    const trouble = ["cookies", "crowded"].includes(reason) ? reason : "reconnecting";
    update({ trouble, sending: null });
    const wait = Math.min(500 * 2 ** failures, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2);
    setTimeout(() => open(receive, failures + 1), wait);
  };

  socket.onclose = (event) => giveUp(event.reason);
  socket.onmessage = (event) => {
    const message = JSON.parse(event.data);
    failures = 0;
    if (message.type === "pong") answered();
    expectWord(unanswered.length && ANSWER_MS);
    receive(message);
  };
}

export function connect(receive) {
  open(receive, 0);
  setInterval(ping, PING_MS);
  addEventListener("online", () => ping());
  document.addEventListener("visibilitychange", () => document.hidden || ping());
}
