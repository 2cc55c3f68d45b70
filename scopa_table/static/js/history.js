// Each open dialog is an entry of the browser's history, so Back closes it and stays on the site.

import { dismissDialog, state } from "./state.js";

const depthOf = (dialog) => (dialog ? 1 + depthOf(dialog.behind) : 0);
const entries = () => history.state?.dialogs ?? 0;

let goingBack = false; // The page itself has asked to go back, and that has not happened yet.

export const clearHash = () => history.replaceState(history.state, "", location.pathname);

/** Add or drop entries until there is one for each dialog. A dialog's `hash` is in its entry. */
export function keepHistory() {
  if (goingBack || state.table === undefined) return;
  const { dialog } = state;
  const wanted = depthOf(dialog);
  if (wanted < entries()) {
    goingBack = true;
    history.go(wanted - entries());
  } else if (wanted > entries()) {
    clearHash();
    history.pushState({ dialogs: wanted }, "", location.pathname + (dialog.hash ?? ""));
  }
}

export function onHistory() {
  if (!goingBack) while (depthOf(state.dialog) > entries()) dismissDialog();
  goingBack = false;
  keepHistory();
}
