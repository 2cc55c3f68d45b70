"""The rules again, slowly and obviously, on lists. This file shares no code with the engine."""

from itertools import combinations

PRIMIERA = {7: 21, 6: 18, 1: 16, 5: 15, 4: 14, 3: 13, 2: 12, 8: 10, 9: 10, 10: 10}
SETTEBELLO, RE_BELLO = 6, 9


def rank(card):
    return card % 10 + 1


def suit(card):
    return card // 10


def ways(rules, table, card):
    """Every set that a card may take."""
    if not rules.quindici:
        equals = [(other,) for other in table if rank(other) == rank(card)]
        if equals:
            return equals
        if rules.asso_piglia_tutto and rank(card) == 1:
            return [tuple(sorted(table))] if table else []
    need = 15 - rank(card) if rules.quindici else rank(card)
    small = sorted(other for other in table if rank(other) <= need)
    found = [
        cards
        for size in range(1, 9)  # four assi and four twos are already 12
        for cards in combinations(small, size)
        if sum(map(rank, cards)) == need
    ]
    if rules.fewest_cards:
        return [cards for cards in found if len(cards) == min(map(len, found))]
    return found


def primiera(rules, pile):
    best = [max((PRIMIERA[rank(c)] for c in pile if suit(c) == s), default=0) for s in range(4)]
    return sum(best) if all(best) or rules.partial_primiera else 0


def points(rules, own, other, scope):
    def coins(pile):
        return [card for card in pile if suit(card) == 0]

    run = 0
    while run < 10 and run in own:
        run += 1
    return {
        "cards": int(len(own) > len(other)),
        "coins": int(len(coins(own)) > len(coins(other))),
        "settebello": int(SETTEBELLO in own),
        "primiera": int(primiera(rules, own) > primiera(rules, other)),
        "scope": scope,
        "napola": run if rules.napola and run >= 3 else 0,
        "re_bello": int(rules.re_bello and RE_BELLO in own),
    }


class Deal:
    def __init__(self, rules, deck, leader=0):
        self.rules, self.pack = rules, [int(card) for card in deck]
        self.leader = self.seat = leader
        self.hands = [[] for _ in range(rules.seats)]
        self.piles, self.scope, self.last_taker = [[], []], [0, 0], None
        self.events = set()
        self.deal_hands()
        self.table = [self.pack.pop(0) for _ in range(rules.table_size)]

    def deal_hands(self):
        for step in range(self.rules.seats):
            hand = [self.pack.pop(0) for _ in range(self.rules.hand_size)]
            self.hands[(self.leader + step) % self.rules.seats] = hand

    @property
    def deals_again(self):
        enough = len(self.pack) >= self.rules.seats * self.rules.hand_size
        return self.rules.game == "scopa" and enough

    @property
    def over(self):
        return not self.deals_again and not any(self.hands)

    def moves(self):
        return sorted(
            (card, taken)
            for card in self.hands[self.seat]
            for taken in ways(self.rules, self.table, card) or [()]
        )

    def play(self, card, taken):
        side = self.seat % 2
        self.hands[self.seat].remove(card)
        if taken:
            self.table = [other for other in self.table if other not in taken]
            self.piles[side] += [card, *taken]
            self.last_taker = self.seat
            if not self.table:
                self.sweep(side, card, taken)
        else:
            self.table.append(card)
        if self.over:
            if SETTEBELLO in self.table:
                self.events.add("settebello left over")
            taker = self.leader - 1 if self.last_taker is None else self.last_taker
            self.piles[taker % 2] += self.table
            self.table = []
        elif not any(self.hands):
            self.deal_hands()
        self.seat = (self.seat + 1) % self.rules.seats

    def sweep(self, side, card, taken):
        counts = True
        if self.over:
            self.events.add("last card sweeps")
            counts = self.rules.last_card_scopa
        elif not self.deals_again and sum(map(len, self.hands)) == 1:
            self.events.add("last card but one sweeps")
        if self.rules.asso_piglia_tutto and rank(card) == 1 and rank(taken[0]) != 1:
            counts = counts and self.rules.asso_scopa
        self.scope[side] += counts

    def points(self):
        return tuple(
            points(self.rules, self.piles[side], self.piles[1 - side], self.scope[side])
            for side in range(2)
        )


def worth(card):
    return PRIMIERA[rank(card)] + 10 * (suit(card) == 0) + 100 * (card == SETTEBELLO)


def clears(rules, table, card):
    if sum(map(rank, table)) > 15 and rank(card) != 1:
        return False
    return any(len(way) == len(table) for way in ways(rules, table, card))


def greedy(deal):
    def left(move):
        card, taken = move
        return [c for c in deal.table if c not in taken] if taken else [*deal.table, card]

    def is_open(table):
        return any(clears(deal.rules, table, card) for card in unseen)

    others = [hand for seat, hand in enumerate(deal.hands) if seat != deal.seat]
    unseen = [card for cards in (deal.pack, *others) for card in cards]
    moves = deal.moves()
    moves = [m for m in moves if not left(m)] or [m for m in moves if not is_open(left(m))] or moves
    if captures := [move for move in moves if move[1]]:
        return min(captures, key=lambda move: (-sum(map(worth, [move[0], *move[1]])), move))
    return min(moves, key=lambda move: (worth(move[0]), move))


def splitmix(key, number):
    z = (key + 0x9E3779B97F4A7C15 * (number + 1)) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def deck(seed, stream=0, episode=0, deal=0, redeal=0, domain=0, pack=range(40)):
    key = 0
    for number in (domain, seed, stream, episode, deal, redeal):
        key = splitmix(key, number)
    cards = sorted(pack)
    for place in range(len(cards) - 1, 0, -1):
        other = (splitmix(key, place) >> 32) * (place + 1) >> 32
        cards[place], cards[other] = cards[other], cards[place]
    return cards


def dealt_deck(rules, seed, **where):
    """The first deck that need not be dealt again."""
    for redeal in range(100):
        cards = deck(seed, redeal=redeal, pack=rules.pack, **where)
        kings = sum(rank(card) == 10 for card in Deal(rules, cards).table)
        if kings < 3 or not rules.redeal_kings:
            return cards
    raise AssertionError
