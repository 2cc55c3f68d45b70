"""Decks and the bots' seeds: from the operating system, or for daily deals from a secret."""

import hmac
import secrets
from dataclasses import replace

from scopa_env import CARDS, Card, Positions, Rules, View, parse_cards
from scopa_env.seeds import signal_from
from scopa_table.play.table import Match, Seat, Table

Deck = tuple[Card, ...]
_KING = 10


def random_deck(rules: Rules) -> Deck:
    """A cryptographically random deck that the rules accept.

    Some games deal again if too many kings lie on the table. The engine applies that rule, but
    its generator is not cryptographic. So its deck only says where the kings lie, and every card
    is then drawn afresh.
    """
    cards = secrets.SystemRandom().sample(rules.pack, len(rules.pack))
    kings = [card for card in cards if card.rank == _KING]
    others = [card for card in cards if card not in kings]
    places = Positions.deal(rules, 1).decks[0].tolist()
    return tuple((kings if Card(card).rank == _KING else others).pop() for card in places)


class Dealer:
    """Gives decks and seeds. With a `day` they follow from the secret, and else they are random."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def _draw(self, *what: object) -> bytes:
        return hmac.digest(self._secret, "/".join(map(str, what)).encode(), "sha256")

    def deck(self, rules: Rules, day: str | None, deal: int) -> Deck:
        if day is None:
            return random_deck(rules)
        return parse_cards(sorted(range(CARDS), key=lambda n: self._draw("deck", day, deal, n)))

    def dealt(self, table: Table) -> Table:
        """A table with its next deal. At the first, bots take the empty seats."""
        rules, match = Rules(table.game), table.match
        deck = self.deck(rules, table.day, len(match.deals) if match else 0)
        return replace(
            table,
            seats=tuple(replace(seat or Seat(table.bot), ready=False) for seat in table.seats),
            match=match.next_deal(deck) if match else Match.start(rules, deck),
        )

    def view_for_bot(self, table: Table, seat: int) -> View:
        """A seat's view with its side's signal, by which a mixture draws its member for the match.

        It follows from the secret, so it outlasts a restart, and no browser can work it out.
        """
        assert table.match
        number = int.from_bytes(self._draw("signal", table.id, seat % 2)[:8])
        return table.match.position.view(seat).with_signal(signal_from(number))

    def bot_seed(self, day: str | None, turn: int) -> int:
        if day is None:
            return secrets.randbits(64)
        return int.from_bytes(self._draw("dice", day, turn)[:8])
