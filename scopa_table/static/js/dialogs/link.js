// The invite of a match that has begun.

import { h } from "../dom.js";
import { invitation } from "../invites.js";
import { t } from "../language.js";
import { state } from "../state.js";

export function link() {
  const invite = state.table?.invite;
  const body = [invite && invitation(invite), h("p.note", null, t("about_link"))];
  return { title: "invite_friends", body };
}
