// The link to a table: following it, and passing it on.

import { request } from "./connection.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { clearHash } from "./history.js";
import { t } from "./language.js";
import { prefer, preferences } from "./preferences.js";
import { notify, openDialog, state } from "./state.js";

// The token follows the "#", which browsers send to no server and proxies cannot log.
const hashOf = (invite) => `#invite=${invite}`;
const linkTo = (invite) => new URL(hashOf(invite), location.href).href;

// From the question until "Later" or the server's answer. A lost connection then asks again.
let asking = false;

export function forgetInvite() {
  asking = false;
  prefer({ invite: null });
}

function postpone() {
  asking = false;
  if (state.table) notify("invite_waits");
}

/** The address holds the invite while this is asked, so a reload asks again. */
export function offerInvite(note) {
  const { invite } = preferences;
  const proceed = (name) => request("join", { invite, name });
  const hash = hashOf(invite);
  asking = true;
  openDialog("nickname", { title: "invited", proceed, decline: postpone, note, hash });
}

/** An invite is kept until it is used or turned down. Meanwhile the menu offers it. */
export function followInvite() {
  if (state.table === undefined) return;
  const invite = location.hash.match(/^#invite=([\w-]{1,64})/)?.[1];
  if (invite) prefer({ invite });
  if (preferences.invite && preferences.invite === state.table?.invite) {
    forgetInvite();
    clearHash();
  } else if (invite || asking) offerInvite();
}

export function inviteRefused(reason) {
  asking = false;
  if (reason === "no_invite") forgetInvite();
  if (reason === "name_taken") offerInvite(reason);
  else notify(reason);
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
