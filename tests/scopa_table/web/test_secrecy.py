"""What really crosses the wire, held against the record of the match."""

import json
import re

import pytest

from scopa_env import GAMES, Record, Rules
from tests.scopa_table.visitors import play_match, seat_friends

CARD = re.compile(r"(?<![\w-])(?:10|[1-9])[DCSB](?![\w-])")


def assert_nothing_hidden(visitor):
    traffic, seat = list(visitor.traffic), visitor.table["seat"]
    visitor.send("record")
    record = Record.from_json(visitor.receive("record")["line"])
    unseen, deal, turn = {}, 1, 0
    for position in record.positions():
        unseen[deal, turn] = {str(card) for card in position.view(seat).unseen}
        deal, turn = (deal + 1, turn) if position.to_move is None else (deal, turn + 1)
    hidden, checked = None, set()
    for text in traffic:
        table = json.loads(text).get("table")
        if table and "turn" in table:
            hidden = unseen[table["deal"], table["turn"]]
            checked.add((table["deal"], table["turn"]))
            assert set(CARD.findall(text)) >= set(table["hand"])
        cards = set(CARD.findall(text))
        assert not (cards if hidden is None else cards & hidden), text
    assert checked == unseen.keys()


@pytest.mark.parametrize("game", GAMES)
def test_no_message_of_a_match_between_people_names_a_hidden_card(server, visit, game):
    friends = seat_friends([visit(server) for _ in range(Rules(game).seats)], game)
    play_match(friends)
    for friend in friends:
        assert_nothing_hidden(friend)
        others = [other.token for other in friends if other is not friend]
        assert not any(token in text for token in others for text in friend.traffic)


def test_no_message_of_a_daily_match_names_a_hidden_card(server, visit):
    visitor = visit(server)
    visitor.ask("daily", name="Ada")
    visitor.finish_match()
    assert_nothing_hidden(visitor)


def test_the_traffic_does_not_depend_on_the_hidden_cards(serve, visit):
    """This would also catch a card or a seed under another spelling."""

    def traffic(folder, hidden):
        server = serve(folder)
        server.stack(f"7C 5S 10D 9B {hidden[0]} 1D 6C 3S 4B {hidden[1]}")
        first, second = seat_friends([visit(server), visit(server)], "scopa")
        first.ask("play", turn=0, card="7C", taken=["1D", "6C"])
        second.ask("play", turn=1, card="9B", taken=[])
        first.refused("play", turn=2, card="2C", taken=[])
        text = "\n".join(first.traffic)
        return re.sub(r'"(id|invite|patience)":("[\w-]{32}"|\d\d\.\d+)', "", text)

    assert traffic("one", ("2C 8D", "1B 2B 3B")) == traffic("other", ("7D 1B", "8D 2C 10S"))
