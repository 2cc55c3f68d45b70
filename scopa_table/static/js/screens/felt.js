// A deal in play.

import { back, picture, spoken } from "../cards.js";
import {
  askedFor,
  askForHint,
  focusPicked,
  mayPlay,
  taken,
  tapHandCard,
  tapTableCard,
  ways,
} from "../choice.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { countdown, prompt } from "./prompt.js";
import { seat } from "./seats.js";

const SPARKS = 14;

/** When it first appears, the card comes from the seat `giver`. */
function playable(card, giver, props, badge) {
  const from = `plate-${giver}`;
  const shared = { key: card, "data-card": card, "data-from": from, "aria-label": spoken(card) };
  return h("button.playable", { ...shared, ...props }, picture(card, { alt: "" }), badge);
}

function tableCard(table, card) {
  const played = table.showing?.card === card;
  const marked = (table.showing?.taken ?? table.leftover?.cards ?? taken()).includes(card);
  const offered = ways().length > 1 && ways().some((way) => way.includes(card));
  const tapped = askedFor().includes(card);
  return playable(card, played ? table.showing.seat : table.dealer, {
    is: { played, marked, offered, tapped, idle: taken().length > 0 && !marked && !offered },
    "aria-disabled": !mayPlay(),
    "aria-pressed": offered ? tapped : null,
    tabindex: offered ? null : -1,
    onclick: () => tapTableCard(card),
  });
}

function handCard(table, card) {
  const picked = state.choice?.card === card;
  const props = {
    is: { picked },
    // Where there is a choice, a double tap must not play before it has been seen.
    "data-twice": table.ways[card]?.length === 1,
    "aria-disabled": !mayPlay(),
    "aria-pressed": picked,
    onclick: () => tapHandCard(card),
  };
  const badge = state.hint?.card === card && h("span.tip", null, t("hint"));
  return playable(card, table.dealer, props, badge);
}

function cheer() {
  const sparks = Array.from({ length: SPARKS }, (_, at) => h("i", { "--turn": at / SPARKS }));
  return h("div.cheer", { key: "cheer", "aria-hidden": true }, sparks, h("b", null, "Scopa!"));
}

function pack({ pack: count }) {
  const props = {
    key: "pack",
    role: "img",
    "aria-label": t("pack", count),
    title: t("pack", count),
  };
  return count > 0 && h("div.pack", props, back(), h("b", null, count));
}

export function felt(table) {
  const count = table.seats.length;
  const others = Array.from({ length: count - 1 }, (_, at) => (table.seat + 1 + at) % count);
  const hint = table.hints && button("hint", askForHint, { "aria-disabled": !mayPlay() });
  return h(
    "main.felt",
    {
      key: table.id,
      is: { pairs: count > 2 },
      "data-turn": table.turn,
      // After a tap or a click, Enter plays the card.
      onclick: (event) => event.detail && focusPicked(),
    },
    others.map((number) => seat(table, number, pack(table))),
    h(
      "div.centre",
      { key: "centre" },
      h(
        "div.table",
        { role: "group", "aria-label": t("table"), "--count": Math.max(table.table.length, 1) },
        table.table.map((card) => tableCard(table, card)),
      ),
      table.cheer && cheer(),
    ),
    prompt(table),
    h(
      "div.hand",
      { key: "hand", role: "group", "aria-label": t("hand"), is: { active: mayPlay() } },
      table.hand.map((card) => handCard(table, card)),
    ),
    seat(table, table.seat, hint, table.to_move === table.seat && countdown(table)),
  );
}
