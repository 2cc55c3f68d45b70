// The whole page, from the state.

import { drawDialog } from "./dialogs/frame.js";
import { h, patch } from "./dom.js";
import { keepHistory } from "./history.js";
import { language, t } from "./language.js";
import { gliding } from "./motion.js";
import { felt } from "./screens/felt.js";
import { home } from "./screens/home.js";
import { lobby } from "./screens/lobby.js";
import { fitStrip } from "./screens/prompt.js";
import { scoresheet } from "./screens/scoresheet.js";
import { toolbar } from "./screens/toolbar.js";
import { state } from "./state.js";

const SCREENS = { waiting: lobby, playing: felt, scored: scoresheet, over: scoresheet };

function screen(table) {
  if (table === undefined) return h("main.middle", null, h("p", null, t("connecting")));
  return table ? SCREENS[table.stage](table) : home();
}

function alerts() {
  const { trouble, notice, sending } = state;
  const [key, ...values] = trouble ? [trouble] : (notice ?? [sending && "sending"]);
  const text = key && h("p", { key, is: { late: key === "sending" } }, t(key, ...values));
  return h("div.alerts", { role: "alert" }, text);
}

export function drawPage() {
  const { table, dialog } = state;
  document.documentElement.lang = language();
  gliding(() =>
    patch(document.getElementById("page"), [toolbar(table), screen(table), !dialog && alerts()]),
  );
  fitStrip();
  drawDialog(alerts());
  // One dialog may close and another open in the same moment.
  queueMicrotask(keepHistory);
}
