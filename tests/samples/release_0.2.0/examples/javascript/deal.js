// One deal of Scopa or Scopone without house rules: the part that an app already has.

const PRIMIERA = [16, 12, 13, 14, 15, 18, 21, 10, 10, 10];

const rank = (card) => parseInt(card);
const inSuit = (cards, suit) => cards.filter((card) => card.endsWith(suit));

function shuffled(cards) {
  const rest = [...cards];
  return cards.map(() => rest.splice(Math.floor(Math.random() * rest.length), 1)[0]);
}

/** Every set of the cards whose ranks add up to `need`. */
function sums(cards, need) {
  if (need <= 0) return need ? [] : [[]];
  return cards.flatMap((card, index) =>
    sums(cards.slice(index + 1), need - rank(card)).map((rest) => [card, ...rest]),
  );
}

function movesOf(card, table) {
  const equals = table.filter((other) => rank(other) === rank(card)).map((other) => [other]);
  const ways = equals.length ? equals : sums(table, rank(card));
  return (ways.length ? ways : [[]]).map((taken) => ({ card, taken }));
}

function primiera(pile) {
  const best = [..."DCSB"].map((suit) =>
    Math.max(0, ...inSuit(pile, suit).map((card) => PRIMIERA[rank(card) - 1])),
  );
  return best.includes(0) ? 0 : best.reduce((sum, value) => sum + value);
}

export class Deal {
  seat = 0;
  history = [];
  piles = [[], []];
  scope = [0, 0];
  lastTaker = null;

  /** `about` is the file's metadata. */
  constructor(about) {
    this.cards = about.cards;
    this.rules = about.all_rules;
    do {
      this.pack = shuffled(this.cards);
      this.dealHands();
      this.table = this.pack.splice(0, this.rules.table_size);
    } while (this.rules.redeal_kings && this.table.filter((card) => rank(card) === 10).length > 2);
  }

  dealHands() {
    const { seats, hand_size } = this.rules;
    this.hands = Array.from({ length: seats }, () => this.pack.splice(0, hand_size));
  }

  get over() {
    return this.hands.every((hand) => !hand.length) && !this.pack.length;
  }

  /** What a seat knows, in the words of the bot protocol. */
  view(seat = this.seat) {
    const sorted = (cards) => this.cards.filter((card) => cards.includes(card));
    const [hand, table] = [sorted(this.hands[seat]), sorted(this.table)];
    const { piles, scope, history } = this;
    return {
      ...{ seat, hand, table, piles, scope, history },
      last_taker: this.lastTaker,
      episode: "deal",
      score: [0, 0],
      legal_moves: seat === this.seat ? hand.flatMap((card) => movesOf(card, table)) : [],
    };
  }

  play({ card, taken }) {
    const { seat } = this;
    this.hands[seat] = this.hands[seat].filter((held) => held !== card);
    if (taken.length) {
      this.table = this.table.filter((lying) => !taken.includes(lying));
      this.piles[seat % 2].push(card, ...taken);
      this.lastTaker = seat;
    } else {
      this.table.push(card);
    }
    const scopa = !this.table.length && !this.over;
    this.scope[seat % 2] += scopa;
    this.history.push({ seat, card, taken, scopa });
    this.seat = (seat + 1) % this.rules.seats;
    if (this.over) this.piles[this.lastTaker % 2].push(...this.table.splice(0));
    else if (!this.hands[this.seat].length) this.dealHands();
  }

  /** Each side's, once the deal is over. */
  get points() {
    const contests = [
      (pile) => pile.length,
      (pile) => inSuit(pile, "D").length,
      (pile) => pile.includes("7D"),
      primiera,
    ];
    return this.piles.map((pile, side) => {
      const won = contests.filter((worth) => worth(pile) > worth(this.piles[1 - side]));
      return won.length + this.scope[side];
    });
  }
}
