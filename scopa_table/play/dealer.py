"""Decks and the bots' seeds: from the operating system, or for daily deals from a secret."""

import hmac
import secrets
from dataclasses import replace

from scopa_env import Card, Rules, parse_cards
from scopa_env.engine import kernels
from scopa_env.engine.rules.bits import CARDS, KINGS, holds
from scopa_env.game.rules import new_games
from scopa_env.seeds import to_key
from scopa_table.play.match import Match
from scopa_table.play.table import Seat, Table

Deck = tuple[Card, ...]


def random_deck(rules: Rules) -> Deck:
    """A deck that the rules would not deal again.

    The engine judges that only while it shuffles, and its keys are not cryptographic. So its deck
    gives no more than the places of the kings, and every card is then drawn afresh.
    """
    games = new_games(rules, 1)
    games["seed"] = to_key(None)
    kernels.start_next_episodes(games)
    cards = secrets.SystemRandom().sample(range(CARDS), CARDS)
    kings = [card for card in cards if holds(KINGS, card)]
    others = [card for card in cards if card not in kings]
    places = games["deck"][0].tolist()
    return parse_cards((kings if holds(KINGS, card) else others).pop() for card in places)


class Dealer:
    """`day` is that of a daily match, and None for any other."""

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
            seats=tuple(seat or Seat(table.bot) for seat in table.seats),
            match=match.next_deal(deck) if match else Match.start(rules, deck),
        )

    def bot_seed(self, day: str | None, turn: int) -> int:
        if day is None:
            return secrets.randbits(64)
        return int.from_bytes(self._draw("dice", day, turn)[:8])
