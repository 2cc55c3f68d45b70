// The link to a table: following it, and passing it on.

import { withName } from "./actions.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { clearHash } from "./history.js";
import { t } from "./language.js";
import { prefer, preferences } from "./preferences.js";
import { notify, state } from "./state.js";

// The token follows the "#", which browsers send to no server and proxies cannot log.
const hashOf = (invite) => `#invite=${invite}`;
const linkTo = (invite) => new URL(hashOf(invite), location.href).href;

export const forgetInvite = () => prefer({ invite: null });

/** The address holds the invite while this is asked, so a reload asks again. */
export function offerInvite() {
  const { invite } = preferences;
  const decline = () => state.table && notify("invite_waits");
  withName("invited", "join", { invite }, { hash: hashOf(invite), decline });
}

/** An invite is kept until it is used or turned down. Meanwhile the menu offers it. */
export function followInvite() {
  if (state.table === undefined) return;
  const invite = location.hash.match(/^#invite=([\w-]{1,64})/)?.[1];
  if (invite) prefer({ invite });
  if (preferences.invite && preferences.invite === state.table?.invite) {
    forgetInvite();
    clearHash();
  } else if (invite) offerInvite();
}

async function copyLink() {
  const field = document.getElementById("invite");
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    notify("copied");
  } catch {
    // Browsers keep the clipboard from pages that came without HTTPS.
    notify("copy_by_hand");
  }
}

export function invitation(invite) {
  const field = { id: "invite", type: "text", readonly: true, value: linkTo(invite) };
  return [
    h("label", { for: "invite" }, t("share_link")),
    h("div.invitation", null, h("input", field), button("copy", copyLink)),
  ];
}
