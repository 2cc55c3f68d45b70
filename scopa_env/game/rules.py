"""The rules as data: three presets and the house rules that override them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from scopa_env.engine.rules.record import GAME, Games
from scopa_env.errors import InputError, one_of, unknown, whole_number

MAX_TARGET = 200


class _Preset(NamedTuple):
    seats: int
    hand_size: int
    table_size: int
    redeal_kings: bool


_PRESETS = {
    "scopa": _Preset(2, 3, 4, False),
    "scopone": _Preset(4, 10, 0, False),
    "scopone_classico": _Preset(4, 9, 4, True),
}
GAMES = tuple(_PRESETS)
# Stands for "as in the game's preset" until `Rules` has been built.
_PRESET: Any = None


@dataclass(frozen=True)
class Rules:
    """A game and its house rules: `Rules("scopa", napola=True)`."""

    game: str = "scopa"
    target: int = 11
    seats: int = _PRESET
    napola: bool = False
    re_bello: bool = False
    asso_piglia_tutto: bool = False
    asso_scopa: bool = False
    quindici: bool = False
    fewest_cards: bool = False
    last_card_scopa: bool = False
    partial_primiera: bool = False
    redeal_kings: bool = _PRESET

    def __post_init__(self) -> None:
        object.__setattr__(self, "game", one_of("game", self.game, GAMES))
        for key in ("seats", "redeal_kings"):
            if getattr(self, key) is _PRESET:
                object.__setattr__(self, key, getattr(_PRESETS[self.game], key))
        object.__setattr__(self, "target", whole_number("target", self.target, 1, MAX_TARGET))
        object.__setattr__(self, "seats", whole_number("seats", self.seats, 2, 4))
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is bool and not isinstance(value, bool):
                raise InputError(f"The rule {field.name} must be true or false, not {value!r}.")
        self._refuse_contradictions()

    def _refuse_contradictions(self) -> None:
        if self.seats not in (_PRESETS[self.game].seats, 4):
            allowed = "2 or 4" if self.game == "scopa" else "4"
            raise InputError(f"{self.game} is played with {allowed} seats, not {self.seats}.")
        if self.quindici and self.asso_piglia_tutto:
            raise InputError(
                "quindici and asso_piglia_tutto contradict each other: under quindici an asso "
                "takes only what makes 15. Choose one of them."
            )

    @property
    def hand_size(self) -> int:
        return _PRESETS[self.game].hand_size

    @property
    def table_size(self) -> int:
        return _PRESETS[self.game].table_size

    def __str__(self) -> str:
        changes = ", ".join(f"{key}={value}" for key, value in house_rules(self).items())
        return f"{self.game} ({changes})" if changes else self.game


HOUSE_RULES = tuple(field.name for field in fields(Rules) if field.name != "game")
RulesLike = Rules | Mapping[str, Any] | None


def house_rules(rules: Rules) -> dict[str, Any]:
    """The rules that differ from the game's preset."""
    preset = asdict(Rules(rules.game))
    return {key: value for key, value in asdict(rules).items() if value != preset[key]}


def resolve_rules(game: str, rules: RulesLike = None) -> Rules:
    """The rules in force for a game's name and a `rules=` argument."""
    game = one_of("game", game, GAMES)
    if isinstance(rules, Rules):
        if rules.game != game:
            raise InputError(
                f"These rules are for {rules.game}, but the game is {game}. "
                f"Pass Rules({game!r}, ...), or a mapping of the house rules."
            )
        return rules
    if rules is not None and not isinstance(rules, Mapping):
        raise InputError(f"rules must be a mapping such as {{'napola': True}}, not {rules!r}.")
    for key in rules or {}:
        if key not in HOUSE_RULES:
            raise unknown("house rule", key, HOUSE_RULES)
    return Rules(game, **(rules or {}))


def new_games(rules: Rules, size: int, *, match: bool = False) -> Games:
    """Engine records under these rules, not yet dealt."""
    game = np.zeros(1, GAME)
    for key in (*HOUSE_RULES, "hand_size", "table_size"):
        game[key] = getattr(rules, key)
    game["match"], game["episode"] = match, -1
    return np.repeat(game.view(np.uint8)[None], size, axis=0).view(GAME)[:, 0]
