// The link to a table: following it, and passing it on.

import { afterAsking, leaving, withName } from "./actions.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { t } from "./language.js";
import { notify, state } from "./state.js";

// The token follows the "#", which browsers send to no server and proxies cannot log.
const linkTo = (invite) => new URL(`#invite=${invite}`, location.href).href;
const invited = () => location.hash.match(/^#invite=([\w-]{1,64})/)?.[1];

const forgetInvite = () => history.replaceState(null, "", location.pathname);

let refused;

/** A table that is full now may not be later, so a reload tries again. */
export function inviteRefused(reason) {
  if (reason === "no_invite") forgetInvite();
  refused = invited();
}

/** The invite stays in the address until it is used or turned down, so a reload keeps it. */
export function followInvite() {
  const invite = invited();
  if (!invite || state.table === undefined) return;
  if (state.table?.invite === invite) return forgetInvite();
  if (invite === refused) return;
  const join = () => withName("invited", "join", { invite }, { decline: forgetInvite });
  afterAsking(leaving(), join, forgetInvite);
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
