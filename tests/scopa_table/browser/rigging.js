// Runs before the page, and hands its clock and its line to the test.

(() => {
  // A short pause shrinks to nothing, but does not end while `hold` names something on the page.
  // A long one ends only when the test skips to its end.
  const LONG_MS = 5000;
  const wait = setTimeout;
  const timers = new Map();
  let count = 0;

  function fire(id) {
    const timer = timers.get(id);
    timers.delete(id);
    timer?.then();
  }

  window.setTimeout = (then, ms) => {
    const id = ++count;
    const go = () => (window.hold && document.querySelector(window.hold) ? wait(go, 10) : fire(id));
    timers.set(id, { then, ms });
    if (ms < LONG_MS) wait(go, ms / 100);
    return id;
  };
  window.clearTimeout = (id) => timers.delete(id);
  window.skip = (ms) => [...timers].forEach(([id, timer]) => timer.ms <= ms && fire(id));

  const { send } = WebSocket.prototype;
  let socket;
  let dead;
  let delayed = null;

  window.WebSocket = class extends WebSocket {
    constructor(address) {
      socket = super(address);
    }
  };
  WebSocket.prototype.send = function (text) {
    if (delayed) delayed.push(text);
    else if (this !== dead) send.call(this, text);
  };
  window.line = (state) => {
    delayed?.forEach((text) => send.call(socket, text));
    delayed = state === "delayed" ? [] : null;
    if (state === "lost") dead = socket;
  };
})();
