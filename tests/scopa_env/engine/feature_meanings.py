"""Features 1 again, slowly, from the words of docs/reference/features_v1.md.

No code is shared with the engine. `context` and `move_features` give each part of a layout as a
list of numbers.
"""

from functools import cache, cached_property
from math import comb

from scopa_env import Card
from scopa_env.engine.rules.sizes import deal_length
from tests import reference

RANKS = range(1, 11)
DECK = [Card(number) for number in range(40)]
SETTEBELLO = Card("7D")
KINDS = ("laid", "captured with", "passed capture", "passed sweep", "offered sweep", "left there")


def copies(cards, rank):
    return [card.rank for card in cards].count(rank)


def coins(cards):
    return [card for card in cards if card.suit == 0]


def without(cards, gone):
    return [card for card in cards if card not in gone]


def one_hot(value, values):
    return [value == other for other in values]


def within(limit, number):
    return max(-limit, min(number, limit))


def best(cards, suit):
    return max((reference.PRIMIERA[card.rank] for card in cards if card.suit == suit), default=0)


@cache
def partial_primiera(cards):
    return sum(best(cards, suit) for suit in range(4))


def primiera_gain(pile, cards):
    return min(partial_primiera((*pile, *cards)) - partial_primiera(pile), 24) / 12


@cache
def clinched(rules, pile):
    points = reference.points(rules, pile, without(rules.pack, set(pile)), 0)
    return [points["cards"], points["coins"], points["primiera"]]


@cache
def house_points(rules, pile):
    points = reference.points(rules, pile, [], 0)
    return points["napola"] + points["re_bello"]


@cache
def unpaired(rules, taken):
    return [(copies(rules.pack, rank) - copies(taken, rank)) % 2 for rank in RANKS]


def chance(pool, hand_size, wanted):
    """The share of all hands from a pool that hold a card for which `wanted` is true."""
    hands = comb(len(pool), hand_size)
    hands_without = comb(sum(not wanted(card) for card in pool), hand_size)
    return (hands - hands_without) / hands


class Table:
    """What a card can do on a table. Suits never decide what it takes."""

    def __init__(self, rules, cards):
        self.rules, self.cards = rules, cards
        self.ways = {rank: reference.ways(rules, cards, DECK[rank - 1]) for rank in RANKS}
        self.taking = {rank for rank in RANKS if self.ways[rank]}
        self.sweeping = {rank for rank in RANKS if len(cards) in map(len, self.ways[rank])}

    def after(self, move):
        left = without(self.cards, move.taken) if move.taken else [*self.cards, move.card]
        return table_of(self.rules, left)

    def takes(self, card):
        return card.rank in self.taking

    def sweeps(self, card):
        return card.rank in self.sweeping

    def is_seven_taker(self, card):
        if card.rank < 7 or not self.takes(card):
            return False
        if card.rank == 7:
            return True
        rest = table_of(self.rules, [other for other in self.cards if other.rank != 7])
        seven_there, rank_there = copies(self.cards, 7), copies(self.cards, card.rank)
        return bool(seven_there) and not rank_there and card.rank - 7 in rest.taking

    def takes_as_or_like_a_coin(self, card):
        return self.takes(card) and (card.suit == 0 or copies(coins(self.cards), card.rank) > 0)

    def takes_without_an_equal(self, card):
        return self.takes(card) and not copies(self.cards, card.rank)

    @property
    def rank_of_total(self):
        total = sum(card.rank for card in self.cards)
        return 15 - total if self.rules.quindici else total


_tables = cache(Table)


def table_of(rules, cards):
    return _tables(rules, tuple(sorted(cards)))


class Mover:
    """The seat to move. Of the position it reads only the sizes of the pack and the next hand."""

    def __init__(self, position):
        self.position, self.rules = position, position.rules
        self.view = view = position.view(position.to_move)
        self.table = table_of(self.rules, view.table)
        self.own, self.other = view.piles[view.seat % 2], view.piles[1 - view.seat % 2]
        self.pack = len(position.pack)
        self.next_holds = len(position.hands[(view.seat + 1) % self.rules.seats])
        self.plays = deal_length(self.rules)
        self.last_card = len(view.history) + 1 == self.plays
        self.next_hand_size = self.next_holds or (0 if self.last_card else self.rules.hand_size)

    @cached_property
    def evidence(self):
        """By seat from this one on, then by kind, then by rank."""
        view, seats = self.view, self.rules.seats
        evidence = [{kind: dict.fromkeys(RANKS, 0) for kind in KINDS} for _ in range(4)]
        shown = [*view.table, *self.own, *self.other]
        found = table_of(self.rules, without(shown, {play.card for play in view.history}))
        per_round = seats * self.rules.hand_size
        for number, play in enumerate(view.history):
            left = found.after(play)
            if number // per_round == len(view.history) // per_round:
                seat = evidence[(play.seat - view.seat) % seats]
                seat["captured with" if play.taken else "laid"][play.card.rank] += 1 / 2
                for kind, ranks in {
                    "passed capture": [] if play.taken else found.taking,
                    "passed sweep": found.sweeping if left.cards else [],
                    "offered sweep": left.sweeping,
                    "left there": [card.rank for card in without(found.cards, play.taken)],
                }.items():
                    seat[kind].update(dict.fromkeys(ranks, 1))
            found = left
        return evidence

    def next_seat_passed(self, card):
        return self.evidence[1]["passed sweep"][card.rank] == 1

    def next_seat_chance(self, wanted):
        return chance(self.view.unseen, self.next_hand_size, wanted)


def by_rank_then_coins(cards):
    return [copies(cards, r) / 2 for r in RANKS] + [copies(coins(cards), r) for r in RANKS]


def latest(history):
    plays = history[::-1][:3]
    rows = [[*one_hot(play.card.rank, RANKS), bool(play.taken)] for play in plays]
    return [number for row in rows for number in row] + [0] * 11 * (3 - len(plays))


def pile_summary(pile):
    return [
        len(pile) / 20,
        len(coins(pile)) / 5,
        *(copies(pile, rank) / 2 for rank in (7, 6, 1)),
        SETTEBELLO in pile,
        partial_primiera(pile) / 84,
    ]


def suits(mover):
    view = mover.view
    places = (view.unseen, view.table, view.hand, mover.other, mover.own)
    coin, *plain = ([best(cards, suit) for cards in places] for suit in range(4))
    numbers = []
    for unseen, table, hand, other, own in [coin, *sorted(plain, reverse=True)]:
        numbers += [own / 21, *(within(12, v - own) / 8 for v in (other, hand, table, unseen))]
    return numbers


def context(mover):
    view, rules, own, other = mover.view, mover.rules, mover.own, mover.other
    takers = [play.seat for play in view.history if play.taken]
    return {
        "hand": by_rank_then_coins(view.hand),
        "table": by_rank_then_coins(view.table),
        "unseen": by_rank_then_coins(view.unseen),
        "exhausted": [copies(view.unseen, rank) == 0 for rank in RANKS],
        "unpaired": unpaired(rules, own + other),
        "evidence": [seat[kind][r] for seat in mover.evidence for kind in KINDS for r in RANKS],
        "latest": latest(view.history),
        "piles": pile_summary(own) + pile_summary(other),
        "leads": [
            (len(own) - len(other)) / 10,
            (len(coins(own)) - len(coins(other))) / 4,
            within(20, partial_primiera(own) - partial_primiera(other)) / 10,
        ],
        "clinched": clinched(rules, own) + clinched(rules, other),
        "suits": suits(mover),
        "last_taker": one_hot((takers[-1] - view.seat) % 2 if takers else None, range(2)),
        "order": one_hot(len(view.history) % rules.seats, range(4)),
        "hand_size": one_hot(len(view.hand), range(1, 11)),
        "progress": [len(view.history) / mover.plays, mover.pack / 30, not mover.pack],
    }


def scores_scopa(mover, move):
    rules = mover.rules
    if mover.table.after(move).cards or (mover.last_card and not rules.last_card_scopa):
        return False
    by_asso = rules.asso_piglia_tutto and move.card.rank == 1 and not copies(move.taken, 1)
    return rules.asso_scopa or not by_asso


def rank_facts(mover, rank, kept):
    if rank not in RANKS:
        return [0] * (4 + 3 * len(KINDS))
    unseen = copies(mover.view.unseen, rank)
    return [
        unseen / 2,
        unseen == 0,
        copies(kept, rank) / 2,
        copies(coins(mover.view.unseen), rank),
        *(seat[kind][rank] for seat in mover.evidence[1:] for kind in KINDS),
    ]


def move_features(mover, move):
    view, rules, own, other = mover.view, mover.rules, mover.own, mover.other
    won = (move.card, *move.taken) if move.taken else ()
    left, kept = mover.table.after(move), without(view.hand, [move.card])
    before, after = clinched(rules, own), clinched(rules, own + won)

    def gains(cards):
        return [primiera_gain(own, cards), primiera_gain(other, cards)]

    def sweeps_and_was_not_passed(card):
        return left.sweeps(card) and not mover.next_seat_passed(card)

    def takes_with_no_unseen_copy(card):
        return left.takes(card) and not copies(view.unseen, card.rank)

    return {
        "rank": one_hot(move.card.rank, RANKS),
        "card": [move.card.suit == 0, move.card == SETTEBELLO, *gains([move.card])],
        "wins": [
            len(move.taken) > 0,
            len(move.taken) >= 2,
            len(won) / 3,
            len(coins(won)),
            *(copies(won, rank) for rank in (7, 6, 1)),
            SETTEBELLO in won,
            scores_scopa(mover, move),
            house_points(rules, own + won) - house_points(rules, own),
        ],
        "primiera": gains(won),
        "clinches": [now and not already for already, now in zip(before, after, strict=True)],
        "left": [copies(left.cards, rank) for rank in RANKS],
        "left_takers": [rank in left.taking for rank in RANKS],
        "left_holds": [
            len(left.cards) / 4,
            min(sum(card.rank for card in left.cards), 40) / 20,
            len(coins(left.cards)),
            copies(left.cards, 7),
            SETTEBELLO in left.cards,
            not left.cards,
            *gains(left.cards),
        ],
        "next_seat": [
            mover.next_seat_chance(left.sweeps),
            mover.next_seat_chance(sweeps_and_was_not_passed),
            mover.next_seat_chance(left.takes),
            mover.next_seat_chance(left.is_seven_taker),
            mover.next_seat_chance(left.takes_as_or_like_a_coin),
            mover.next_seat_chance(left.takes_without_an_equal),
        ],
        "own_replies": [
            sum(map(wanted, kept)) / 2
            for wanted in (left.sweeps, left.takes, left.is_seven_taker, takes_with_no_unseen_copy)
        ],
        "unpaired": [
            sum(unpaired(rules, own + other + won)) / 4,
            (sum(unpaired(rules, own + other + won)) - sum(unpaired(rules, own + other))) / 2,
        ],
        "played_rank": rank_facts(mover, move.card.rank, kept),
        "sweep_rank": rank_facts(mover, left.rank_of_total, kept),
    }
