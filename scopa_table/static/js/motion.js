// Cards glide from where they were drawn to where they are drawn next.

const GLIDE = { duration: 340, easing: "cubic-bezier(.2, .7, .3, 1)" };
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

const moving = () => [...document.querySelectorAll("[data-card]")];

function glide(element, from) {
  const to = element.getBoundingClientRect();
  const x = from.x + from.width / 2 - to.x - to.width / 2;
  const y = from.y + from.height / 2 - to.y - to.height / 2;
  const scale = from.height / to.height;
  if (!to.height || !from.height || Math.hypot(x, y, from.height - to.height) < 1) return;
  element.animate({ transform: [`translate(${x}px, ${y}px) scale(${scale})`, "none"] }, GLIDE);
}

/** A card that is new comes from the element whose id is its `data-from`. */
export function gliding(redraw) {
  if (stillness.matches) return redraw();
  const places = new Map(moving().map((card) => [card.dataset.card, card.getBoundingClientRect()]));
  redraw();
  const cards = moving();
  cards.forEach((card) => card.getAnimations().forEach((animation) => animation.cancel()));
  for (const card of cards) {
    const origin = document.getElementById(card.dataset.from);
    const from = places.get(card.dataset.card) ?? origin?.getBoundingClientRect();
    if (from) glide(card, from);
  }
}
