// The second half of a double tap does nothing: not on the same control, unless that is marked
// `data-twice`, and not on whatever has taken its place.

const ECHO_MS = 500;
const FINGER_PIXELS = 40;

let last = null; // the latest tap that counted
let ringing = false;
let timer;

const controlOf = (element) => element?.closest("button, label") ?? element;

/** Also for a new screen, which may come long after the tap that asked for it. */
export function expectEcho() {
  clearTimeout(timer);
  ringing = true;
  timer = setTimeout(() => (ringing = false), ECHO_MS);
}

function isEcho({ target, clientX, clientY }) {
  if (!ringing || !last) return false;
  const { control, x, y } = last;
  if (controlOf(target) === control) return !control.matches("[data-twice], [type=text]");
  const replaced = controlOf(document.elementFromPoint(x, y)) !== control;
  return replaced && Math.hypot(clientX - x, clientY - y) < FINGER_PIXELS;
}

function filter(event) {
  // A click by key or by script has no count.
  if (!event.detail) return;
  if (isEcho(event)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.type === "click") {
    last = { control: controlOf(event.target), x: event.clientX, y: event.clientY };
    expectEcho();
  }
}

export function ignoreEchoes() {
  // The press would move the focus.
  for (const type of ["mousedown", "click"]) addEventListener(type, filter, { capture: true });
}
