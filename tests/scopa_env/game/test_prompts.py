"""The prompts. test_view.py shows that hidden cards do not change them."""

import re
from dataclasses import replace
from string import Formatter

import pytest

from scopa_env import HOUSE_RULES, InputError, Position, Rules, View, parse_cards
from scopa_env.game.text.wording import LANGUAGES, SENTENCES
from tests.helpers import HOUSE, SMALL, STANDARD, random_positions

LINE = (
    "scopa napola target=21; match; hand 1C 3S; table 10C; piles 4D 7D 3B / 9D 9S; score 3-5; "
    "history 7D takes 4D 3B / 9D takes 9S"
)


def test_a_prompt_tells_the_position_from_its_own_seat():
    view = View.parse(LINE)
    assert view.prompt().split("\n\n")[2:4] == [
        "Position\n"
        "Points from finished deals: your side 3, the other side 5\n"
        "First to play in this deal: you\n"
        "Plays, the latest last: you 7D takes 4D 3B; opponent 9D takes 9S\n"
        "Taken by your side: 4D 7D 3B\n"
        "Taken by the other side: 9D 9S\n"
        "Scope made: your side 0, the other side 0\n"
        "Took last: opponent\n"
        "Hidden cards: opponent 2, pack 30\n"
        "Table: 10C\n"
        "Your hand: 1C 3S",
        "Legal moves\n1. 1C\n2. 3S",
    ]
    other = view.sample(0).view(1).prompt()
    assert "your side 5, the other side 3" in other
    assert "Taken by your side: 9D 9S" in other
    assert other.endswith("It is not your turn.")


@pytest.mark.parametrize("rules", STANDARD[:2] + HOUSE[4:5] + SMALL[1:3], ids=str)
def test_a_prompt_names_every_card_that_its_seat_has_seen_and_no_other(rules):
    for position in list(random_positions(rules, 0))[::3]:
        for seat, language in zip(range(rules.seats), LANGUAGES * 2, strict=False):
            view = position.view(seat)
            named = parse_cards(re.findall(r"\b\d+[DCSB]\b", view.prompt(language)))
            assert set(named) == set(rules.pack) - set(view.unseen)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_rule_in_force_shows_in_the_prompt(language):
    def rules_text(rules):
        view = Position.from_deck(rules.pack, rules, "match").view(0)
        return view.prompt(language).split("\n\n")[1]

    values = {"target": 21, "seats": 4, "pack": range(30), "hand_size": 2, "table_size": 3}
    for key in HOUSE_RULES:
        usual = Rules(asso_piglia_tutto=key == "asso_scopa")
        assert rules_text(replace(usual, **{key: values.get(key, True)})) != rules_text(usual), key


def test_the_two_languages_fill_in_the_same_values():
    for english, italian in SENTENCES.values():
        assert english != italian
        assert (
            len({tuple(p[1] for p in Formatter().parse(t) if p[1]) for t in (english, italian)})
            == 1
        )


def test_a_language_or_a_version_that_does_not_exist_is_refused():
    view = View.parse(LINE)
    assert view.prompt("Italian") == view.prompt(language="IT", version=1) != view.prompt()
    with pytest.raises(InputError, match="Choose from: en, it"):
        view.prompt("fr")
    with pytest.raises(InputError, match="no prompt version 2"):
        view.prompt(version=2)
