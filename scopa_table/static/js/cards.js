// Pictures and spoken names of cards, which the server writes as "7D".

import { h } from "./dom.js";
import { listOf, t } from "./language.js";

const source = (card) => `cards/${card}.svg`;
const fetched = [];

/** Fetch the whole pack now, so that no card is blank when it is played. */
export function fetchPack() {
  for (const suit of "DCSB") {
    for (let rank = 1; rank <= 10; rank++) {
      fetched.push(Object.assign(new Image(), { src: source(rank + suit) }));
    }
  }
}

export const spoken = (card) => t("card", parseInt(card, 10), card.at(-1));
/** With their articles, for a sentence. */
export const mentioned = (...cards) => listOf(cards.map((card) => t("the", spoken(card))));

/** `cards` is what it takes, in words. */
export const moveInWords = (card, cards) =>
  t(cards ? "would_take" : "would_lay", mentioned(card), cards);

export function picture(card, props) {
  return h("img.card", {
    key: card,
    src: source(card),
    alt: spoken(card),
    draggable: "false",
    ...props,
  });
}

export const back = (key) =>
  h("img.card", { key, src: source("back"), alt: "", draggable: "false" });

export const row = (cards) =>
  h(
    "span.row",
    null,
    cards.map((card) => picture(card)),
  );
