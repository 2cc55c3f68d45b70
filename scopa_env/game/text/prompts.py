"""What a seat knows as a prompt: the rules in force, the position and the numbered legal moves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.scoring import PRIMIERA_VALUES
from scopa_env.errors import InputError, is_integer, one_of
from scopa_env.game.cards import Move, format_cards
from scopa_env.game.rules import Rules
from scopa_env.game.snapshot import Cards, Snapshot
from scopa_env.game.text.wording import LANGUAGES, sentences_in

PROMPT_VERSION = 1
"""The version of `View.prompt`. Its text never changes: other words get the next number."""
_LANGUAGE_NAMES = {"english": "en", "italian": "it", "italiano": "it"}
_Words = Mapping[str, str]


@dataclass(frozen=True)
class Prompter:
    """Writes the prompts of one language and version."""

    language: str
    version: int

    @classmethod
    def of(cls, language: object, version: object) -> Self:
        """From a user's keywords."""
        if not is_integer(version) or version != PROMPT_VERSION:
            raise InputError(
                f"There is no prompt version {version!r}. This release has version "
                f"{PROMPT_VERSION}; upgrade scopa-env for a later one."
            )
        language = _LANGUAGE_NAMES.get(str(language).strip().lower(), language)
        return cls(one_of("language", language, LANGUAGES), PROMPT_VERSION)

    def write(self, view: Snapshot, seat: int, hand: Cards) -> str:
        """The prompt for a seat's view. The rules come first, so that a model can cache them."""
        words = sentences_in(self.language)
        opening = words["opening"].format(game=view.rules.game.partition("_")[0].title())
        rules = (f"- {rule}" for rule in _rules(view.rules, view.episode, words))
        blocks = [[opening, *rules], [words["position"], *_position(view, seat, hand, words)]]
        if moves := view.legal_moves:
            listed = (f"{number}. {_move(move, words)}" for number, move in enumerate(moves, 1))
            blocks += [[words["moves"], *listed], [words["request"]]]
        else:
            blocks.append([words["over" if view.to_move is None else "waiting"]])
        return "\n\n".join("\n".join(block) for block in blocks)

    def ask_again(self, prompt: str, reason: str) -> str:
        """A prompt once more, after a reply that was refused for a reason in this language."""
        words = sentences_in(self.language)
        return f"{prompt}\n\n{words['again'].format(reason=reason)} {words['request']}"


def _rules(rules: Rules, episode: str, words: _Words) -> Iterator[str]:
    def point(*keys: str | bool, **values: object) -> str:
        return " ".join(words[key] for key in keys if isinstance(key, str)).format(**values)

    ranks = "; ".join(
        f"{suit} {' '.join(held)}"
        for number, suit in enumerate(words["suits"].split())
        if (held := [str(card.rank) for card in rules.pack if card.suit == number])
    )
    size = len(rules.pack)
    yield point("cards", "full_pack" if size == CARDS else "small_pack", size=size, ranks=ranks)
    yield point("two_seats" if rules.seats == 2 else "four_seats")
    yield point(
        "dealing",
        rules.deal_length > rules.round_length and "rounds",
        rules.never_dealt > 0 and "never_dealt",
        rules.redeal_kings and "redeal_kings",
        hand=rules.hand_size,
        table=rules.table_size,
        count=rules.never_dealt,
    )
    yield point(
        "quindici" if rules.quindici else "capture",
        rules.fewest_cards and "fewest_cards",
        rules.asso_piglia_tutto and "asso_piglia_tutto",
        "must_take",
    )
    yield point(
        "last_card_scopa" if rules.last_card_scopa else "scopa",
        rules.asso_piglia_tutto and ("asso_scopa" if rules.asso_scopa else "no_asso_scopa"),
    )
    yield point("leftovers")
    yield point("points", rules.napola and "napola", rules.re_bello and "re_bello")
    by_value = sorted(enumerate(PRIMIERA_VALUES.tolist(), 1), key=lambda pair: -pair[1])
    yield point(
        "primiera",
        "partial_primiera" if rules.partial_primiera else "whole_primiera",
        values=", ".join(f"{rank}={value}" for rank, value in by_value),
    )
    yield point(episode, target=rules.target)


def _position(view: Snapshot, seat: int, hand: Cards, words: _Words) -> Iterator[str]:
    """Everything is relative to the seat. What matters most comes last, next to the moves."""
    rules, own, other = view.rules, seat % 2, 1 - seat % 2
    names = words["two_names" if rules.seats == 2 else "four_names"].split(",")
    in_turn = [(seat + step) % rules.seats for step in range(rules.seats)]
    name = dict(zip(in_turn, names, strict=True))

    def cards(key: str, listed: Cards) -> str:
        return words[key].format(format_cards(listed) if listed else words["none"])

    if view.episode == "match" or any(view.score):
        yield words["score"].format(view.score[own], view.score[other])
    yield words["leader"].format(name[view.leader])
    if view.history:
        plays = (
            f"{name[play.seat]} {_move(play.move, words)}{', scopa' * play.scopa}"
            for play in view.history
        )
        yield words["plays"].format("; ".join(plays))
    yield cards("own_pile", view.piles[own])
    yield cards("other_pile", view.piles[other])
    yield words["scope"].format(view.scope[own], view.scope[other])
    if view.last_taker is not None:
        yield words["last_taker"].format(name[view.last_taker])
    held = ", ".join(f"{name[later]} {view.hand_sizes[later]}" for later in in_turn[1:])
    yield words["hidden"].format(held, len(rules.pack) - rules.cards_dealt(view.plays))
    yield cards("table", view.table)
    yield cards("hand", hand)


def _move(move: Move, words: _Words) -> str:
    return str(move).replace("takes", words["takes"])
